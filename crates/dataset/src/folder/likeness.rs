//! Tells near-identical pictures, whatever their size, compression or brightness.

use thermoscope_vision::{Frame, ToneMap};

const SIDE: usize = 32;
/// Thumbnails that correlate at least this well show the same scene from the same place.
const ALIKE: f32 = 0.98;
/// Such thumbnails differ in far fewer of their 256 bits than this.
const MAX_BITS: u32 = 40;

pub(crate) struct Fingerprint {
    /// Whether every fourth pixel is above the median: a quick way to rule most pairs out.
    bits: [u64; 4],
    thumbnail: Vec<u8>,
}

impl Fingerprint {
    pub(crate) fn new(frame: &Frame) -> Self {
        let thumbnail = frame
            .view(&ToneMap::default().fit(frame), frame.bounds(), SIDE, SIDE)
            .to_u8();
        let median = *thumbnail.clone().select_nth_unstable(thumbnail.len() / 2).1;
        let mut bits = [0; 4];
        for (bit, pixel) in thumbnail.iter().step_by(4).enumerate() {
            bits[bit / 64] |= u64::from(*pixel > median) << (bit % 64);
        }
        Self { bits, thumbnail }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let differing: u32 = self
            .bits
            .iter()
            .zip(other.bits)
            .map(|(a, b)| (a ^ b).count_ones())
            .sum();
        differing <= MAX_BITS && correlation(&self.thumbnail, &other.thumbnail) >= ALIKE
    }
}

/// NaN if either is flat.
fn correlation(a: &[u8], b: &[u8]) -> f32 {
    let sum = |pixels: &[u8]| pixels.iter().map(|&pixel| i64::from(pixel)).sum::<i64>();
    let covariance = |a: &[u8], b: &[u8]| {
        let products: i64 = a
            .iter()
            .zip(b)
            .map(|(&a, &b)| i64::from(a) * i64::from(b))
            .sum();
        (products * a.len() as i64 - sum(a) * sum(b)) as f32
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}
