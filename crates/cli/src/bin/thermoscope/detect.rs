//! `thermoscope detect`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, anyhow};
use thermoscope_dataset::{
    find_pictures,
    formats::report::Picture,
    output::{Detected, Export, Format, ensure_free, unique_stems, write_detections},
};
use thermoscope_model::{DEFAULT_THRESHOLD, DetectOptions, Detector};
use thermoscope_trainer::map_pictures;
use thermoscope_vision::{DecodeOptions, ReadAs, decode_with, draw, encode_png, preview};

use crate::{
    json,
    model::{ModelArguments, threshold},
    picture,
};

/// How the name of a drawing ends. No other file in the folder for drawings is replaced, and a
/// search of a folder passes such files over.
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
    /// How to understand a picture's colours
    #[arg(long, value_name = "auto|preview|grey|PALETTE", default_value = "auto")]
    read_as: ReadAs,
    /// Write the detections as JSON, to a file or standard output
    #[arg(long, value_name = "FILE|-")]
    json: Option<PathBuf>,
    /// Save each picture with its boxes in this folder, as NAME.boxes.png
    #[arg(long, value_name = "DIR")]
    draw: Option<PathBuf>,
    /// Write the detections as a new COCO file
    #[arg(long, value_name = "FILE")]
    coco: Option<PathBuf>,
    /// Write them as VOC files in a new folder
    #[arg(long, value_name = "DIR")]
    voc: Option<PathBuf>,
    /// Write them as YOLO files in a new folder
    #[arg(long, value_name = "DIR")]
    yolo: Option<PathBuf>,
    /// Write them as a new CSV file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
}

/// A picture's file, and where to draw it.
type Job = (PathBuf, Option<PathBuf>);

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        self.exports().try_for_each(|(path, _)| ensure_free(path))?;
        let (detector, _) = self.model.load()?;
        let mut status = ExitCode::SUCCESS;
        let mut complain = |error: anyhow::Error| {
            eprintln!("error: {error:#}");
            status = ExitCode::FAILURE;
        };
        let jobs = self.jobs(&mut complain)?;
        let mut json = self.json.as_deref().map(json::create).transpose()?;
        let (mut done, mut exported) = (0, Vec::new());
        for jobs in jobs.chunks(BATCH * rayon::current_num_threads()) {
            let results = map_pictures(jobs, |job| {
                self.look(&detector, job)
                    .with_context(|| job.0.display().to_string())
            });
            for (picture, detected) in results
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
                    picture::print(&picture, &mut io::stdout().lock())?;
                }
                exported.extend(self.exports().next().map(|_| detected));
                done += 1;
            }
        }
        if let Some(json) = &mut json {
            writeln!(json, "{}", if done == 0 { "[]" } else { "\n]" })?;
            json.flush()?;
        }
        self.exports().try_for_each(|(path, export)| {
            write_detections(path, export, &exported, detector.classes())
        })?;
        Ok(status)
    }

    fn exports(&self) -> impl Iterator<Item = (&Path, Export)> {
        let labels = [
            (&self.coco, Format::Coco),
            (&self.voc, Format::Voc),
            (&self.yolo, Format::Yolo),
        ];
        let all = labels
            .map(|(path, format)| (path, Export::Labels(format)))
            .into_iter()
            .chain([(&self.csv, Export::Csv)]);
        all.filter_map(|(path, export)| Some((path.as_deref()?, export)))
    }

    fn jobs(&self, complain: &mut impl FnMut(anyhow::Error)) -> Result<Vec<Job>> {
        let mut files = Vec::new();
        for path in &self.paths {
            if !path.is_dir() {
                files.push(path.clone());
                continue;
            }
            let (mut found, problems) = find_pictures(path);
            problems.into_iter().for_each(|problem| {
                complain(anyhow!("{}: {}", problem.file.display(), problem.message))
            });
            found.retain(|file| !file.to_string_lossy().ends_with(DRAWING));
            if found.is_empty() {
                complain(anyhow!(
                    "{}: there is no picture in this folder",
                    path.display()
                ));
            }
            files.extend(found);
        }
        let Some(folder) = &self.draw else {
            return Ok(files.into_iter().map(|file| (file, None)).collect());
        };
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let stems = unique_stems(&files.iter().map(PathBuf::as_path).collect::<Vec<_>>());
        let drawings: Vec<_> = stems
            .into_iter()
            .map(|stem| folder.join(stem + DRAWING))
            .collect();
        let inputs: std::collections::HashSet<_> =
            files.iter().flat_map(fs::canonicalize).collect();
        if let Some(input) = drawings
            .iter()
            .flat_map(fs::canonicalize)
            .find(|drawing| inputs.contains(drawing))
        {
            return Err(anyhow!(
                "drawing would replace the input {}; choose another folder",
                input.display()
            ));
        }
        Ok(files
            .into_iter()
            .zip(drawings.into_iter().map(Some))
            .collect())
    }

    fn look<'a>(
        &self,
        detector: &'a Detector,
        (file, drawing): &Job,
    ) -> Result<(Picture<'a>, Detected)> {
        let bytes = picture::read(file)?;
        let frame = decode_with(
            &bytes,
            &DecodeOptions {
                read_as: self.read_as,
            },
        )?;
        let options = DetectOptions {
            threshold: self.threshold,
            ..self.model.options()
        };
        let detections = detector.detect_blocking(&frame, &options)?;
        if let Some(drawing) = drawing {
            let mut picture = preview(&bytes, &frame)?;
            draw(&mut picture, &detections, detector.classes());
            fs::write(drawing, encode_png(&picture))
                .with_context(|| format!("cannot write {}", drawing.display()))?;
        }
        let picture = picture::report(
            file,
            &frame,
            detector.tiles(&frame, &options).len(),
            &detections,
            detector.classes(),
        );
        Ok((
            picture,
            Detected {
                image: file.clone(),
                width: frame.width(),
                height: frame.height(),
                detections,
            },
        ))
    }
}
