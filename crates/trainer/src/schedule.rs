//! How long a run lasts, and its learning rate along the way.

use serde::{Deserialize, Serialize};

const WARM_UP_STEPS: f64 = 60.0;

/// The learning rate at the end, as a share of the peak.
const FINAL_RATE: f64 = 0.02;

/// The length of a run that is given no limit.
const DEFAULT_STEPS: u64 = 2000;

/// Limits to a run, which ends at the first that it reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Length {
    /// Passes of one crop for each training picture.
    pub epochs: Option<u64>,
    /// Batches.
    pub steps: Option<u64>,
    /// Time in the loop, validation and checkpoints included.
    pub seconds: Option<f64>,
}

/// A [`Length`] whose epochs have been counted in steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    steps: Option<u64>,
    seconds: Option<f64>,
}

impl Schedule {
    pub fn new(length: Length, steps_per_epoch: u64) -> Self {
        let of_epochs = length
            .epochs
            .map(|epochs| epochs.saturating_mul(steps_per_epoch));
        let steps = length.steps.into_iter().chain(of_epochs).min();
        Self {
            steps: steps.or(length.seconds.is_none().then_some(DEFAULT_STEPS)),
            seconds: length.seconds,
        }
    }

    /// How much of the run is done, from 0 to 1.
    pub fn done(self, steps: u64, seconds: f64) -> f64 {
        let share = |used: f64, limit: f64| if used >= limit { 1.0 } else { used / limit };
        let of_steps = self
            .steps
            .map_or(0.0, |limit| share(steps as f64, limit as f64));
        of_steps.max(self.seconds.map_or(0.0, |limit| share(seconds, limit)))
    }

    /// The next step's learning rate, as a share of the peak: a warm-up, then half a cosine.
    pub fn rate(self, steps: u64, seconds: f64) -> f64 {
        let cosine = 0.5 + 0.5 * (std::f64::consts::PI * self.done(steps, seconds)).cos();
        ((steps + 1) as f64 / WARM_UP_STEPS).min(1.0) * (FINAL_RATE + (1.0 - FINAL_RATE) * cosine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_limit_reached_ends_the_run() {
        let schedule = Schedule::new(
            Length {
                epochs: Some(2),
                steps: Some(100),
                seconds: Some(60.0),
            },
            10,
        );
        assert_eq!(
            [
                schedule.done(5, 6.0),
                schedule.done(5, 30.0),
                schedule.done(20, 0.0)
            ],
            [0.25, 0.5, 1.0]
        );
        assert_eq!(Schedule::new(Length::default(), 10).done(500, 1e9), 0.25);
    }

    #[test]
    fn the_rate_warms_up_and_falls_to_a_fiftieth() {
        let schedule = Schedule::new(
            Length {
                steps: Some(1000),
                ..Length::default()
            },
            1,
        );
        for (step, rate) in [(0, 1.0 / 60.0), (500, 0.51), (1000, 0.02)] {
            assert!((schedule.rate(step, 0.0) - rate).abs() < 1e-12);
        }
    }
}
