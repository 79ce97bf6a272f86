//! The one source of randomness.

use rand::{Rng, RngExt};
use rand_pcg::Pcg64;

/// The generator for one sample of one step of one run. It depends on nothing else, so neither
/// the number of threads nor resuming changes what is drawn.
pub fn seeded(seed: u64, step: u64, sample: u64) -> Pcg64 {
    // Nearby states and streams of PCG are correlated, so every word depends on all three numbers.
    let key = mix(mix(mix(seed) ^ step) ^ sample);
    let wide = |high: u64, low: u64| u128::from(high) << 64 | u128::from(low);
    Pcg64::new(wide(key, mix(key ^ seed)), wide(mix(key ^ step), mix(!key)))
}

/// One step of SplitMix64.
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Draws from ranges that are settings, and so may be a single value or back to front.
pub(crate) trait Draw: Rng {
    fn between(&mut self, (from, to): (f32, f32)) -> f32 {
        from + (to - from) * self.random::<f32>()
    }

    fn log_between(&mut self, (from, to): (f32, f32)) -> f32 {
        self.between((from.ln(), to.ln())).exp()
    }

    /// Uniform in `-limit..limit`.
    fn within(&mut self, limit: f32) -> f32 {
        self.between((-limit, limit))
    }

    fn chance(&mut self, probability: f32) -> bool {
        self.random::<f32>() < probability
    }

    /// [`Self::chance`], but at 0 it draws nothing, and so leaves all later draws as they were.
    fn sometimes(&mut self, probability: f32) -> bool {
        probability > 0.0 && self.chance(probability)
    }
}

impl<R: Rng> Draw for R {}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_triple_has_its_own_stream() {
        let first = |i: u64| seeded(i % 10, i / 10 % 10, i / 100).next_u64();
        assert_eq!((0..1000).map(first).collect::<HashSet<_>>().len(), 1000);
        assert_eq!(first(123), first(123));
    }
}
