//! How each kind of network is trained.

use burn::{
    optim::{AdamWConfig, AdamWState, AdaptiveMomentumState, Optimizer},
    tensor::Tensor,
};
use thermoscope_model::Architecture;

const ADAM_DECAY: f32 = 0.03;
const ADAM_EPSILON: f32 = 1e-8;

/// The backbone's learning rate under AdamW, as a share of the rest's.
const BACKBONE_RATE: f64 = 0.35;

const WARM_UP_STEPS: f64 = 60.0;

/// The cosine's last learning rate, as a share of the peak.
const FINAL_RATE: f64 = 0.02;

const MOMENTUM: f32 = 0.9;
const SGD_DECAY: f32 = 1e-4;

/// The share of a paper's run after which the learning rate falls to a tenth: 3 of its 8 epochs.
const RATE_DROP: f64 = 3.0 / 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    /// Augmented crops, AdamW on a cosine, and a running average of the weights.
    Street,
    /// The multiscale paper's: whole pictures, and SGD with momentum at two rates.
    Paper,
}

impl Method {
    pub fn of(network: &Architecture) -> Self {
        if matches!(network, Architecture::Street(_)) {
            Self::Street
        } else {
            Self::Paper
        }
    }

    /// The learning rate after `steps`, with `done` of the run behind, as a share of the peak.
    pub fn rate(self, steps: u64, done: f64) -> f64 {
        match self {
            Self::Street => {
                let cosine = 0.5 + 0.5 * (std::f64::consts::PI * done).cos();
                ((steps + 1) as f64 / WARM_UP_STEPS).min(1.0)
                    * (FINAL_RATE + (1.0 - FINAL_RATE) * cosine)
            }
            Self::Paper if done < RATE_DROP => 1.0,
            Self::Paper => 0.1,
        }
    }

    /// The names of what the optimiser remembers of each tensor.
    pub fn moments(self) -> &'static [&'static str] {
        match self {
            Self::Street => &["moment1", "moment2"],
            Self::Paper => &["moment1"],
        }
    }

    /// The next value of some tensors, after `updates` earlier ones. `moments` move on too.
    pub fn update(
        self,
        [decays, backbone]: [bool; 2],
        [value, gradient]: [Tensor<1>; 2],
        moments: &mut Vec<Tensor<1>>,
        rate: f64,
        updates: u64,
    ) -> Tensor<1> {
        let decays = f32::from(decays);
        let first = moments.remove(0);
        if self == Self::Paper {
            let velocity = first * MOMENTUM + gradient + value.clone() * (decays * SGD_DECAY);
            moments.push(velocity.clone());
            return value - velocity * rate;
        }
        let adam = AdamWConfig::new()
            .with_epsilon(ADAM_EPSILON)
            .with_weight_decay(decays * ADAM_DECAY)
            .build();
        let rate = rate * if backbone { BACKBONE_RATE } else { 1.0 };
        let state = AdamWState::new(AdaptiveMomentumState::new(
            updates as usize,
            first,
            moments.remove(0),
        ));
        let (value, state) = adam.step(rate, value, gradient, Some(state));
        moments.extend(
            state
                .into_iter()
                .flat_map(|state| [state.momentum.moment_1, state.momentum.moment_2]),
        );
        value
    }
}

#[cfg(test)]
mod tests {
    use thermoscope_model::Device;

    use super::*;

    #[test]
    fn each_method_has_its_own_learning_rates() {
        for (step, rate) in [(0, 1.0 / 60.0), (500, 0.51), (1000, 0.02)] {
            assert!((Method::Street.rate(step, step as f64 / 1000.0) - rate).abs() < 1e-12);
        }
        let epochs: Vec<_> = (0..8)
            .map(|epoch| Method::Paper.rate(epoch, epoch as f64 / 8.0))
            .collect();
        assert_eq!(epochs, [1.0, 1.0, 1.0, 0.1, 0.1, 0.1, 0.1, 0.1]);
    }

    #[test]
    fn sgd_has_momentum_and_decay_but_no_dampening() {
        let one = |value: f32| Tensor::from_floats([value], &Device::flex());
        let mut moments = vec![one(2.0)];
        let value =
            Method::Paper.update([true, false], [one(100.0), one(3.0)], &mut moments, 0.5, 1);
        assert!((moments.remove(0).into_scalar::<f32>() - 4.81).abs() < 1e-6);
        assert!((value.into_scalar::<f32>() - 97.595).abs() < 1e-5);
    }
}
