//! The training loop.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::Instant,
};

use anyhow::{Result, ensure};
use serde::Serialize;
use thermoscope_dataset::{metrics::evaluate, seeded};
use thermoscope_model::{DetectOptions, Detector, Device};

use crate::{
    Hardware, Learner, Settings, Start, StepReport,
    data::Data,
    detect_all,
    folder::{BEST, LAST, RunFolder, Totals},
    loader::{Crops, Loader},
    method::Method,
    progress::Progress,
    schedule::Schedule,
    start::first_weights,
};

/// A run stops after this many batches in a row whose loss is not finite.
const MOST_SKIPS: u32 = 10;

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The last weights.
    pub weights: PathBuf,
    /// Whether it reached its length, and was not interrupted.
    pub finished: bool,
}

/// Starts a run in the folder `out`. Setting `stop` ends it after a checkpoint.
pub fn train(settings: Settings, out: &Path, stop: &AtomicBool) -> Result<Outcome> {
    let settings = settings.resolve()?;
    RunFolder::ensure_unused(out)?;
    let hardware = settings.device.open()?;
    let learner = first_learner(&settings, &hardware.device)?;
    let data = Data::open(&settings, learner.description())?;
    let folder = RunFolder::create(out, &settings)?;
    Run::new(
        &settings,
        &data,
        hardware,
        folder,
        (learner, Totals::default()),
    )
    .go(stop)
}

/// Goes on from the last checkpoint of the run in `folder`.
pub fn resume(folder: &Path, stop: &AtomicBool) -> Result<Outcome> {
    let (folder, settings) = RunFolder::open(folder)?;
    let settings = settings.resolve()?;
    let hardware = settings.device.open()?;

    let state = match folder.load_state(&hardware.device)? {
        Some(state) => state,
        None => (
            first_learner(&settings, &hardware.device)?,
            Totals::default(),
        ),
    };
    let data = Data::open(&settings, state.0.description())?;
    Run::new(&settings, &data, hardware, folder, state).go(stop)
}

fn first_learner(settings: &Settings, device: &Device) -> Result<Learner> {
    Ok(Learner::new(
        first_weights(settings)?,
        settings.from != Some(Start::Random),
        device,
    ))
}

/// A line of the log.
#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    totals: Totals,
    learning_rate: f64,
    /// Left out of a skipped step.
    #[serde(flatten)]
    report: Option<StepReport>,
    #[serde(flatten)]
    validation: Option<Validated>,
}

#[derive(Serialize)]
struct Validated {
    map50: f64,
    ap50: BTreeMap<String, Option<f64>>,
}

struct Run<'a> {
    settings: &'a Settings,
    data: &'a Data,
    schedule: Schedule,
    hardware: Hardware,
    folder: RunFolder,
    learner: Learner,
    totals: Totals,
    progress: Progress,
}

impl<'a> Run<'a> {
    fn new(
        settings: &'a Settings,
        data: &'a Data,
        hardware: Hardware,
        folder: RunFolder,
        (learner, totals): (Learner, Totals),
    ) -> Self {
        let schedule = Schedule::new(settings.length, data.len().div_ceil(settings.batch) as u64);
        Self {
            settings,
            data,
            schedule,
            hardware,
            folder,
            learner,
            totals,
            progress: Progress::new(),
        }
    }

    fn done(&self) -> f64 {
        self.schedule.done(self.totals.step, self.totals.seconds)
    }

    fn go(mut self, stop: &AtomicBool) -> Result<Outcome> {
        self.progress.say(&format!(
            "Training on {}, with {} pictures in an epoch.",
            self.hardware.name,
            self.data.len()
        ));
        if self.data.val.is_empty() {
            self.progress.say("There are no pictures to validate on.");
        }
        // Makes the folder whole, whichever write the last process got to.
        self.checkpoint(&self.learner.weights()?.to_bytes())?;
        let cores = rayon::current_num_threads();
        let loaders = if self.hardware.device == Device::flex() {
            cores.div_ceil(4)
        } else {
            cores
        };
        let loader = Loader {
            data: self.data,
            seed: self.settings.seed,
            batch: self.settings.batch as u64,
        };
        std::thread::scope(|scope| {
            let batches = loader.stream(scope, self.totals.step, loaders)?;
            let mut skips = 0;
            while self.done() < 1.0 && !stop.load(Ordering::Relaxed) {
                let clock = Instant::now();
                let crops = batches.recv()??;
                // Inside the pool, handing each layer's work to it costs next to nothing.
                let entry = rayon::scope(|_| self.step(&crops, clock))?;
                skips = if entry.report.is_some() { 0 } else { skips + 1 };
                let last = skips == MOST_SKIPS || stop.load(Ordering::Relaxed);
                self.record(entry, last)?;
                let weights = self.folder.file(LAST);
                ensure!(
                    skips < MOST_SKIPS,
                    "the loss stays infinite or NaN; the last good weights are in {}",
                    weights.display()
                );
            }
            Ok(())
        })?;
        Ok(Outcome {
            weights: self.folder.file(LAST),
            finished: self.done() >= 1.0,
        })
    }

