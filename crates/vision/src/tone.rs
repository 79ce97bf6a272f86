//! The tone map: from a frame's own values to the range 0 to 1.

use serde::{Deserialize, Serialize};

use crate::Frame;
use crate::frame::Samples;

/// The most bins that equalisation uses.
const MAX_BINS: usize = 256;
/// About how many values of a floating-point frame are sorted to find its percentiles.
const FLOAT_SAMPLE: usize = 1 << 17;

/// A blend of a 0.1–99.9 percentile stretch and contrast-limited histogram equalisation.
///
/// It ignores the frame's offset and gain, and a black-hot frame comes out as exactly the
/// negative of the white-hot one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToneMap {
    /// The share of equalisation: 0 is the stretch alone, 1 is equalisation alone.
    pub blend: f32,
    /// No bin of the histogram counts for more than this many times the mean bin.
    pub cap: f32,
}

impl Default for ToneMap {
    fn default() -> Self {
        Self {
            blend: 0.5,
            cap: 3.0,
        }
    }
}

/// A [`ToneMap`] fitted to one frame: a rising line through evenly spaced knots.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    low: f32,
    high: f32,
    /// Knots per unit of the frame's values.
    gain: f32,
    /// At least two.
    knots: Vec<f32>,
}

/// A value that occurs in a frame, and how often.
type Level = (f32, u32);

impl ToneMap {
    /// The curve for this frame. A frame that is flat but for a few pixels maps to mid-grey.
    pub fn fit(&self, frame: &Frame) -> Curve {
        let levels = levels(frame);
        let (low, high) = window(&levels);
        let bins = bin_count(&levels, low, high);
        let gain = (bins - 1) as f32 / (high - low);
        if !gain.is_normal() {
            return Curve {
                low,
                high,
                gain: 0.0,
                knots: vec![0.5; 2],
            };
        }

        let mut counts = vec![0.0; bins];
        for &(value, count) in &levels {
            counts[(((value - low) * gain + 0.5) as usize).min(bins - 1)] += f64::from(count);
        }
        let cap = f64::from(self.cap).max(1e-3) * counts.iter().sum::<f64>() / bins as f64;
        // Summing from one bin's centre to the next treats both ends of the window alike.
        let mut rises = vec![0.0];
        for pair in counts.windows(2) {
            rises.push(rises[rises.len() - 1] + pair[0].min(cap) + pair[1].min(cap));
        }
        // A camera has already spread false colour for the eye, and a second equalisation hurts.
        let spread = frame.input().kind == crate::InputKind::Palette;
        let blend = if spread {
            0.0
        } else {
            f64::from(self.blend.clamp(0.0, 1.0))
        };
        let knot = |(bin, rise): (usize, &f64)| {
            let stretched = bin as f64 / (bins - 1) as f64;
            ((1.0 - blend) * stretched + blend * rise / rises[bins - 1]) as f32
        };
        Curve {
            low,
            high,
            gain,
            knots: rises.iter().enumerate().map(knot).collect(),
        }
    }
}

impl Curve {
    /// The frame's values that map to 0 and to 1.
    pub fn window(&self) -> (f32, f32) {
        (self.low, self.high)
    }

    /// Maps one of the frame's values to the range 0 to 1.
    #[inline]
    pub fn apply(&self, value: f32) -> f32 {
        let last = self.knots.len() - 1;
        let position = ((value - self.low) * self.gain).max(0.0).min(last as f32);
        let knot = (position as u32 as usize).min(last - 1);
        let (from, to) = (self.knots[knot], self.knots[knot + 1]);
        from + (to - from) * (position - knot as f32)
    }
}

/// The lowest finite value that is not an outlier, or zero if there is none.
pub(crate) fn coldest(values: &[f32]) -> f32 {
    let levels = float_levels(values);
    if levels.is_empty() {
        0.0
    } else {
        window(&levels).0
    }
}

