//! Trains a detector.

use std::{
    path::PathBuf,
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
};

use clap::{Parser, ValueEnum};
use thermoscope_trainer::{DataSource, DeviceChoice, Length, Settings, Start, Validation};

/// The shell's status for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Trains a detector on labelled thermal pictures (VOC, COCO, YOLO, FLIR or KAIST).
#[derive(Parser)]
#[command(name = "train", version, arg_required_else_help = true)]
struct Arguments {
    /// Datasets: a folder or an index file, its share of the crops, and its range of zooms
    #[arg(long, value_name = "PATH[:WEIGHT[:LEAST-MOST]]", num_args = 1.., required_unless_present = "resume")]
    data: Vec<DataSource>,
    /// The folder for the weights, the log and the checkpoint
    #[arg(long, value_name = "DIR", required_unless_present = "resume")]
    out: Option<PathBuf>,
    /// Go on with the run in this folder, with the settings stored there
    #[arg(long, value_name = "DIR", exclusive = true)]
    resume: Option<PathBuf>,
    /// The dataset to validate on [default: the validation splits of --data]
    #[arg(long, value_name = "PATH|none")]
    val: Option<Validation>,
    /// The network
    #[arg(long, value_enum, default_value_t = Model::Street)]
    model: Model,
    /// The classes to detect
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', default_values_t = Settings::default().classes)]
    classes: Vec<String>,
    /// A file of `NAME = CLASS` lines that adds to the built-in aliases
    #[arg(long, value_name = "FILE")]
    aliases: Option<PathBuf>,
    /// The weights to start from; FILE is a detector's, or the backbone's from timm
    #[arg(
        long,
        value_name = "builtin|imagenet|random|FILE",
        default_value = "builtin"
    )]
    from: Start,
    /// Stop after one crop for each picture, this many times
    #[arg(long, value_name = "N")]
    epochs: Option<u64>,
    /// Stop after this many batches [default: 2000, if there is no other limit]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Stop after this long, such as 90s, 5m or 1.5h
    #[arg(long, value_parser = seconds)]
    time: Option<f64>,
    /// Where to compute; auto takes the best real device
    #[arg(long, value_name = "auto|cpu|cuda|wgpu", default_value = "auto")]
    device: DeviceChoice,
    /// The source of all randomness
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// Crops in a step
    #[arg(long, value_name = "N", default_value_t = Settings::default().batch)]
    batch: usize,
    /// The peak learning rate
    #[arg(long, value_name = "RATE", default_value_t = Settings::default().learning_rate)]
    learning_rate: f64,
    /// Steps between checkpoints, each of which is validated
    #[arg(long, value_name = "STEPS", default_value_t = Settings::default().save_every)]
    save_every: u64,
    /// Train stage two on random proposals, not the hardest
    #[arg(long)]
    no_ohem: bool,
    /// Leave out instance-level data augmentation
    #[arg(long)]
    no_ilda: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    /// The small default detector
    Street,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let units = [("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3600.0)];
    let parsed = units.iter().find_map(|(unit, scale)| {
        Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * scale)
    });
    parsed
        .filter(|seconds| *seconds > 0.0 && seconds.is_finite())
        .ok_or("expected a time with its unit, such as 90s, 5m or 1.5h")
}

impl Arguments {
    fn settings(self) -> Settings {
        let Model::Street = self.model;
        Settings {
            data: self.data,
            val: self.val.unwrap_or_default(),
            classes: self
                .classes
                .iter()
                .map(|name| name.trim().to_owned())
                .collect(),
            aliases: self.aliases,
            from: self.from,
            length: Length {
                epochs: self.epochs,
                steps: self.steps,
                seconds: self.time,
            },
            device: self.device,
            seed: self.seed,
            batch: self.batch,
            learning_rate: self.learning_rate,
            save_every: self.save_every,
            ohem: !self.no_ohem,
            ilda: !self.no_ilda,
        }
    }
}

fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    static STOP: AtomicBool = AtomicBool::new(false);
    ctrlc::set_handler(|| {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED.into());
        }
        eprintln!("\nSaving; press Ctrl-C again to leave at once.");
    })?;
    let folder = arguments
        .resume
        .clone()
        .or(arguments.out.clone())
        .expect("clap requires one of them");
    let outcome = match arguments.resume {
        Some(_) => thermoscope_trainer::resume(&folder, &STOP)?,
        None => thermoscope_trainer::train(arguments.settings(), &folder, &STOP)?,
    };
    if !outcome.finished {
        eprintln!("Stopped. Go on with `train --resume {}`.", folder.display());
        return Ok(INTERRUPTED.into());
    }
    eprintln!("Done. The weights are in {}.", outcome.weights.display());
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    thermoscope::exit(run(Arguments::parse()))
}
