//! Resizing planes, and viewing frames.

use proptest::prelude::*;
use thermoscope_vision::{Frame, Plane, Rect, ToneMap};

use crate::fixtures::{assert_alike, noise, scene, seeded};

fn row(pixels: &[f32]) -> Plane {
    Plane::from_fn(pixels.len(), 1, |x, _| pixels[x])
}

#[test]
fn shrinking_averages_by_area_and_enlarging_is_bilinear() {
    let three = row(&[0.0, 0.3, 0.9]);
    assert_alike(
        &three.resize(three.bounds(), 2, 1),
        &row(&[0.1, 0.7]),
        1e-3,
        "shrunk",
    );
    let two = row(&[0.0, 1.0]);
    assert_eq!(two.resize(two.bounds(), 4, 1), row(&[0.0, 0.25, 0.75, 1.0]));
}

#[test]
fn a_crop_at_its_own_size_is_an_exact_copy() {
    let crop = Plane::from_fn(30, 20, noise).resize(Rect::new(3.0, 5.0, 30.0, 12.0), 27, 7);
    assert_eq!(crop, Plane::from_fn(27, 7, |x, y| noise(x + 3, y + 5)));
}

#[test]
fn any_region_gives_pixels_of_the_picture() {
    let flat = Plane::filled(5, 4, 0.25);
    let edges = [-1e30, -3.0, 0.0, 2.5, 5.0, 9.0, f32::INFINITY, f32::NAN];
    for (from, to) in edges.iter().flat_map(|&from| edges.map(|to| (from, to))) {
        let resized = flat.resize(Rect::new(from, from, to, to), 3, 7);
        assert_alike(&resized, &Plane::filled(3, 7, 0.25), 1e-3, (from, to));
    }
    assert!(flat.resize(flat.bounds(), 0, 3).pixels.is_empty());
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn shrinking_matches_a_naive_loop(
        [left, top, right, bottom] in prop::array::uniform4(0f32..6.0),
        (width, height) in (1usize..18, 1usize..12),
    ) {
        let region = Rect::new(left, top, 30.0 - right, 24.0 - bottom);
        let (sx, sy) = (region.width() / width as f32, region.height() / height as f32);
        let unit = |x: usize, y: usize| Rect::from_size(1, 1).translate(x as f32, y as f32);
        let naive = Plane::from_fn(width, height, |x, y| {
            let cell = unit(x, y).scale(sx, sy).translate(left, top);
            let parts = Plane::from_fn(30, 24, |x, y| noise(x, y) * cell.intersection(&unit(x, y)));
            parts.pixels.iter().sum::<f32>() / cell.area()
        });
        assert_alike(&Plane::from_fn(30, 24, noise).resize(region, width, height), &naive, 0.01, region);
    }

    #[test]
    fn a_view_is_the_tone_mapped_frame_resized(
        [x, y, region_width, region_height] in prop::array::uniform4(1f32..20.0),
        (width, height) in (1usize..50, 1usize..50),
    ) {
        let frame = Frame::from_f32(40, 40, scene(40, 40).pixels);
        let curve = ToneMap::default().fit(&frame);
        let region = Rect::new(x, y, x + region_width, y + region_height);
        prop_assert_eq!(
            frame.view(&curve, region, width, height),
            frame.to_plane(&curve).resize(region, width, height)
        );
    }
}
