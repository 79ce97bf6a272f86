//! What a run remembers for its report, and the report made of it.

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::HumanDuration;
use maud::Html;
use thermoscope_dataset::Sample;
use thermoscope_model::{Architecture, Description, DetectOptions, Detector};

use crate::{
    Scored, Settings,
    data::Data,
    detect_all,
    folder::{LOG, REPORT, RunFolder, Totals},
    loader::Crops,
    report::{self, Hardest, Heading},
};

/// The least time between two reports of a run that goes on.
const INTERVAL: Duration = Duration::from_secs(300);

/// How long a run that is stopped before its first validation spends on one.
const GLANCE: Duration = Duration::from_secs(2);

pub(crate) struct Account<'a> {
    settings: &'a Settings,
    data: &'a Data,
    device: String,
    written: Instant,
    pub hardest: Hardest<'a>,
    /// The latest batch.
    pub batch: Option<Crops<'a>>,
    /// The latest validation, and its step.
    pub scored: Option<(u64, Scored)>,
}

/// Scores `samples`; if `hurried`, only an even spread of them, for a moment.
pub(crate) fn score(detector: &Detector, samples: &[Sample], hurried: bool) -> Result<Scored> {
    let turns = if hurried {
        samples.len().div_ceil(rayon::current_num_threads())
    } else {
        1
    };
    let mut order: Vec<usize> = (0..turns).collect();
    order.sort_by_key(|turn| turn.reverse_bits());
    let (start, mut seen, mut frames) = (Instant::now(), Vec::new(), Vec::new());
    for turn in order {
        seen.extend(samples.iter().skip(turn).step_by(turns).cloned());
        frames.extend(detect_all(
            detector,
            &seen[frames.len()..],
            &DetectOptions::default(),
            Ok,
        )?);
        if start.elapsed() > GLANCE {
            break;
        }
    }
    Ok(Scored::new(seen, frames, detector.classes().len()))
}

impl<'a> Account<'a> {
    pub fn new(settings: &'a Settings, data: &'a Data, device: String) -> Self {
        Self {
            settings,
            data,
            device,
            written: Instant::now(),
            hardest: Hardest::default(),
            batch: None,
            scored: None,
        }
    }

    pub fn is_stale(&self) -> bool {
        self.written.elapsed() > INTERVAL
    }

    /// Writes the report of a run of which the share `done` is behind.
    pub fn write(
        &mut self,
        folder: &RunFolder,
        description: &Description,
        totals: Totals,
        done: f64,
    ) -> Result<()> {
        self.written = Instant::now();
        let classes = &description.classes;
        let scores = self
            .scored
            .as_ref()
            .map(|(_, scored)| scored.figures(classes));
        let batch = self
            .batch
            .as_ref()
            .map(|crops| report::batch(crops, classes));
        let sections: [Html; 4] = [
            report::history(&folder.file(LOG), totals.step, classes)?,
            scores.transpose()?.unwrap_or_default(),
            self.hardest.section(classes),
            batch.unwrap_or_default(),
        ];
        let heading = Heading {
            title: format!("Training run {}", folder.name()),
            facts: self.facts(&description.network, totals, done),
            caution: self.caution(totals.step),
        };
        report::write(&folder.file(REPORT), &heading, &sections)
    }

    fn caution(&self, step: u64) -> Option<String> {
        let Some((scored_at, scored)) = &self.scored else {
            return Some("This run has no pictures to validate on, and so no scores.".into());
        };
        let (seen, all) = (scored.scores.frames, self.data.val.len());
        (*scored_at != step || seen < all).then(|| {
            format!(
                "The scores are those of step {scored_at}, on {seen} of the {all} validation pictures."
            )
        })
    }

    fn facts(
        &self,
        network: &Architecture,
        totals: Totals,
        done: f64,
    ) -> Vec<(&'static str, String)> {
        let Self { settings, data, .. } = self;
        let percent = |share: f64| format!("{:.1}", 100.0 * share);
        let switch = |on| if on { "on" } else { "off" }.to_owned();
        let mut facts = Vec::new();
        facts.extend(
            self.scored
                .as_ref()
                .map(|(_, last)| ("mAP50", percent(last.scores.map50))),
        );
        facts.extend(totals.best_map50.map(|best| ("Best mAP50", percent(best))));
        let state = match done >= 1.0 {
            true => "finished".into(),
            false => format!("{:.0}% done", (100.0 * done).floor()),
        };
        let network = match network {
            Architecture::Street(_) => "street",
            Architecture::Multiscale(_) => "multiscale",
            Architecture::Pedestrian(_) => "pedestrian",
        };
        let sets = settings.data.iter().map(|set| set.path.to_string_lossy());
        let time = Duration::try_from_secs_f64(totals.seconds).unwrap_or_default();
        facts.extend([
            ("Steps", format!("{}, {state}", totals.step)),
            ("Time", HumanDuration(time).to_string()),
            ("Network", network.into()),
            ("Device", self.device.clone()),
            ("Batch", settings.batch.to_string()),
            ("Seed", settings.seed.to_string()),
            ("Frozen norms", switch(settings.freeze_norms)),
            ("OHEM", switch(settings.ohem)),
            ("ILDA", switch(settings.ilda)),
            (
                "Pictures",
                format!(
                    "{} to train on, {} to validate on",
                    data.len(),
                    data.val.len()
                ),
            ),
            ("Data", sets.collect::<Vec<_>>().join("\n")),
        ]);
        facts
    }
}
