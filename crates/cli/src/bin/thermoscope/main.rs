//! Detects, evaluates and looks after datasets.

mod bench;
mod check_device;
mod dataset;
mod detect;
mod eval;
mod export;
mod json;
mod model;
mod picture;
mod robustness;

use std::process::ExitCode;

use clap::Parser;

/// Finds cars, people and bicycles in thermal pictures.
#[derive(Parser)]
#[command(name = "thermoscope", version)]
enum Command {
    /// Find objects in pictures
    Detect(detect::Arguments),
    /// Score a detector on a labelled dataset
    Eval(eval::Arguments),
    /// Score it again on the pictures saved as 16-bit, float, black-hot, false colour, noisy, blurred and coarse
    Robustness(robustness::Arguments),
    /// Check, convert, augment or make a dataset
    #[command(subcommand)]
    Dataset(dataset::Command),
    /// Time each stage of detection on this device
    Bench(bench::Arguments),
    /// Compare a GPU’s outputs and gradients with the CPU’s
    CheckDevice(check_device::Arguments),
    /// Write stage one of street as an ONNX file
    Export(export::Arguments),
    /// Print the script that makes a shell complete these commands
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    thermoscope::run(|| match Command::parse() {
        Command::Detect(arguments) => arguments.run(),
        Command::Eval(arguments) => arguments.run(),
        Command::Robustness(arguments) => arguments.run(),
        Command::Dataset(command) => command.run(),
        Command::Bench(arguments) => arguments.run(),
        Command::CheckDevice(arguments) => arguments.run(),
        Command::Export(arguments) => arguments.run(),
        Command::Completions { shell } => thermoscope::completions::<Command>(shell),
    })
}
