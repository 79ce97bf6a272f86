//! The options that choose a detector.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use thermoscope_model::{BUILTIN_WEIGHTS, DetectOptions, Detector, SIZES, Tiling, WeightsError};
use thermoscope_trainer::{DeviceChoice, Hardware, read_weights};

#[derive(clap::Args)]
pub struct WeightsArgument {
    /// A weights file or a run's folder [default: the built-in weights]
    #[arg(id = "weights", long, value_name = "FILE")]
    pub path: Option<PathBuf>,
}

impl WeightsArgument {
    pub fn parse<T>(&self, parser: impl FnOnce(&[u8]) -> Result<T, WeightsError>) -> Result<T> {
        match &self.path {
            None => Ok(parser(BUILTIN_WEIGHTS)?),
            Some(path) => parser(&read_weights(path)?).with_context(|| path.display().to_string()),
        }
    }
}

#[derive(clap::Args)]
pub struct ModelArguments {
    #[command(flatten)]
    pub weights: WeightsArgument,
    /// The length that a picture's long side is resized to [default: the weights' own; 640 for street]
    #[arg(long, value_name = "PIXELS", value_parser = RangedU64ValueParser::<usize>::new().range(*SIZES.start() as u64..=*SIZES.end() as u64))]
    size: Option<usize>,
    /// Also search tiles of this side; auto does so for mosaics over four times --size
    #[arg(long, value_name = "auto|off|PIXELS", default_value = "auto")]
    tile: Tiling,
    /// Run only what `export` writes: stage one of street, with no small view
    #[arg(long)]
    stage_one: bool,
    /// Where to compute
    #[arg(long, value_name = "auto|cpu|cuda|wgpu", default_value = "cpu")]
    device: DeviceChoice,
}

pub fn threshold(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|score| (0.0..=1.0).contains(score))
        .ok_or("expected a number from 0 to 1")
}

impl ModelArguments {
    pub fn options(&self) -> DetectOptions {
        DetectOptions {
            size: self.size,
            tiling: self.tile,
            ..DetectOptions::default()
        }
    }

    pub fn load(&self) -> Result<(Detector, Hardware)> {
        let hardware = self.device.open()?;
        if self.device != DeviceChoice::Cpu {
            eprintln!("Running on {}.", hardware.name);
        }
        let mut detector =
            (self.weights).parse(|bytes| Detector::from_bytes(bytes, &hardware.device))?;
        if self.stage_one {
            detector = detector.stage_one_alone()?;
        }
        Ok((detector, hardware))
    }
}
