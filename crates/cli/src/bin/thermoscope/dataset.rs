//! `thermoscope dataset`.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use thermoscope_dataset::synth;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write synthetic street scenes as a YOLO dataset
    Synth {
        /// A new folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// How many scenes; a fifth of them are for validation
        #[arg(long, value_name = "N", default_value_t = 200)]
        count: usize,
        /// The source of all randomness
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
    },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let Self::Synth { out, count, seed } = self;
        synth::write(&out, count, seed)?;
        eprintln!("Wrote {count} scenes to {}.", out.display());
        Ok(ExitCode::SUCCESS)
    }
}
