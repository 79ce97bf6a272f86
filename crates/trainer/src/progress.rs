//! What the user sees during a run: a bar in a terminal, and a line now and then elsewhere.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::folder::Totals;

const TICKS: f64 = 1000.0;

/// The time between lines where there is no terminal.
const QUIET: Duration = Duration::from_secs(15);

pub(crate) struct Progress {
    bar: ProgressBar,
    /// The loss, smoothed.
    loss: Option<f32>,
    printed: Option<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:24} {msg}").expect("the template is valid");
        Self {
            bar: ProgressBar::new(TICKS as u64).with_style(style),
            loss: None,
            printed: None,
        }
    }

    pub fn step(&mut self, totals: &Totals, done: f64, loss: f32, batch: usize) {
        let loss = *self
            .loss
            .insert(self.loss.map_or(loss, |before| 0.9 * before + 0.1 * loss));
        let left = Duration::try_from_secs_f64(totals.seconds * (1.0 - done) / done)
            .unwrap_or(Duration::MAX);
        let speed = (totals.step * batch as u64) as f64 / totals.train_seconds;
        let status = format!(
            "step {}, loss {loss:.3}, {speed:.1} pictures/s, {} left",
            totals.step,
            HumanDuration(left)
        );
        if self.bar.is_hidden() && self.printed.is_none_or(|printed| printed.elapsed() > QUIET) {
            eprintln!("{status}");
            self.printed = Some(Instant::now());
        }
        self.bar.set_position((done * TICKS) as u64);
        self.bar.set_message(status);
    }

    pub fn say(&self, message: &str) {
        self.bar.suspend(|| eprintln!("{message}"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
