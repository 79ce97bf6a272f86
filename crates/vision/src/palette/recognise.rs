//! Telling grey, false colour and photographs apart, from a few hundred pixels.

use super::Palette;
use super::ramp::{Point, RAMPS, Ramp, point};

/// How many pixels are looked at.
const SAMPLE: usize = 768;
/// Every palette is tried on this many of them; only the `FINALISTS` best see them all.
const FIRST_ROUND: usize = 96;
const FINALISTS: usize = 4;
/// A pixel whose channels differ by no more than this is grey, give or take compression.
const GREY_SPREAD: u8 = 12;
/// Logos, text and scale bars are off the palette, but no pixel counts as further off than this.
const OUTLIER: f32 = 12.0;

/// What a picture's colours mean.
#[derive(Clone, Copy)]
pub(crate) enum Colouring {
    /// It is grey, apart from any overlay.
    Grey,
    /// It is false colour.
    Palette(&'static Ramp),
    /// Its colours follow no known palette.
    Photo,
}

/// Pixels spread evenly over a picture.
pub(crate) struct Sample {
    pixels: Vec<[u8; 3]>,
    /// The mean change in chroma from one of them to a near neighbour.
    roughness: f32,
}

impl Sample {
    pub(crate) fn new(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 3]) -> Self {
        // The R2 sequence: any first part of it is evenly spread, and it follows no row or column.
        let place = |index: usize, step: f64, size: u32| {
            ((0.5 + index as f64 * step).fract() * f64::from(size)) as u32
        };
        let near = (width.max(height) / 256).max(2);
        let mut sample = Self {
            pixels: Vec::with_capacity(SAMPLE),
            roughness: 0.0,
        };
        for index in 0..SAMPLE {
            let (x, y) = (
                place(index, 0.754_877_666, width),
                place(index, 0.569_840_291, height),
            );
            let (own, neighbour) = (
                pixel(x, y),
                pixel(x.saturating_sub(near), y.saturating_sub(near)),
            );
            let ([_, cb, cr], [_, near_cb, near_cr]) = (point(own), point(neighbour));
            sample.roughness += (cb - near_cb).hypot(cr - near_cr).min(OUTLIER) / SAMPLE as f32;
            sample.pixels.push(own);
        }
        sample
    }

    /// Whether there is any colour worth showing.
    pub(crate) fn has_colour(&self) -> bool {
        self.pixels.iter().any(is_coloured)
    }

    pub(crate) fn recognise(&self) -> Colouring {
        let coloured: Vec<Point> = self
            .pixels
            .iter()
            .copied()
            .filter(is_coloured)
            .map(point)
            .collect();
        if coloured.len() < SAMPLE / 50 {
            return Colouring::Grey;
        }
        // Most palettes hold black or white, so a picture must fit in its coloured part too.
        let (ramp, overall) = self.best(RAMPS.iter());
        if overall.max(misfit(ramp, &coloured)) <= self.tolerance() {
            Colouring::Palette(ramp)
        } else if coloured.len() < SAMPLE / 8 {
            Colouring::Grey
        } else {
            Colouring::Photo
        }
    }

    /// The greatest misfit of a false-colour picture. Where colours change from pixel to pixel,
    /// compression blends them into ones off the palette. A photograph's colours change far more
    /// slowly than those of a palette that fits as badly.
    fn tolerance(&self) -> f32 {
        (3.5 + 0.6 * self.roughness).min(0.7 * OUTLIER)
    }

    /// The edition of `palette` that fits best, however badly.
    pub(crate) fn assume(&self, palette: Palette) -> Colouring {
        Colouring::Palette(
            self.best(RAMPS.iter().filter(|ramp| ramp.palette == palette))
                .0,
        )
    }

    fn best(&self, ramps: impl Iterator<Item = &'static Ramp>) -> (&'static Ramp, f32) {
        let points: Vec<Point> = self.pixels.iter().copied().map(point).collect();
        let heats = rank(ramps, &points[..FIRST_ROUND]);
        rank(heats.iter().take(FINALISTS).map(|heat| heat.0), &points)[0]
    }
}

fn is_coloured(&[red, green, blue]: &[u8; 3]) -> bool {
    red.max(green).max(blue) - red.min(green).min(blue) > GREY_SPREAD
}

fn rank(ramps: impl Iterator<Item = &'static Ramp>, points: &[Point]) -> Vec<(&'static Ramp, f32)> {
    let mut ranked: Vec<_> = ramps.map(|ramp| (ramp, misfit(ramp, points))).collect();
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    ranked
}

/// The mean distance of the points from the palette.
fn misfit(ramp: &Ramp, points: &[Point]) -> f32 {
    let distances = points
        .iter()
        .map(|&point| ramp.nearest(point).1.min(OUTLIER));
    distances.sum::<f32>() / points.len() as f32
}
