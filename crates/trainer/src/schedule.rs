//! How long a run lasts.

use serde::{Deserialize, Serialize};

/// Limits to a run, which ends at the first that it reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Length {
    /// Passes over the training pictures.
    pub epochs: Option<u64>,
    /// Batches.
    pub steps: Option<u64>,
    /// Time in the loop, validation and checkpoints included.
    pub seconds: Option<f64>,
}

impl Length {
    /// The seconds in a time such as `90s`, `5m` or `1.5h`.
    pub fn seconds(text: &str) -> Result<f64, &'static str> {
        let units = [("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3600.0)];
        let parsed = units.iter().find_map(|(unit, scale)| {
            Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * scale)
        });
        parsed
            .filter(|seconds| *seconds > 0.0 && seconds.is_finite())
            .ok_or("expected a time with its unit, such as 90s, 5m or 1.5h")
    }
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
            steps,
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
    }
}
