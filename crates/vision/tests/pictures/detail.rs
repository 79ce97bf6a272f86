//! Enlarged frames, and mosaics of the same size.

use image::imageops::FilterType;
use thermoscope_vision::{Frame, Plane, decode};

use crate::fixtures::{grey, jpeg, scene, values};

fn in_unit(plane: &Plane, unit: f32) -> Frame {
    let values = plane.pixels.iter().map(|pixel| pixel * unit).collect();
    Frame::from_f32(plane.width, plane.height, values)
}

#[test]
fn an_enlarged_frame_is_known_whatever_the_filter_and_the_unit() {
    for filter in [
        FilterType::Nearest,
        FilterType::Triangle,
        FilterType::Lanczos3,
    ] {
        let large = grey(&scene(480, 360)).resize_exact(2550, 1920, filter);
        let frame = decode(&jpeg(&large)).unwrap();
        assert!(frame.looks_enlarged(1), "{filter:?}");
        assert!(!frame.looks_enlarged(5), "{filter:?}");
        assert!(in_unit(&values(&frame, 255.0), 1e30).looks_enlarged(1));
    }
}

#[test]
fn a_mosaic_is_not_enlarged_however_much_of_it_is_blank() {
    let piece = scene(640, 480);
    for filled in [0, 320, 800, 1600] {
        let mosaic = Plane::from_fn(1600, 1200, |x, y| match x.max(y) < filled {
            true => piece.pixels[y % 480 * 640 + x % 640],
            false => 0.0,
        });
        assert!(!in_unit(&mosaic, 1.0).looks_enlarged(1), "{filled}");
    }
    assert!(!in_unit(&scene(3000, 8), 1.0).looks_enlarged(1));
}
