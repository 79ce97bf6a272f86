//! Trains a detector.

mod network;

use std::{
    path::PathBuf,
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::Result;
use clap::Parser;
use clap_complete::Shell;
use network::NetworkArguments;
use thermoscope::ClassArguments;
use thermoscope_trainer::{DeviceChoice, Length, Request, Start, Validation};

/// The shell's status for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Trains a detector on labelled thermal pictures (VOC, COCO, YOLO, FLIR or KAIST).
#[derive(Parser)]
#[command(name = "train", version, arg_required_else_help = true)]
struct Arguments {
    /// Datasets: a folder or an index file, its share of the crops, and its range of zooms
    #[arg(long, value_name = "PATH[:WEIGHT[:LEAST-MOST]]", num_args = 1..)]
    data: Option<Vec<String>>,
    /// The folder for the weights, the report, the log and the checkpoint
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A TOML file of options, which those given here override
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Go on with the run in this folder, with the settings stored there
    #[arg(long, value_name = "DIR", exclusive = true)]
    resume: Option<PathBuf>,
    /// The dataset to validate on [default: the validation splits of --data, or else pictures held out of it]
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
    /// Stop after this many batches [default for street: 2000, or 500 of a graphics card's batches]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Stop after this long, such as 90s, 5m or 1.5h
    #[arg(long, value_parser = Length::seconds)]
    time: Option<f64>,
    /// Where to compute; auto takes the best real device [default: auto]
    #[arg(long, value_name = "auto|cpu|cuda|wgpu")]
    device: Option<DeviceChoice>,
    /// The source of all randomness [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Pictures in a step [default for street: 16, or 64 on a graphics card; else 1]
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
    /// The peak learning rate [default: 0.001, or 0.0025 for street with norms not frozen]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f64>,
    /// Keep the first weights' batch-norm statistics, which is faster [default for street from a detector's weights]
    #[arg(long)]
    freeze_norms: bool,
    /// Measure them anew on each batch
    #[arg(long, conflicts_with = "freeze_norms")]
    no_freeze_norms: bool,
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
    /// Print the script that makes a shell complete these options
    #[arg(long, value_name = "SHELL", exclusive = true)]
    completions: Option<Shell>,
    #[command(flatten)]
    network: NetworkArguments,
}

impl Arguments {
    fn request(self) -> Result<Request> {
        let switch = |on: bool, off: bool| (on || off).then_some(on);
        let request = Request {
            data: self.data,
            out: self.out,
            val: self.val,
            full_depth: self.full_depth.then_some(true),
            classes: self.classes.names(),
            aliases: self.classes.aliases,
            from: self.from,
            epochs: self.epochs,
            steps: self.steps,
            time: self.time,
            device: self.device,
            seed: self.seed,
            batch: self.batch,
            learning_rate: self.learning_rate,
            freeze_norms: switch(self.freeze_norms, self.no_freeze_norms),
            save_every: self.save_every,
            ohem: switch(self.ohem, self.no_ohem),
            ilda: switch(self.ilda, self.no_ilda),
            ..self.network.request()
        };
        match &self.settings {
            Some(file) => request.over_file(file),
            None => Ok(request),
        }
    }
}

fn run(arguments: Arguments) -> Result<ExitCode> {
    if let Some(shell) = arguments.completions {
        return thermoscope::completions::<Arguments>(shell);
    }
    static STOP: AtomicBool = AtomicBool::new(false);
    ctrlc::set_handler(|| {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED.into());
        }
        eprintln!("\nSaving; press Ctrl-C again to leave at once.");
    })?;
    let outcome = match &arguments.resume {
        Some(folder) => thermoscope_trainer::resume(folder, &STOP)?,
        None => thermoscope_trainer::train(&arguments.request()?, &STOP)?,
    };
    if let Some(report) = outcome.report {
        eprintln!("The report is in {}.", report.display());
    }
    if !outcome.finished {
        eprintln!(
            "Stopped. Go on with `train --resume {}`.",
            outcome.folder.display()
        );
        return Ok(INTERRUPTED.into());
    }
    eprintln!("Done. The weights are in {}.", outcome.weights.display());
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    thermoscope::run(|| run(Arguments::parse()))
}
