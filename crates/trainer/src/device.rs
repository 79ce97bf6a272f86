//! Finding the device that the user asks for, without letting a missing one panic later.

use std::str::FromStr;

use anyhow::{Context, Result};
use burn::tensor::Device;
use serde::{Deserialize, Serialize};

/// Where to compute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// CUDA, else a real GPU through wgpu, else the CPU.
    #[default]
    Auto,
    /// The processor.
    Cpu,
    /// The first NVIDIA card.
    Cuda,
    /// The best Vulkan, Metal or DirectX adapter, even one in software.
    Wgpu,
}

impl FromStr for DeviceChoice {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(name.to_lowercase().into())
            .map_err(|_| "expected auto, cpu, cuda or wgpu")
    }
}

/// A device that is known to exist.
#[derive(Clone, Debug)]
pub struct Hardware {
    /// burn's handle.
    pub device: Device,
    /// What to call it.
    pub name: String,
}

impl DeviceChoice {
    /// The device, or why there is none.
    pub fn open(self) -> Result<Hardware> {
        thermoscope_model::share_one_queue();
        match self {
            Self::Cpu => Ok(cpu()),
            Self::Cuda => cuda(),
            Self::Wgpu => Ok(wgpu()?.0),
            Self::Auto => {
                let real_gpu = || {
                    wgpu()
                        .ok()
                        .filter(|(_, real)| *real)
                        .map(|(hardware, _)| hardware)
                };
                Ok(cuda().ok().or_else(real_gpu).unwrap_or_else(cpu))
            }
        }
    }
}

fn cpu() -> Hardware {
    Hardware {
        device: Device::flex(),
        name: format!("cpu ({} threads)", rayon::current_num_threads()),
    }
}

#[cfg(feature = "cuda")]
fn cuda() -> Result<Hardware> {
    keep_compiled_kernels();
    let device = Device::enumerate(burn::tensor::DeviceType::Cuda)
        .into_vec()
        .into_iter()
        .next();
    let device = device.context("no CUDA device: the NVIDIA driver is missing or sees no card")?;
    let card = device.identity().map_or_default(|identity| identity.name);
    Ok(Hardware {
        device,
        name: format!("cuda ({card})"),
    })
}

/// Otherwise every process would start by compiling all of them again.
#[cfg(feature = "cuda")]
fn keep_compiled_kernels() {
    use cubecl::config::{CubeClRuntimeConfig, RuntimeConfig, cache::CacheConfig};

    let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
    config.compilation.cache = true;
    config.environment.path = CacheConfig::Global;
    CubeClRuntimeConfig::try_set(config);
}

#[cfg(not(feature = "cuda"))]
fn cuda() -> Result<Hardware> {
    anyhow::bail!("no CUDA device: this build has no CUDA; build with `--features cuda`")
}

/// The adapter, and whether it is hardware. burn sets a runtime up once in a process.
fn wgpu() -> Result<(Hardware, bool)> {
    static OPENED: std::sync::OnceLock<Result<(Hardware, bool), String>> =
        std::sync::OnceLock::new();
    let opened = OPENED.get_or_init(|| {
        let (device, setup) = Device::wgpu_options()
            .init_with_setup()
            .map_err(|error| error.to_string())?;
        let adapter = setup.adapter.get_info();
        let real = adapter.device_type != wgpu::DeviceType::Cpu;
        let name = format!(
            "wgpu ({}{})",
            adapter.name,
            if real { "" } else { ", in software" }
        );
        Ok((Hardware { device, name }, real))
    });
    opened
        .clone()
        .map_err(|cause| anyhow::anyhow!(cause.replace('\n', " ")))
        .context("no wgpu device")
}
