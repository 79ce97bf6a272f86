//! The training loop.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use thermoscope_dataset::seeded;
use thermoscope_model::{Architecture, Detector, Device, Input, Weights};

use crate::{
    Hardware, Kept, Learner, Request, Settings, Start, StepReport,
    account::{Account, score},
    data::Data,
    folder::{BEST, LAST, REPORT, RunFolder, Totals, load_survey},
    loader::{Crops, Loader},
    method::Method,
    progress::Progress,
    request::is_card,
    schedule::Schedule,
    shelf::Shelf,
    start::{Origin, first_weights},
};

/// A run stops after this many batches in a row whose loss is not finite.
const MOST_SKIPS: u32 = 10;

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Its folder.
    pub folder: PathBuf,
    /// The last weights.
    pub weights: PathBuf,
    /// The report, if it could be written.
    pub report: Option<PathBuf>,
    /// Whether it reached its length, and was not interrupted.
    pub finished: bool,
}

/// Starts a run. Setting `stop` ends it after a checkpoint.
pub fn train(request: &Request, stop: &AtomicBool) -> Result<Outcome> {
    // The network, which the defaults depend on, is only known once the first weights are read.
    let asked = request.settings(&Architecture::default(), Origin::Untrained, false)?;
    let out = (request.out.as_ref()).context("the run needs a folder; give `--out`")?;
    RunFolder::ensure_unused(out)?;
    let hardware = asked.device.open()?;
    let (weights, origin) = first_weights(&asked)?;
    let settings = request.settings(
        &weights.description.network,
        origin,
        is_card(&hardware.device),
    )?;
    let shelf = Shelf::for_device(&hardware.device);
    let data = Data::open(&settings, &weights.description, None, shelf)?;

    let state = first_state(weights, &settings, &hardware.device);
    let folder = RunFolder::create(out, &settings)?;
    Run::new(&settings, &data, hardware, folder, state).go(stop)
}

/// Goes on from the last checkpoint of the run in `path`.
pub fn resume(path: &Path, stop: &AtomicBool) -> Result<Outcome> {
    let (folder, settings) = RunFolder::open(path)?;
    let settings = settings.resolve()?;
    let hardware = settings.device.open()?;
    let state = match folder.load_state(&hardware.device)? {
        Some(state) => state,
        None => first_state(first_weights(&settings)?.0, &settings, &hardware.device),
    };
    let shelf = Shelf::for_device(&hardware.device);
    let data = Data::open(&settings, state.0.description(), load_survey(path)?, shelf)?;

    Run::new(&settings, &data, hardware, folder, state).go(stop)
}

fn first_state(weights: Weights, settings: &Settings, device: &Device) -> (Learner, Totals) {
    let kept = Kept {
        early_layers: settings.from != Some(Start::Random),
        norms: settings.freeze_norms,
    };
    (Learner::new(weights, kept, device), Totals::default())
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
    account: Account<'a>,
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
            account: Account::new(settings, data, hardware.name.clone()),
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
            "Training on {}, with {} pictures in an epoch and {} in a step.",
            self.hardware.name,
            self.data.len(),
            self.settings.batch
        ));
        if self.data.val.is_empty() {
            self.progress.say("There are no pictures to validate on.");
        }
        // Makes the folder whole, whichever write the last process got to.
        self.folder.save_survey(&self.data.survey)?;
        let weights = self.learner.weights()?.to_bytes();
        match self.totals.step {
            0 => self.checkpoint(&weights)?,
            _ => self.folder.save(LAST, &weights)?,
        }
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
        let mut skips = 0;
        std::thread::scope(|scope| {
            let mut batches =
                loader.stream(scope, &self.learner.feeder(), self.totals.step, loaders)?;
            while self.done() < 1.0 && skips < MOST_SKIPS && !stop.load(Ordering::Relaxed) {
                let clock = Instant::now();
                let (crops, input) = batches.next().context("the loader has stopped")??;
                // Inside the pool, handing each layer's work to it costs next to nothing.
                let entry = rayon::scope(|_| self.step(&crops, input, clock))?;
                self.account.batch = Some(crops);
                skips = if entry.report.is_some() { 0 } else { skips + 1 };
                self.record(entry)?;
            }
            anyhow::Ok(())
        })?;
        let stepped = self.account.batch.is_some();
        if stepped && !self.is_due() {
            self.checkpoint(&self.learner.weights()?.to_bytes())?;
        }
        // With no step taken, the report that is there tells more than a new one could.
        let earlier = self.folder.current_report().filter(|_| !stepped);
        let (report, weights) = (earlier.or_else(|| self.report()), self.folder.file(LAST));
        ensure!(
            skips < MOST_SKIPS,
            "the loss stays infinite or NaN; the last good weights are in {}",
            weights.display()
        );
        Ok(Outcome {
            finished: self.done() >= 1.0,
            folder: self.folder.path.clone(),
            weights,
            report,
        })
    }

    fn step(&mut self, crops: &Crops<'a>, input: Input, clock: Instant) -> Result<Entry> {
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
        let lesson = self.learner.study(input, &crops.labels, ohem, &mut rng)?;
        let report = lesson.as_ref().map(|lesson| lesson.report);
        self.totals.step += 1;
        if let Some(lesson) = lesson {
            self.account
                .hardest
                .note(self.totals.step, crops, &lesson.hardest);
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

    /// Whether the step just taken ends with a validation and a checkpoint.
    fn is_due(&self) -> bool {
        self.totals.step.is_multiple_of(self.settings.save_every) || self.done() >= 1.0
    }

    /// Logs a step, and validates and saves if it is time.
    fn record(&mut self, mut entry: Entry) -> Result<()> {
        if !self.is_due() {
            return self.folder.log(&entry);
        }
        let (clock, weights) = (Instant::now(), self.learner.weights()?.to_bytes());
        if !self.data.val.is_empty() {
            entry.validation = Some(self.validate(&weights)?);
        }
        self.totals.seconds += clock.elapsed().as_secs_f64();
        self.folder.log(&Entry {
            totals: self.totals,
            ..entry
        })?;
        self.checkpoint(&weights)?;
        if self.account.is_stale() && self.done() < 1.0 {
            self.report();
        }
        Ok(())
    }

    /// Scores a weights file, and keeps it if it is the best yet.
    fn validate(&mut self, file: &[u8]) -> Result<Validated> {
        let detector = Detector::from_bytes(file, &self.hardware.device)?;
        let classes = detector.classes();
        let scored = score(&detector, &self.data.val, false)?;
        let scores = &self
            .account
            .scored
            .insert((self.totals.step, scored))
            .1
            .scores;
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

    /// Writes the report. A run is worth more than its report, so a failure is only told.
    fn report(&mut self) -> Option<PathBuf> {
        let done = self.done();
        let mut write = || {
            if self.account.scored.is_none() && !self.data.val.is_empty() {
                let detector = Detector::new(self.learner.weights()?, &self.hardware.device);
                let scored = score(&detector, &self.data.val, done < 1.0)?;
                self.account.scored = Some((self.totals.step, scored));
            }
            self.account
                .write(&self.folder, self.learner.description(), self.totals, done)
        };
        let written = write().map_err(|error| self.progress.say(&format!("No report: {error:#}")));
        written.ok().map(|()| self.folder.file(REPORT))
    }

    fn checkpoint(&self, weights: &[u8]) -> Result<()> {
        self.folder.save_state(&self.learner, self.totals)?;
        self.folder.save(LAST, weights)
    }
}
