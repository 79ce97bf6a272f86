//! The options that choose a detector.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use thermoscope_model::{BUILTIN_WEIGHTS, Detector, SIZES};
use thermoscope_trainer::{DeviceChoice, Hardware, read_weights};

#[derive(clap::Args)]
pub struct ModelArguments {
    /// A weights file or a run's folder [default: the built-in weights]
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,
    /// The length that a picture's long side is resized to [default: the weights' own, 640]
    #[arg(long, value_name = "PIXELS", value_parser = RangedU64ValueParser::<usize>::new().range(*SIZES.start() as u64..=*SIZES.end() as u64))]
    pub size: Option<usize>,
    /// Where to compute
    #[arg(long, value_name = "auto|cpu|cuda|wgpu", default_value = "cpu")]
    device: DeviceChoice,
}

impl ModelArguments {
    pub fn load(&self) -> Result<(Detector, Hardware)> {
        let hardware = self.device.open()?;
        if self.device != DeviceChoice::Cpu {
            eprintln!("Running on {}.", hardware.name);
        }
        let detector = match &self.weights {
            None => Detector::from_bytes(BUILTIN_WEIGHTS, &hardware.device)?,
            Some(path) => Detector::from_bytes(&read_weights(path)?, &hardware.device)
                .with_context(|| path.display().to_string())?,
        };
        Ok((detector, hardware))
    }
}
