//! `thermoscope eval`.

use std::{io::Write, path::PathBuf, process::ExitCode};

use anyhow::Result;
use serde::Serialize;
use thermoscope_dataset::{
    Classes, Dataset,
    metrics::{Evaluation, evaluate},
};
use thermoscope_trainer::detect_all;

use crate::{json, model::ModelArguments};

#[derive(clap::Args)]
pub struct Arguments {
    /// The dataset: its validation split, or everything where there is no split
    #[arg(long, value_name = "PATH")]
    data: PathBuf,
    #[command(flatten)]
    model: ModelArguments,
    /// Score another detector's COCO results file instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["size", "device"])]
    results: Option<PathBuf>,
    /// A file of `NAME = CLASS` lines that adds to the built-in aliases
    #[arg(long, value_name = "FILE")]
    aliases: Option<PathBuf>,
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
        let (detector, _) = self.model.load()?;
        let names = detector.classes();
        let classes = self
            .aliases
            .iter()
            .try_fold(Classes::new(names), |classes, file| {
                classes.with_alias_file(file)
            })?;
        let dataset = Dataset::open(&self.data, &classes)?;
        eprintln!("{}", dataset.summary);
        let frames = match &self.results {
            Some(file) => dataset.with_results(file)?,
            None => detect_all(&detector, dataset.evaluation(), self.model.size)?,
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
