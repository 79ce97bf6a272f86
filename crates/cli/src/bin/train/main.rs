//! Trains a detector.

mod network;

use std::{
    path::PathBuf,
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::Result;
use clap::Parser;
use network::{Model, NetworkArguments};
use thermoscope::ClassArguments;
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
    /// Read FLIR's 16-bit frames in place of its 8-bit ones
    #[arg(long)]
    full_depth: bool,
    #[command(flatten)]
    classes: ClassArguments,
    /// The first weights; FILE is a detector's, or timm's backbone [default: builtin for street, else imagenet]
    #[arg(long, value_name = "builtin|imagenet|random|FILE")]
    from: Option<Start>,
    /// Stop after this many passes over the pictures [default for a paper's network: 8]
    #[arg(long, value_name = "N")]
    epochs: Option<u64>,
    /// Stop after this many batches [default for street: 2000]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Stop after this long, such as 90s, 5m or 1.5h
    #[arg(long, value_parser = seconds)]
    time: Option<f64>,
    /// Where to compute; auto takes the best real device
    #[arg(long, value_name = "auto|cpu|cuda|wgpu", default_value = "auto")]
    device: DeviceChoice,
    /// The source of all randomness
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Pictures in a step [default: 16 for street, else 1]
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
    /// The peak learning rate [default: 0.0025 for street, else 0.001]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f64>,
    /// Steps between checkpoints, each of which is validated [default: 250 for street, else 5000]
    #[arg(long, value_name = "STEPS")]
    save_every: Option<u64>,
    /// Train stage two on random proposals, not the hardest
    #[arg(long)]
    no_ohem: bool,
    /// Leave out instance-level data augmentation
    #[arg(long)]
    no_ilda: bool,
    /// Use it for faster-rcnn or pedestrian too
    #[arg(long, conflicts_with = "no_ilda")]
    ilda: bool,
    /// Use OHEM for faster-rcnn too
    #[arg(long, conflicts_with = "no_ohem")]
    ohem: bool,
    #[command(flatten)]
    network: NetworkArguments,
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
    fn settings(self) -> Result<Settings> {
        let mut model = self.network.architecture()?;
        if let (None, Some(Start::File(file))) = (&model, &self.from) {
            model = thermoscope_trainer::network_of(file);
        }
        let usual = Settings::usual(&model.clone().unwrap_or_default());
        let length = Length {
            epochs: self.epochs,
            steps: self.steps,
            seconds: self.time,
        };
        let baseline = self.network.model == Some(Model::FasterRcnn);
        Ok(Settings {
            data: self.data,
            val: self.val.unwrap_or_default(),
            full_depth: self.full_depth,
            model,
            classes: self.classes.names(),
            aliases: self.classes.aliases,
            from: self.from,
            length: if length == Length::default() {
                usual.length
            } else {
                length
            },
            device: self.device,
            seed: self.seed,
            batch: self.batch.unwrap_or(usual.batch),
            learning_rate: self.learning_rate.unwrap_or(usual.learning_rate),
            save_every: self.save_every.unwrap_or(usual.save_every),
            ohem: self.ohem || (usual.ohem && !baseline && !self.no_ohem),
            ilda: self.ilda || (usual.ilda && !baseline && !self.no_ilda),
        })
    }
}

fn run(arguments: Arguments) -> Result<ExitCode> {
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
        None => thermoscope_trainer::train(arguments.settings()?, &folder, &STOP)?,
    };
    if !outcome.finished {
        eprintln!("Stopped. Go on with `train --resume {}`.", folder.display());
        return Ok(INTERRUPTED.into());
    }
    eprintln!("Done. The weights are in {}.", outcome.weights.display());
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    thermoscope::run(|| run(Arguments::parse()))
}
