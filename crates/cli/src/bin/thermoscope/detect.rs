//! `thermoscope detect`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Serialize;
use thermoscope_dataset::output::unique_stems;
use thermoscope_model::{DEFAULT_THRESHOLD, DetectOptions, Detector};
use thermoscope_vision::{
    Input, MAX_FILE_BYTES, Rect, Temperature, decode, draw, encode_png, preview,
};
use walkdir::WalkDir;

use crate::{json, model::ModelArguments};

/// How the name of a drawing ends. No other file in the folder for drawings is replaced.
const DRAWING: &str = ".boxes.png";

/// Pictures for each thread between two writes of results.
const BATCH: usize = 32;

#[derive(clap::Args)]
pub struct Arguments {
    /// Pictures, or folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelArguments,
    /// The lowest score to report, from 0 to 1
    #[arg(long, value_name = "T", default_value_t = DEFAULT_THRESHOLD, value_parser = threshold)]
    threshold: f32,
    /// Write the detections as JSON, to a file or standard output
    #[arg(long, value_name = "FILE|-")]
    json: Option<PathBuf>,
    /// Save each picture with its boxes in this folder, as NAME.boxes.png
    #[arg(long, value_name = "DIR")]
    draw: Option<PathBuf>,
}

pub fn threshold(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|score| (0.0..=1.0).contains(score))
        .ok_or("expected a number from 0 to 1")
}

#[derive(Serialize)]
struct Picture<'a> {
    image: String,
    width: usize,
    height: usize,
    input: Input,
    detections: Vec<Found<'a>>,
}

#[derive(Serialize)]
struct Found<'a> {
    class: &'a str,
    score: f32,
    r#box: Rect,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<Temperature>,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        let (detector, _) = self.model.load()?;
        let mut failed = false;
        let mut complain = |error: anyhow::Error| {
            eprintln!("error: {error:#}");
            failed = true;
        };
        let files: Vec<PathBuf> = self
            .paths
            .iter()
            .flat_map(|path| pictures(path).map_err(&mut complain))
            .flatten()
            .collect();
        let drawings: Vec<PathBuf> = match &self.draw {
            Some(folder) => {
                fs::create_dir_all(folder)
                    .with_context(|| format!("cannot make {}", folder.display()))?;
                let stems = unique_stems(&files.iter().map(PathBuf::as_path).collect::<Vec<_>>());
                stems
                    .into_iter()
                    .map(|stem| folder.join(stem + DRAWING))
                    .collect()
            }
            None => Vec::new(),
        };
        let mut json = self.json.as_deref().map(json::create).transpose()?;
        let mut done = 0;
        let batch = BATCH * rayon::current_num_threads();
        for first in (0..files.len()).step_by(batch) {
            let indices = (first..files.len().min(first + batch))
                .into_par_iter()
                .with_max_len(1);
            let look = |index: usize| {
                self.look(&detector, &files[index], drawings.get(index))
                    .with_context(|| files[index].display().to_string())
            };
            for picture in indices
                .map(look)
                .collect::<Vec<_>>()
                .into_iter()
                .flat_map(|result| result.map_err(&mut complain))
            {
                if let Some(json) = &mut json {
                    write!(
                        json,
                        "{}\n{}",
                        if done == 0 { '[' } else { ',' },
                        serde_json::to_string(&picture)?
                    )?;
                }
                if !self.json.as_deref().is_some_and(json::is_stdout) {
                    picture.print(&mut io::stdout().lock())?;
                }
                done += 1;
            }
        }
        if let Some(json) = &mut json {
            writeln!(json, "{}", if done == 0 { "[]" } else { "\n]" })?;
            json.flush()?;
        }
        Ok(if failed {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }

    fn look<'a>(
        &self,
        detector: &'a Detector,
        file: &Path,
        drawing: Option<&PathBuf>,
    ) -> Result<Picture<'a>> {
        ensure!(
            fs::metadata(file)?.len() <= MAX_FILE_BYTES as u64,
            "the file is too large"
        );
        let bytes = fs::read(file)?;
        let frame = decode(&bytes)?;
        let found = detector.detect_blocking(
            &frame,
            &DetectOptions {
                threshold: self.threshold,
                size: self.model.size,
            },
        )?;
        if let Some(drawing) = drawing {
            let mut picture = preview(&bytes, &frame)?;
            draw(&mut picture, &found, detector.classes());
            fs::write(drawing, encode_png(&picture))
                .with_context(|| format!("cannot write {}", drawing.display()))?;
        }
        let detections = found.iter().map(|found| Found {
            class: &detector.classes()[found.class],
            score: found.score,
            r#box: found.rect,
            temperature: frame.temperature(&found.rect),
        });
        Ok(Picture {
            image: file.display().to_string(),
            width: frame.width(),
            height: frame.height(),
            input: frame.input().clone(),
            detections: detections.collect(),
        })
    }
}

impl Picture<'_> {
    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "{}: {} found. {}",
            self.image,
            self.detections.len(),
            self.input
        )?;
        for Found {
            class,
            score,
            r#box: Rect { x0, y0, x1, y1 },
            temperature,
        } in &self.detections
        {
            let heat = temperature
                .map(|heat| format!("  mean {:.1} °C, highest {:.1} °C", heat.mean, heat.max));
            writeln!(
                out,
                "  {class:8} {score:.2}  {x0:.0},{y0:.0},{x1:.0},{y1:.0}{}",
                heat.unwrap_or_default()
            )?;
        }
        Ok(())
    }
}

/// A file itself, or the pictures under a folder.
fn pictures(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() && !entry.file_name().to_string_lossy().ends_with(DRAWING) {
            files.push(entry.into_path());
        }
    }
    ensure!(
        !files.is_empty(),
        "{}: there is no picture in this folder",
        path.display()
    );
    Ok(files)
}