/// The lowest and highest values, leaving aside outliers.
fn window(levels: &[Level]) -> (f32, f32) {
    let (low, high) = (first_kept(levels.iter()), first_kept(levels.iter().rev()));
    (levels[low].0, levels[levels.len() - 1 - high].0)
}

/// The index of the first level after the outliers at one end.
fn first_kept<'a>(mut levels: impl Iterator<Item = &'a Level> + Clone) -> usize {
    let total: usize = levels.clone().map(|level| level.1 as usize).sum();
    // A thousandth of an 80×60 sensor is four pixels, and it may well have more dead ones.
    let outliers = (total / 1000).max((total / 256).min(16));
    let mut seen = 0;
    let beyond = |level: &Level| {
        seen += level.1 as usize;
        seen > outliers
    };
    levels.position(beyond).unwrap_or(0)
}

/// One bin for each grey level in the window. Levels need not be 1 apart: 8-bit data is often
/// saved as 16-bit or as floating point, and should look the same.
fn bin_count(levels: &[Level], low: f32, high: f32) -> usize {
    let inside = levels
        .windows(2)
        .filter(|pair| pair[0].0 >= low && pair[1].0 <= high);
    let step = inside
        .map(|pair| pair[1].0 - pair[0].0)
        .fold(f32::INFINITY, f32::min);
    (((high - low) / step).round() as usize).clamp(1, MAX_BINS - 1) + 1
}

/// The values that occur, in rising order.
fn levels(frame: &Frame) -> Vec<Level> {
    let occupied = |counts: Vec<u32>| {
        let levels = counts
            .into_iter()
            .enumerate()
            .filter(|(_, count)| *count > 0);
        levels.map(|(value, count)| (value as f32, count)).collect()
    };
    match frame.samples() {
        Samples::U8(values) => {
            // Neighbours are often equal, and would queue for one counter.
            let mut lanes = [[0u32; 256]; 4];
            let (groups, rest) = values.as_chunks::<4>();
            for group in groups {
                for (lane, &value) in lanes.iter_mut().zip(group) {
                    lane[usize::from(value)] += 1;
                }
            }
            rest.iter()
                .for_each(|&value| lanes[0][usize::from(value)] += 1);
            occupied(
                (0..256)
                    .map(|value| lanes.iter().map(|lane| lane[value]).sum())
                    .collect(),
            )
        }
        Samples::U16(values) => {
            let mut counts = vec![0; 1 << 16];
            values
                .iter()
                .for_each(|&value| counts[usize::from(value)] += 1);
            occupied(counts)
        }
        Samples::F32(values) => float_levels(values),
    }
}

/// The finite values in an even sample, in rising order.
fn float_levels(values: &[f32]) -> Vec<Level> {
    // A wandering offset keeps the sample from following the picture's columns.
    let groups = values
        .chunks(values.len().div_ceil(FLOAT_SAMPLE))
        .enumerate();
    let wander = |index: usize| ((index as u32).wrapping_mul(0x9E37_79B9) >> 12) as usize;
    let sample = groups.map(|(index, group)| group[wander(index) % group.len()]);
    let mut sample: Vec<f32> = sample.filter(|value| value.is_finite()).collect();
    sample.sort_unstable_by(f32::total_cmp);
    sample
        .chunk_by(|a, b| a == b)
        .map(|run| (run[0], run.len() as u32))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn false_colour_is_stretched_but_not_equalised_again() {
        let levels = (0..10_000).map(|index| ((index % 100).max(70) * 2) as u8);
        let mut frame = Frame::from_u8(100, 100, levels.collect());
        let mapped = |frame: &Frame, blend| {
            let curve = ToneMap { blend, cap: 3.0 }.fit(frame);
            frame.to_plane(&curve).pixels
        };
        let stretched = mapped(&frame, 0.0);
        assert_ne!(mapped(&frame, 0.5), stretched);
        frame.input.kind = crate::InputKind::Palette;
        assert_eq!(mapped(&frame, 0.5), stretched);
    }
}
