//! `thermoscope export`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use thermoscope_model::{ONNX_OPENING, Weights, export_onnx};
use thermoscope_trainer::OwnFile;

use crate::model::WeightsArgument;

const ONNX: OwnFile = OwnFile {
    name: "an earlier export",
    openings: &[ONNX_OPENING],
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    onnx: PathBuf,
    #[command(flatten)]
    weights: WeightsArgument,
    /// The input's size, in multiples of 32; one number makes it square
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "640x512", value_parser = size)]
    size: [usize; 2],
}

fn size(text: &str) -> Result<[usize; 2], &'static str> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    let size = width.parse().ok().zip(height.parse().ok());
    size.map(Into::into)
        .ok_or("expected a size such as 640x512")
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        let weights = self.weights.parse(Weights::from_bytes)?;
        let (classes, [width, height]) = (weights.description.classes.join(", "), self.size);
        ONNX.write(&self.onnx, &export_onnx(weights, self.size)?)?;
        eprintln!(
            "Wrote {}, for {width}×{height} pixels. Its classes, in order: {classes}.",
            self.onnx.display()
        );
        Ok(ExitCode::SUCCESS)
    }
}
