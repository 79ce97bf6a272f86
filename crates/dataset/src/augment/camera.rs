//! What other cameras do to a picture.

use image::{ExtendedColorType, codecs::jpeg::JpegEncoder};
use rand::{Rng, RngExt};
use thermoscope_vision::Plane;

use crate::random::Draw;

/// The picture with no detail finer than `factor` pixels.
pub(super) fn coarse(picture: &Plane, factor: f32) -> Plane {
    let shrunk = |side: usize| (side as f32 / factor).ceil() as usize;
    let small = picture.resize(
        picture.bounds(),
        shrunk(picture.width),
        shrunk(picture.height),
    );
    small.resize(small.bounds(), picture.width, picture.height)
}

/// Local contrast enhancement: large areas move towards mid-grey and details away from their
/// surroundings, which leaves halos round strong edges.
pub(super) fn enhance(picture: &mut Plane, rng: &mut impl Rng) {
    let surroundings = coarse(picture, rng.log_between((4.0, 32.0)));
    let (areas, details) = (rng.between((0.3, 1.0)), rng.between((1.0, 2.5)));
    for (pixel, around) in picture.pixels.iter_mut().zip(surroundings.pixels) {
        *pixel = (0.5 + areas * (around - 0.5) + details * (*pixel - around)).clamp(0.0, 1.0);
    }
}

/// Sunshine: patches of the scene are warmer than others, and objects no longer stand out by
/// their grey alone.
pub(super) fn warm_unevenly(picture: &mut Plane, rng: &mut impl Rng) {
    let knots = Plane::from_fn(rng.random_range(2..6), rng.random_range(2..6), |_, _| {
        rng.random()
    });
    let field = knots.resize(knots.bounds(), picture.width, picture.height);
    let share = rng.between((0.1, 0.45));
    for (pixel, warmth) in picture.pixels.iter_mut().zip(field.pixels) {
        *pixel += share * (warmth - *pixel);
    }
}

/// A smaller sensor, enlarged.
pub(super) fn lower_resolution(picture: &mut Plane, rng: &mut impl Rng) {
    *picture = coarse(picture, rng.between((1.2, 2.5)));
}

/// Each column of a sensor has its own amplifier.
pub(super) fn add_stripes(picture: &mut Plane, rng: &mut impl Rng) {
    let most = rng.between((0.005, 0.04));
    let offsets: Vec<_> = (0..picture.width).map(|_| rng.within(most)).collect();
    for row in picture.pixels.chunks_exact_mut(picture.width) {
        (row.iter_mut().zip(&offsets)).for_each(|(pixel, offset)| *pixel += offset);
    }
}

/// Saves the picture as a JPEG file and reads it back.
pub(super) fn compress(picture: &mut Plane, rng: &mut impl Rng) {
    let (mut file, size) = (Vec::new(), [picture.width, picture.height]);
    let [width, height] = size.map(|side| side as u32);
    let read = JpegEncoder::new_with_quality(&mut file, rng.random_range(25..85))
        .encode(&picture.to_u8(), width, height, ExtendedColorType::L8)
        .and_then(|()| image::load_from_memory(&file))
        .expect("a crop fits in a JPEG file");
    let greys = read.into_luma8().into_raw().into_iter();
    picture.pixels = greys.map(|grey| f32::from(grey) / 255.0).collect();
}

/// What a camera writes over its picture: lines of lettering, perhaps on a panel, and a scale bar.
pub(super) fn overlay(picture: &mut Plane, rng: &mut impl Rng) {
    let (width, height) = (picture.width, picture.height);
    let mut fill = |left: usize, top: usize, [across, down]: [usize; 2], grey: f32| {
        for row in picture.pixels.chunks_exact_mut(width).skip(top).take(down) {
            row[left.min(width)..(left + across).min(width)].fill(grey);
        }
    };
    for _ in 0..rng.random_range(1..4) {
        let (dot, letters) = (rng.random_range(1..4), rng.random_range(2..8));
        let (left, top) = (rng.random_range(0..width), rng.random_range(0..height));
        let ink = f32::from(rng.chance(0.7));
        if rng.chance(0.4) {
            fill(left, top, [(6 * letters + 3) * dot, 11 * dot], rng.random());
        }
        // A letter is some of the strokes of a figure 8.
        let strokes = [[0, 0, 4, 1], [0, 3, 4, 1], [0, 6, 4, 1]].into_iter();
        let strokes = strokes.chain([[0, 0], [3, 0], [0, 3], [3, 3]].map(|[x, y]| [x, y, 1, 4]));
        for letter in 0..letters {
            for [x, y, across, down] in strokes.clone().filter(|_| rng.chance(0.7)) {
                let (x, y) = (left + (2 + 6 * letter + x) * dot, top + (2 + y) * dot);
                fill(x, y, [across * dot, down * dot], ink);
            }
        }
    }
    if rng.chance(0.3) {
        let (left, top) = (rng.random_range(0..width), rng.random_range(0..height));
        let (across, down) = (rng.random_range(4..14), rng.random_range(40..200));
        for y in 0..down {
            fill(left, top + y, [across, 1], 1.0 - y as f32 / down as f32);
        }
    }
}
