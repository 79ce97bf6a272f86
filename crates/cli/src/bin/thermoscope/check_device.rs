//! `thermoscope check-device`.

use std::process::ExitCode;

use anyhow::Result;
use thermoscope_trainer::{DeviceChoice, compare_with_cpu, specimens};

#[derive(clap::Args)]
pub struct Arguments {
    /// auto, cuda or wgpu
    #[arg(long, value_name = "D", default_value = "auto")]
    device: DeviceChoice,
    /// Divide the widths of the papers' networks by 1, 2, 4, 8 or 16
    #[arg(long, value_name = "N", default_value_t = 8)]
    narrow: usize,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode> {
        let hardware = self.device.open()?;
        println!("Relative differences of {} from the CPU:", hardware.name);
        let mut status = ExitCode::SUCCESS;
        for (name, weights) in specimens(self.narrow) {
            let agreement = compare_with_cpu(&weights?, &hardware.device)?;
            let (loss, gradient) = (agreement.loss, agreement.gradient);
            let verdict = if agreement.is_close() {
                "agrees"
            } else {
                status = ExitCode::FAILURE;
                "DIFFERS"
            };
            println!("{name:12} loss {loss:.0e}, gradients {gradient:.0e}: {verdict}");
        }
        Ok(status)
    }
}
