//! `thermoscope bench`.

use std::{
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use thermoscope_dataset::synth;
use thermoscope_model::{DEFAULT_THRESHOLD, DetectOptions, Timings, block_on};
use thermoscope_vision::{ToneMap, decode};

use crate::{
    model::{ModelArguments, threshold},
    picture,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The picture [default: a synthetic 640×512 PNG]
    picture: Option<PathBuf>,
    #[command(flatten)]
    model: ModelArguments,
    /// The lowest score to report, from 0 to 1
    #[arg(long, value_name = "T", default_value_t = DEFAULT_THRESHOLD, value_parser = threshold)]
    threshold: f32,
    /// Timed runs, after one that warms up
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

const STAGES: [&str; 6] = [
    "decode",
    "prepare",
    "stage one",
    "stage two",
    "finish",
    "in all",
];

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        let (detector, hardware) = self.model.load()?;
        let bytes = match &self.picture {
            Some(path) => picture::read(path).with_context(|| path.display().to_string())?,
            None => {
                let (frame, _) = synth::scene(0, 640, 512);
                frame.to_plane(&ToneMap::default().fit(&frame)).encode_png()
            }
        };
        let options = DetectOptions {
            threshold: self.threshold,
            ..self.model.options()
        };
        let once = |_| -> Result<[Duration; 6]> {
            let (clock, mut timings) = (Instant::now(), Timings::default());
            let frame = decode(&bytes)?;
            let decoding = clock.elapsed();
            block_on(detector.detect_timed(&frame, &options, &mut timings))?;
            Ok([
                decoding,
                timings.prepare,
                timings.stage_one,
                timings.stage_two,
                timings.finish,
                clock.elapsed(),
            ])
        };
        let mut runs = rayon::scope(|_| (0..=self.runs).map(once).collect::<Result<Vec<_>>>())?;
        let first = runs.remove(0);
        println!(
            "One picture at a time on {}, in ms:\n{:10}{:>10}{:>10}",
            hardware.name, "", "first", "median"
        );
        for (index, stage) in STAGES.iter().enumerate() {
            runs.sort_by_key(|run| run[index]);
            let [first, median] =
                [first, runs[runs.len() / 2]].map(|run| 1e3 * run[index].as_secs_f64());
            println!("{stage:10}{first:10.2}{median:10.2}");
        }
        Ok(ExitCode::SUCCESS)
    }
}
