//! Changes of grey, sharpness and noise, as other cameras and settings would give.

use std::sync::LazyLock;

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use thermoscope_vision::Plane;

use super::{Recipe, camera};
use crate::{random::Draw, seeded};

/// Steps in the table of greys: finer than the noise of any camera.
const LEVELS: usize = 1024;
/// Pixels that take their noise from one run of the table.
const NOISE_RUN: usize = 128;

/// Standard normal values. Runs from random places cost far less than a draw for each pixel.
static NOISE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    seeded(0, 0, 0)
        .sample_iter(StandardNormal)
        .take(1 << 16)
        .collect()
});

pub(super) fn change(picture: &mut Plane, recipe: &Recipe, rng: &mut impl Rng) {
    let greys = greys(recipe, rng);
    for pixel in &mut picture.pixels {
        // Adding 2²³ leaves the rounded value in the low bits, with no cast to check its range.
        let level = (*pixel * (LEVELS - 1) as f32 + 8_388_608.0).to_bits();
        *pixel = greys[level as usize % LEVELS];
    }
    if rng.sometimes(recipe.uneven_chance) {
        camera::warm_unevenly(picture, rng);
    }
    if rng.sometimes(recipe.coarse_chance) {
        camera::lower_resolution(picture, rng);
    }
    if rng.sometimes(recipe.enhance_chance) {
        camera::enhance(picture, rng);
    }
    if rng.sometimes(recipe.stripes_chance) {
        camera::add_stripes(picture, rng);
    }
    if rng.chance(recipe.blur_chance) {
        blur(picture, rng.between(recipe.blur));
    }
    if rng.chance(recipe.noise_chance) {
        add_noise(picture, rng.between((0.0, recipe.noise)), rng);
    }
    picture
        .pixels
        .iter_mut()
        .for_each(|pixel| *pixel = pixel.clamp(0.0, 1.0));
    if rng.sometimes(recipe.overlay_chance) {
        camera::overlay(picture, rng);
    }
    if rng.sometimes(recipe.jpeg_chance) {
        camera::compress(picture, rng);
    }
}

/// Gamma, contrast, offset and inversion in one table.
fn greys(recipe: &Recipe, rng: &mut impl Rng) -> [f32; LEVELS] {
    let gamma = rng.within(recipe.log_gamma).exp();
    let (contrast, offset) = (rng.between(recipe.contrast), rng.within(recipe.offset));
    let invert = rng.chance(recipe.invert_chance);
    std::array::from_fn(|level| {
        let grey = (level as f32 / (LEVELS - 1) as f32).powf(gamma);
        let grey = ((grey - 0.5) * contrast + 0.5 + offset).clamp(0.0, 1.0);
        if invert { 1.0 - grey } else { grey }
    })
}

/// Moves the picture by `amount` towards its copy under a 3×3 binomial filter. The part of an
/// amount above 1 is a second pass.
pub(crate) fn blur(picture: &mut Plane, amount: f32) {
    let (width, height) = (picture.width, picture.height);
    let source = picture.pixels.clone();
    let row = |y: usize| &source[y * width..][..width];
    let share = amount.min(1.0);
    let mut sums = vec![0.0; width + 2];
    for (y, pixels) in picture.pixels.chunks_exact_mut(width).enumerate() {
        let (above, below) = (row(y.saturating_sub(1)), row((y + 1).min(height - 1)));
        for (((sum, above), here), below) in sums[1..].iter_mut().zip(above).zip(row(y)).zip(below)
        {
            *sum = above + 2.0 * here + below;
        }
        (sums[0], sums[width + 1]) = (sums[1], sums[width]);
        for (((pixel, left), here), right) in
            pixels.iter_mut().zip(&sums).zip(&sums[1..]).zip(&sums[2..])
        {
            *pixel += share * ((left + 2.0 * here + right) * 0.0625 - *pixel);
        }
    }
    if amount > 1.0 {
        blur(picture, amount - 1.0);
    }
}

pub(crate) fn add_noise(picture: &mut Plane, deviation: f32, rng: &mut impl Rng) {
    let table = NOISE.as_slice();
    for run in picture.pixels.chunks_mut(NOISE_RUN) {
        let start = rng.random_range(0..table.len() - NOISE_RUN);
        run.iter_mut()
            .zip(&table[start..])
            .for_each(|(pixel, noise)| *pixel += deviation * noise);
    }
}
