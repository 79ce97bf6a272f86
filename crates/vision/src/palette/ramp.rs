//! A palette as a line through colour space, and the nearest point on it to any colour.

use std::sync::LazyLock;

use super::Palette;
use super::tables::{Table, editions};
use crate::colour::to_ycbcr;

/// How much a difference in chroma counts beside one in luma. JPEG stores chroma at half the
/// resolution and more coarsely, so luma is the better witness.
const CHROMA_WEIGHT: f32 = 0.4;

/// A colour as luma and weighted chroma, where plain distance is the measure of likeness.
pub(super) type Point = [f32; 3];

#[inline]
pub(super) fn point(rgb: [u8; 3]) -> Point {
    let [luma, cb, cr] = to_ycbcr(rgb);
    [luma, cb * CHROMA_WEIGHT, cr * CHROMA_WEIGHT]
}

/// Every edition of every palette.
pub(super) static RAMPS: LazyLock<Vec<Ramp>> = LazyLock::new(|| {
    let ramps = |palette| {
        editions(palette)
            .into_iter()
            .map(move |table| Ramp::new(palette, &table))
    };
    Palette::ALL.into_iter().flat_map(ramps).collect()
});

/// One edition of a palette.
pub(crate) struct Ramp {
    pub(crate) palette: Palette,
    /// `[3, levels]`, so that the search over levels vectorises.
    axes: [[f32; 256]; 3],
}

impl Ramp {
    fn new(palette: Palette, table: &Table) -> Self {
        let points = table.map(point);
        Self {
            palette,
            axes: std::array::from_fn(|axis| points.map(|point| point[axis])),
        }
    }

    fn at(&self, level: usize) -> Point {
        std::array::from_fn(|axis| self.axes[axis][level])
    }

    /// The level whose colour is nearest, and the distance to it.
    pub(super) fn nearest(&self, [luma, cb, cr]: Point) -> (u8, f32) {
        let [lumas, cbs, crs] = &self.axes;
        // Positive floats sort as their bits do. With the level in the lowest byte, one
        // branchless minimum finds both.
        let key = |level: usize| {
            let (y, b, r) = (lumas[level] - luma, cbs[level] - cb, crs[level] - cr);
            ((y * y + b * b + r * r).to_bits() & !0xFF | level as u32) as i32
        };
        let best = (0..256).map(key).fold(i32::MAX, i32::min) as u32;
        (best as u8, f32::from_bits(best).sqrt())
    }

    /// The level of each pixel.
    ///
    /// The nearest level is searched for once for each small cube of colours that occurs. A
    /// pixel then only slides along the palette from there, by projection.
    pub(crate) fn undo(&self, pixels: &[[u8; 3]]) -> Vec<u8> {
        const UNKNOWN: u16 = u16::MAX;
        let slides: [Slide; 256] = std::array::from_fn(|level| self.slide(level));
        let mut cubes = vec![UNKNOWN; 1 << 15];
        let level = |&rgb: &[u8; 3]| {
            let [red, green, blue] = rgb.map(|channel| usize::from(channel >> 3));
            let cube = &mut cubes[red << 10 | green << 5 | blue];
            if *cube == UNKNOWN {
                *cube = self
                    .nearest(point(rgb.map(|channel| channel & !7 | 4)))
                    .0
                    .into();
            }
            slides[usize::from(*cube as u8)].level(point(rgb))
        };
        pixels.iter().map(level).collect()
    }

    fn slide(&self, level: usize) -> Slide {
        let (before, after) = (level.saturating_sub(3), (level + 3).min(255));
        let (from, to) = (self.at(before), self.at(after));
        let step: Point =
            std::array::from_fn(|axis| (to[axis] - from[axis]) / (after - before) as f32);
        let gradient = step.map(|along| along / dot(step, step).max(0.01));
        let level_at_black = level as f32 - dot(gradient, self.at(level));
        Slide {
            gradient,
            level_at_black,
            range: (level as f32 - 8.0, level as f32 + 8.0),
        }
    }
}

/// The level as a linear function of colour, which holds near one level.
struct Slide {
    gradient: Point,
    level_at_black: f32,
    range: (f32, f32),
}

impl Slide {
    #[inline]
    fn level(&self, colour: Point) -> u8 {
        let level = self.level_at_black + dot(self.gradient, colour);
        (level.clamp(self.range.0, self.range.1) + 0.5) as u8
    }
}

#[inline]
fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
