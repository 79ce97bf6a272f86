//! `thermoscope eval`.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use serde::Serialize;
use thermoscope_dataset::{Dataset, metrics::Evaluation};
use thermoscope_model::{Description, Detector};
use thermoscope_trainer::{
    Heading, REPORT, Scored, caution, class_table, detect_all, held_out, open_dataset,
};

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
    #[arg(long, value_name = "FILE", conflicts_with_all = ["size", "tile", "device", "stage_one", "held_out"])]
    results: Option<PathBuf>,
    /// The classes of those results [default: those of the weights]
    #[arg(
        long,
        value_name = "NAME,…",
        value_delimiter = ',',
        requires = "results"
    )]
    classes: Option<Vec<String>>,
    /// Score only the pictures that the run of --weights held out
    #[arg(long, requires = "weights")]
    held_out: bool,
    /// Also print AP by VOC's all-point and 11-point rules
    #[arg(long)]
    voc: bool,
    /// Write every figure as JSON, to a file or standard output
    #[arg(long, value_name = "FILE|-")]
    json: Option<PathBuf>,
    /// Write an HTML report: curves, thresholds, confusion and the worst mistakes
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

#[derive(Serialize)]
struct Figures<'a> {
    #[serde(flatten)]
    scores: &'a Evaluation,
    class_names: &'a [String],
}

/// The classes, their scores, and why those may mislead.
type Outcome = (Vec<String>, Scored, Option<String>);

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        self.json
            .iter()
            .try_for_each(|path| json::ensure_replaceable(path))?;
        self.report
            .iter()
            .try_for_each(|path| REPORT.ensure_replaceable(path))?;
        let (names, scored, caution) = match &self.results {
            Some(file) => self.score_results(file)?,
            None => self.score_detector()?,
        };
        caution.iter().for_each(|caution| eprintln!("{caution}"));
        self.print(&scored.scores, &names)?;
        if let Some(file) = &self.report {
            scored.write_report(file, &self.heading(&scored.scores, caution), &names)?;
            eprintln!("The report is in {}.", file.display());
        }
        Ok(ExitCode::SUCCESS)
    }

    fn score_results(&self, file: &Path) -> Result<Outcome> {
        let names = match &self.classes {
            Some(names) => names.clone(),
            None => {
                self.subject
                    .model
                    .weights
                    .parse(Description::from_bytes)?
                    .classes
            }
        };
        let dataset = self.subject.dataset(&names)?;
        let frames = dataset.with_results(file)?;
        let scored = Scored::new(dataset.evaluation().to_vec(), frames, names.len());
        Ok((names, scored, None))
    }

    fn score_detector(&self) -> Result<Outcome> {
        let (model, (detector, dataset)) = (&self.subject.model, self.subject.open()?);
        let (samples, caution) = match &model.weights.path {
            Some(weights) if self.held_out => (held_out(&dataset, weights)?, None),
            weights => (
                dataset.evaluation().to_vec(),
                weights
                    .as_ref()
                    .and_then(|weights| caution(&dataset, weights)),
            ),
        };
        let frames = detect_all(&detector, &samples, &model.options(), Ok)?;
        let names = detector.classes();
        Ok((
            names.to_vec(),
            Scored::new(samples, frames, names.len()),
            caution,
        ))
    }

    fn print(&self, scores: &Evaluation, class_names: &[String]) -> Result<()> {
        if let Some(path) = &self.json {
            let mut out = json::create(path)?;
            let figures = Figures {
                scores,
                class_names,
            };
            writeln!(out, "{}", serde_json::to_string_pretty(&figures)?)?;
            out.flush()?;
        }
        if !self.json.as_deref().is_some_and(json::is_stdout) {
            let mut out = std::io::stdout();
            writeln!(out, "{}", scores.table(class_names))?;
            if self.voc {
                writeln!(out, "{}", scores.voc_table(class_names))?;
            }
        }
        Ok(())
    }

    fn heading(&self, scores: &Evaluation, caution: Option<String>) -> Heading {
        let detector = self
            .results
            .as_ref()
            .or(self.subject.model.weights.path.as_ref());
        Heading {
            title: format!("Evaluation on {}", self.subject.data.display()),
            facts: vec![
                ("mAP50", format!("{:.1}", 100.0 * scores.map50)),
                ("Pictures", scores.frames.to_string()),
                (
                    "Detector",
                    detector.map_or("the built-in weights".into(), |path| {
                        path.display().to_string()
                    }),
                ),
            ],
            caution,
        }
    }
}
