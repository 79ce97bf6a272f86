//! `thermoscope robustness`.

use std::{io::Write, process::ExitCode};

use anyhow::Result;
use thermoscope_dataset::metrics::evaluate;
use thermoscope_trainer::detect_all;
use thermoscope_vision::{Frame, Resave, ToneMap, decode};

use crate::eval::Subject;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        let (detector, dataset) = self.subject.open()?;
        let mut original = None;
        writeln!(
            std::io::stdout(),
            "{:22}{:>7}{:>8}",
            "saved as",
            "mAP50",
            "change"
        )?;
        for way in [None].into_iter().chain(Resave::ALL.map(Some)) {
            let change = |frame: Frame| match way {
                Some(way) => Ok(decode(
                    &way.encode(&frame.to_plane(&ToneMap::default().fit(&frame))),
                )?),
                None => Ok(frame),
            };
            let frames = detect_all(
                &detector,
                dataset.evaluation(),
                &self.subject.model.options(),
                change,
            )?;
            let score = 100.0 * evaluate(&frames, detector.classes().len()).map50;
            let (name, difference) = (
                way.map_or("original", Resave::name),
                score - *original.get_or_insert(score),
            );
            writeln!(std::io::stdout(), "{name:22}{score:7.1}{difference:+8.1}")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