    fn step(&mut self, crops: &Crops, clock: Instant) -> Result<Entry> {
        let Settings {
            seed,
            ohem,
            batch,
            learning_rate,
            ..
        } = *self.settings;
        let method = Method::of(&self.learner.description().network);
        let learning_rate = learning_rate * method.rate(self.totals.step, self.done());
        let mut rng = seeded(seed, self.totals.step, batch as u64);
        let lesson = self
            .learner
            .study(&crops.planes, &crops.labels, ohem, &mut rng)?;
        let report = lesson.as_ref().map(|lesson| lesson.report);
        self.totals.step += 1;
        if let Some(lesson) = lesson {
            self.learner.learn(lesson, learning_rate);
            self.totals.pixels += crops
                .planes
                .iter()
                .map(|plane| plane.pixels.len() as u64)
                .sum::<u64>();
        } else {
            let names: Vec<_> = crops
                .images
                .iter()
                .map(|image| image.display().to_string())
                .collect();
            self.progress.say(&format!(
                "Skipping step {}, whose loss is not finite: {}",
                self.totals.step,
                names.join(", ")
            ));
        }
        let seconds = clock.elapsed().as_secs_f64();
        self.totals.train_seconds += seconds;
        self.totals.seconds += seconds;
        if let Some(report) = report {
            self.progress
                .step(&self.totals, self.done(), report.loss, batch);
        }
        Ok(Entry {
            totals: self.totals,
            learning_rate,
            report,
            validation: None,
        })
    }

    /// Logs a step, and validates and saves if it is time. Before an early stop it only saves.
    fn record(&mut self, mut entry: Entry, stopping: bool) -> Result<()> {
        let due = self.totals.step.is_multiple_of(self.settings.save_every) || self.done() >= 1.0;
        if !due && !stopping {
            return self.folder.log(&entry);
        }
        let (clock, weights) = (Instant::now(), self.learner.weights()?.to_bytes());
        if due && !self.data.val.is_empty() {
            entry.validation = Some(self.validate(&weights)?);
        }
        self.totals.seconds += clock.elapsed().as_secs_f64();
        self.folder.log(&Entry {
            totals: self.totals,
            ..entry
        })?;
        self.checkpoint(&weights)
    }

    /// Scores a weights file, and keeps it if it is the best yet.
    fn validate(&mut self, file: &[u8]) -> Result<Validated> {
        let detector = Detector::from_bytes(file, &self.hardware.device)?;
        let classes = detector.classes();
        let scores = evaluate(
            &detect_all(&detector, &self.data.val, &DetectOptions::default(), Ok)?,
            classes.len(),
        );
        let ap50: BTreeMap<_, _> = classes
            .iter()
            .cloned()
            .zip(scores.classes.iter().map(|class| class.ap50))
            .collect();
        let each = ap50
            .iter()
            .filter_map(|(name, ap)| Some(format!("{name} {:.1}", 100.0 * (*ap)?)));
        let each = each.collect::<Vec<_>>().join(", ");
        self.progress.say(&format!(
            "step {}: mAP50 {:.1} ({each})",
            self.totals.step,
            100.0 * scores.map50
        ));
        if self
            .totals
            .best_map50
            .is_none_or(|best| scores.map50 > best)
        {
            self.folder.save(BEST, file)?;
            self.totals.best_map50 = Some(scores.map50);
        }
        Ok(Validated {
            map50: scores.map50,
            ap50,
        })
    }

    fn checkpoint(&self, weights: &[u8]) -> Result<()> {
        self.folder.save_state(&self.learner, self.totals)?;
        self.folder.save(LAST, weights)
    }
}
