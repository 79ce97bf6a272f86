//! Laying raw sensor data over the picture that a radiometric file shows.

use crate::{Frame, Input, InputKind, Plane, Radiometry, ToneMap};

/// The two pictures are compared at this width, which any sensor has.
const COMPARED_WIDTH: usize = 64;
/// The share of strong edges on which they must agree. Unrelated pictures reach about half.
const MIN_AGREEMENT: f32 = 0.7;

/// The frame for a radiometric file, given the frame of its visible picture.
///
/// Where both show the same view, the raw data is enlarged to the visible picture's size, so that
/// boxes and labels fit the file as any viewer shows it. Where they do not (digital zoom, or a
/// photograph from a second lens), the frame is the raw data itself, and is what is shown.
pub(super) fn to_frame(radiometry: Radiometry, visible: &Frame) -> Frame {
    let raw = &radiometry.raw;
    let aligned = show_the_same_view(raw, visible);
    let mut frame = if aligned {
        raw.enlarged(visible.width(), visible.height())
    } else {
        raw.clone()
    };
    frame.input = Input {
        kind: InputKind::Radiometric,
        ..Input::default()
    };
    frame.shown_in_file_colours = aligned && visible.shown_in_file_colours;
    if !aligned {
        frame.input.notes.push(format!(
            "The file's preview does not match it, so boxes refer to the raw {}×{} picture.",
            raw.width(),
            raw.height()
        ));
    }
    frame.radiometry = Some(Box::new(radiometry));
    frame
}

fn show_the_same_view(raw: &Frame, visible: &Frame) -> bool {
    let aspect = |frame: &Frame| frame.width() as f32 / frame.height() as f32;
    if visible.width() < raw.width() || (aspect(raw) / aspect(visible) - 1.0).abs() > 0.02 {
        return false;
    }
    let height = ((COMPARED_WIDTH as f32 / aspect(raw)) as usize).clamp(2, 4 * COMPARED_WIDTH);
    let small = |frame: &Frame| {
        frame.view(
            &ToneMap::default().fit(frame),
            frame.bounds(),
            COMPARED_WIDTH,
            height,
        )
    };
    let (raw, visible) = (small(raw), small(visible));

    // Only the direction of each edge is compared, because the camera has its own tone map and
    // draws text that outshines the scene. Opposite directions throughout mean black-hot.
    let mut edges: Vec<(f32, f32)> = steps(&raw).zip(steps(&visible)).collect();
    edges.sort_unstable_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    edges.truncate(edges.len() / 10);
    let count = |sign: f32| edges.iter().filter(|(a, b)| a * b * sign > 0.0).count() as f32;
    let (same, opposite) = (count(1.0), count(-1.0));
    same.max(opposite) > MIN_AGREEMENT * (same + opposite)
}

/// Second differences across and down. Unlike slopes, they do not survive a shift or a zoom.
fn steps(plane: &Plane) -> impl Iterator<Item = f32> {
    let along = |stride: usize| {
        let runs = plane.pixels.windows(2 * stride + 1);
        runs.map(move |run| run[0] - 2.0 * run[stride] + run[2 * stride])
    };
    along(1).chain(along(plane.width))
}
