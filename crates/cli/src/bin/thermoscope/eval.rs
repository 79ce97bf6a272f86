//! `thermoscope eval`.

use std::{io::Write, path::PathBuf, process::ExitCode};

use anyhow::Result;
use serde::Serialize;
use thermoscope_dataset::{
    Dataset,
    metrics::{Evaluation, evaluate},
};
use thermoscope_model::Detector;
use thermoscope_trainer::{class_table, detect_all, open_dataset};

use crate::{json, model::ModelArguments};

/// A detector and a dataset.
#[derive(clap::Args)]
pub struct Subject {
    /// The dataset: its validation split, or everything where there is no split
    #[arg(long, value_name = "PATH")]
    data: PathBuf,
    /// A file of `NAME = CLASS` lines that adds to the built-in aliases
    #[arg(long, value_name = "FILE")]
    aliases: Option<PathBuf>,
    /// Read FLIR's 16-bit frames in place of its 8-bit ones
    #[arg(long)]
    full_depth: bool,
    #[command(flatten)]
    pub model: ModelArguments,
}

impl Subject {
    pub fn open(&self) -> Result<(Detector, Dataset)> {
        let (detector, _) = self.model.load()?;
        let dataset = self.dataset(detector.classes())?;
        Ok((detector, dataset))
    }

    fn dataset(&self, names: &[String]) -> Result<Dataset> {
        open_dataset(
            &self.data,
            &class_table(names, self.aliases.as_deref())?,
            self.full_depth,
        )
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// Score another detector's COCO results file instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["size", "tile", "device"])]
    results: Option<PathBuf>,
    /// The classes of those results [default: those of the weights]
    #[arg(
        long,
        value_name = "NAME,…",
        value_delimiter = ',',
        requires = "results"
    )]
    classes: Option<Vec<String>>,
    /// Also print AP by VOC's all-point and 11-point rules
    #[arg(long)]
    voc: bool,
    /// Write every figure as JSON, to a file or standard output
    #[arg(long, value_name = "FILE|-")]
    json: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    scores: &'a Evaluation,
    class_names: &'a [String],
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        self.json
            .as_deref()
            .map(json::ensure_replaceable)
            .transpose()?;
        let (detector, _) = self.subject.model.load()?;
        let names = self.classes.as_deref().unwrap_or(detector.classes());
        let dataset = self.subject.dataset(names)?;
        let frames = match &self.results {
            Some(file) => dataset.with_results(file)?,
            None => detect_all(
                &detector,
                dataset.evaluation(),
                &self.subject.model.options(),
                Ok,
            )?,
        };
        let scores = evaluate(&frames, names.len());
        if let Some(path) = &self.json {
            let mut out = json::create(path)?;
            writeln!(
                out,
                "{}",
                serde_json::to_string_pretty(&Report {
                    scores: &scores,
                    class_names: names
                })?
            )?;
            out.flush()?;
        }
        if !self.json.as_deref().is_some_and(json::is_stdout) {
            let mut out = std::io::stdout();
            writeln!(out, "{}", scores.table(names))?;
            if self.voc {
                writeln!(out, "{}", scores.voc_table(names))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
