//! `thermoscope robustness`.

use std::{io::Write, process::ExitCode};

use anyhow::Result;
use thermoscope_dataset::{augment::Flaw, metrics::evaluate};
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
        let ways = [None].into_iter().chain(Resave::ALL.map(Some));
        let flawed = Flaw::ALL.map(|flaw| (Some(Resave::Grey), Some(flaw)));
        for (way, flaw) in ways.map(|way| (way, None)).chain(flawed) {
            let change = |frame: Frame| {
                let Some(way) = way else { return Ok(frame) };
                let plane = frame.to_plane(&ToneMap::default().fit(&frame));
                let plane = flaw
                    .into_iter()
                    .fold(plane, |plane, flaw| flaw.apply(plane));
                Ok(decode(&way.encode(&plane))?)
            };
            let frames = detect_all(
                &detector,
                dataset.evaluation(),
                &self.subject.model.options(),
                change,
            )?;
            let score = 100.0 * evaluate(&frames, detector.classes().len()).map50;
            let (name, difference) = (
                flaw.map_or(way.map_or("original", Resave::name).into(), Flaw::name),
                score - *original.get_or_insert(score),
            );
            writeln!(std::io::stdout(), "{name:22}{score:7.1}{difference:+8.1}")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
