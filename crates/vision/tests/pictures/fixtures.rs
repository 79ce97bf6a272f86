//! A scene, ways to save it, and ways to compare what comes back.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, GrayImage, ImageFormat};
use proptest::test_runner::{Config, RngSeed};
use thermoscope_vision::{Frame, Plane, ToneMap};

/// Property tests see the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A number from 0 to 1 that looks random.
pub fn noise(x: usize, y: usize) -> f32 {
    let mixed = (x as u32).wrapping_mul(0x9E37_79B9) ^ (y as u32).wrapping_mul(0x85EB_CA6B);
    ((mixed ^ mixed >> 15).wrapping_mul(0xC2B2_AE35) >> 8) as f32 / (1 << 24) as f32
}

/// A cold sky over warm ground, with blocks of buildings, a hot figure and sensor noise. It
/// looks different under every turn and mirror.
pub fn scene(width: usize, height: usize) -> Plane {
    Plane::from_fn(width, height, |x, y| {
        let (u, v) = (
            (x as f32 + 0.5) / width as f32,
            (y as f32 + 0.5) / height as f32,
        );
        let blocks = 0.3 * noise((u * 13.0) as usize, (v * 9.0) as usize);
        let is_figure = ((u - 0.3) / 0.06).hypot((v - 0.6) / 0.2) < 1.0;
        0.02 * noise(x, y)
            + if is_figure {
                0.78 + 0.25 * v
            } else {
                0.55 * v + blocks
            }
    })
}

pub fn grey(plane: &Plane) -> DynamicImage {
    GrayImage::from_raw(plane.width as u32, plane.height as u32, plane.to_u8())
        .unwrap()
        .into()
}

pub fn save(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

pub fn jpeg(image: &DynamicImage) -> Vec<u8> {
    let mut file = Vec::new();
    image
        .write_with_encoder(JpegEncoder::new_with_quality(&mut file, 92))
        .unwrap();
    file
}

/// The JPEG with these segments, each a marker and a payload, put before its own.
pub fn with_segments(jpeg: &[u8], segments: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let mut file = jpeg[..2].to_vec();
    for (marker, payload) in segments {
        file.extend([0xFF, *marker]);
        file.extend((payload.len() as u16 + 2).to_be_bytes());
        file.extend(payload);
    }
    [&file, &jpeg[2..]].concat()
}

/// An EXIF segment that holds only an orientation.
pub fn exif(orientation: u8) -> (u8, Vec<u8>) {
    let tag = [0x12, 0x01, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0];
    (
        0xE1,
        [b"Exif\0\0II*\0\x08\0\0\0\x01\0".as_slice(), &tag, &[0; 4]].concat(),
    )
}

/// How a camera stores `upright` when it writes this EXIF orientation.
pub fn stored(upright: &Plane, orientation: u8) -> Plane {
    let (width, height) = (upright.width, upright.height);
    let (right, bottom) = (width - 1, height - 1);
    let (columns, rows) = if orientation < 5 {
        (width, height)
    } else {
        (height, width)
    };
    Plane::from_fn(columns, rows, |column, row| {
        let (x, y) = match orientation {
            1 => (column, row),
            2 => (right - column, row),
            3 => (right - column, bottom - row),
            4 => (column, bottom - row),
            5 => (row, column),
            6 => (right - row, column),
            7 => (right - row, bottom - column),
            _ => (row, bottom - column),
        };
        upright.pixels[y * width + x]
    })
}

/// The frame's own values, divided by `white`.
pub fn values(frame: &Frame, white: f32) -> Plane {
    Plane::from_fn(frame.width(), frame.height(), |x, y| {
        frame.value(x, y) / white
    })
}

/// What a network is shown.
pub fn seen(frame: &Frame) -> Plane {
    frame.to_plane(&ToneMap::default().fit(frame))
}

/// What a network is shown of a plane that is saved as plain 8-bit grey.
pub fn seen_as_grey(plane: &Plane) -> Plane {
    seen(&Frame::from_u8(plane.width, plane.height, plane.to_u8()))
}

pub fn negative(plane: &Plane) -> Plane {
    Plane {
        pixels: plane.pixels.iter().map(|value| 1.0 - value).collect(),
        ..*plane
    }
}

/// The mean absolute difference, in grey levels of 255.
pub fn difference(a: &Plane, b: &Plane) -> f32 {
    assert_eq!((a.width, a.height), (b.width, b.height));
    let sum: f32 = a
        .pixels
        .iter()
        .zip(&b.pixels)
        .map(|(a, b)| (a - b).abs())
        .sum();
    255.0 * sum / a.pixels.len() as f32
}

#[track_caller]
pub fn assert_alike(a: &Plane, b: &Plane, levels: f32, case: impl std::fmt::Debug) {
    let difference = difference(a, b);
    assert!(
        difference <= levels,
        "{case:?}: {difference} grey levels apart"
    );
}
