//! A run's folder. Every file but the log is replaced whole or not at all, and resuming cuts the
//! log back to the checkpoint.

use std::{
    fs::{self, File, TryLockError},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::Device;
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Deserialize, Serialize};

use crate::{Learner, Settings, files::replace, learner::Header, survey::Survey};

pub(crate) const LAST: &str = "last.safetensors";
pub(crate) const BEST: &str = "best.safetensors";
const STATE: &str = "state.safetensors";
const SETTINGS: &str = "settings.json";
pub(crate) const LOG: &str = "log.jsonl";
pub(crate) const PICTURES: &str = "pictures.json";
pub(crate) const REPORT: &str = "report.html";

/// Version 1 has no held-out pictures.
const FORMAT_VERSION: u64 = 2;
const METADATA_KEY: &str = "thermoscope_run";

/// Running totals.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    /// Batches so far, skipped ones included.
    pub step: u64,
    /// Time in steps, loading included.
    pub train_seconds: f64,
    /// The same, with validation and checkpoints.
    pub seconds: f64,
    /// The summed area of the crops trained on.
    pub pixels: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub best_map50: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u64,
    #[serde(flatten)]
    contents: T,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    learner: Header,
    totals: Totals,
    log_bytes: u64,
}

fn versioned(contents: impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(&Versioned {
        format_version: FORMAT_VERSION,
        contents,
    })?)
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    let Versioned {
        format_version,
        contents,
    } = serde_json::from_str(text)?;
    ensure!(
        (1..=FORMAT_VERSION).contains(&format_version),
        "it has format version {format_version}, and this release reads 1 to {FORMAT_VERSION}"
    );
    Ok(serde_json::from_value(contents)?)
}

/// The survey in a run's folder, if it has one.
pub(crate) fn load_survey(folder: &Path) -> Result<Option<Survey>> {
    let file = folder.join(PICTURES);
    let load = || parse(&fs::read_to_string(&file)?);
    (file.exists().then(load).transpose()).with_context(|| file.display().to_string())
}

/// A run's folder, which no other process can train in while this is held.
pub(crate) struct RunFolder {
    pub path: PathBuf,
    log: File,
}

impl RunFolder {
    /// Refuses a folder that holds any of a run's files.
    pub fn ensure_unused(path: &Path) -> Result<()> {
        let holds = |name: &&str| fs::metadata(path.join(name)).is_ok_and(|file| file.len() > 0);
        ensure!(
            ![SETTINGS, STATE, LAST, BEST, LOG].iter().any(holds),
            "{0} holds a run already; go on with `--resume {0}`, or choose another folder",
            path.display()
        );
        if let Some(name) = [PICTURES, REPORT].into_iter().find(holds) {
            bail!(
                "a run would replace {}; choose another folder",
                path.join(name).display()
            );
        }
        Ok(())
    }

    pub fn create(path: &Path, settings: &Settings) -> Result<Self> {
        fs::create_dir_all(path).with_context(|| format!("cannot make {}", path.display()))?;
        let folder = Self::lock(path)?;
        Self::ensure_unused(path)?;
        folder.save(SETTINGS, versioned(settings)?.as_bytes())?;
        Ok(folder)
    }

    pub fn open(path: &Path) -> Result<(Self, Settings)> {
        let file = path.join(SETTINGS);
        let text = fs::read_to_string(&file)
            .with_context(|| format!("{} holds no run: {SETTINGS}", path.display()))?;
        let settings = parse(&text).with_context(|| file.display().to_string())?;
        Ok((Self::lock(path)?, settings))
    }

    fn lock(path: &Path) -> Result<Self> {
        let file = path.join(LOG);
        let log = File::options()
            .create(true)
            .append(true)
            .open(&file)
            .with_context(|| file.display().to_string())?;
        // Some network file systems have no locks, which is no reason not to train.
        if let Err(TryLockError::WouldBlock) = log.try_lock() {
            bail!("another process is training in {}", path.display());
        }
        Ok(Self {
            path: path.into(),
            log,
        })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// The folder's own name.
    pub fn name(&self) -> String {
        let path = fs::canonicalize(&self.path).unwrap_or_default();
        path.file_name().unwrap_or_default().display().to_string()
    }

    /// The report, unless a checkpoint has been written since.
    pub fn current_report(&self) -> Option<PathBuf> {
        let written = |name| fs::metadata(self.file(name)).ok()?.modified().ok();
        (written(REPORT)? >= written(STATE)?).then(|| self.file(REPORT))
    }

    pub fn save_survey(&self, survey: &Survey) -> Result<()> {
        self.save(PICTURES, versioned(survey)?.as_bytes())
    }

    pub fn save(&self, name: &str, bytes: &[u8]) -> Result<()> {
        replace(&self.file(name), bytes)
    }

    pub fn log(&mut self, line: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(line)? + "\n";
        self.log
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.file(LOG).display()))
    }

    /// Saves all that resuming needs.
    pub fn save_state(&self, learner: &Learner, totals: Totals) -> Result<()> {
        self.log.sync_all()?;
        let checkpoint = Checkpoint {
            learner: learner.header().clone(),
            totals,
            log_bytes: self.log.metadata()?.len(),
        };
        let state = learner.state()?;
        let views = state.iter().map(|(name, data)| {
            Ok((
                name,
                TensorView::new(Dtype::F32, vec![data.len()], bytemuck::cast_slice(data))?,
            ))
        });
        let metadata = [(METADATA_KEY.to_owned(), versioned(checkpoint)?)].into();
        self.save(
            STATE,
            &safetensors::serialize(views.collect::<Result<Vec<_>>>()?, Some(metadata))?,
        )
    }

    /// The last checkpoint, if the run got as far as one.
    pub fn load_state(&self, device: &Device) -> Result<Option<(Learner, Totals)>> {
        let file = self.file(STATE);
        if !file.exists() {
            ensure!(
                !self.file(LAST).exists(),
                "{} is missing; `--from` can start a new run from {LAST}",
                file.display()
            );
            self.log.set_len(0)?;
            return Ok(None);
        }
        let load = || {
            let bytes = fs::read(&file)?;
            let (_, header) = SafeTensors::read_metadata(&bytes)?;
            let metadata = header
                .metadata()
                .as_ref()
                .and_then(|entries| entries.get(METADATA_KEY));
            let checkpoint: Checkpoint = parse(metadata.context("it is not a run's state")?)?;
            let tensors = SafeTensors::deserialize(&bytes)?;
            let tensor = |part: &str, name: &str| {
                Ok(bytemuck::pod_collect_to_vec(
                    tensors.tensor(&format!("{part}/{name}"))?.data(),
                ))
            };
            let learner = Learner::restore(checkpoint.learner, device, tensor)?;
            self.log
                .set_len(checkpoint.log_bytes.min(self.log.metadata()?.len()))?;
            anyhow::Ok(Some((learner, checkpoint.totals)))
        };
        load().with_context(|| format!("cannot resume from {}", file.display()))
    }
}
