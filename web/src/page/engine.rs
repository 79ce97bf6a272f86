//! Which worker does the work: starting one, replacing one that fails, and choosing the faster.

use std::rc::Rc;

use web_sys::File;

use super::capabilities::{Adapter, has_relaxed_simd, webgpu_adapter};
use super::download::{Program, Weights};
use super::remote::Remote;
use super::settings::{Backend, Settings};
use super::view::View;
use crate::protocol::{Overrides, Picture};

const WEBGPU_BINARY: &str = "worker-webgpu";
/// The frame on which the backends are compared.
const TRIAL_SIZE: (usize, usize) = (640, 512);
/// The frame that makes the browser optimise the kernels before the first picture comes.
const WARM_UP_SIZE: (usize, usize) = (64, 64);

/// A WebGPU worker that has passed its check, with the time that the trial took it.
pub(super) struct Challenger {
    remote: Remote,
    weights: Weights,
    milliseconds: f64,
}

pub(super) struct Engine {
    settings: Settings,
    view: Rc<View>,
    weights: Weights,
    cpu_program: Program,
    /// While there is one, it gets the pictures.
    gpu: Option<Remote>,
    cpu: Option<Remote>,
}

impl Engine {
    /// Starts the downloads, and nothing else.
    pub fn new(settings: Settings, view: Rc<View>) -> Self {
        Self {
            settings,
            view,
            weights: Weights::fetch(),
            cpu_program: Program::fetch(cpu_binary()),
            gpu: None,
            cpu: None,
        }
    }

    /// Starts the worker that gets the first picture.
    pub async fn start(&mut self) {
        if self.settings.backend == Some(Backend::WebGpu) {
            match start_gpu(self.settings, &self.weights).await {
                Ok(remote) => return self.use_gpu(remote),
                Err(reason) => self.view.show_fallback(&reason),
            }
        }
        if let Err(reason) = self.cpu().await {
            self.view.show_broken(&reason);
        }
    }

    /// Changes to a user's weights. If the CPU cannot take them, the old ones stay.
    pub async fn load(&mut self, file: &File) -> Result<(), String> {
        let weights = Weights::read(file)?;
        let remote = Remote::start(
            &self.cpu_program,
            &weights,
            self.settings.lowest_threshold(),
        )
        .await?;
        (self.weights, self.cpu, self.gpu) = (weights, Some(remote), None);
        self.view.show_backend(Backend::Cpu);
        self.start().await;
        Ok(())
    }

    /// Browsers first run WebAssembly unoptimised, and optimise what turns out to be hot.
    pub async fn warm_up(&mut self) {
        if let Some(cpu) = &mut self.cpu
            && cpu.rehearse(WARM_UP_SIZE.0, WARM_UP_SIZE.1).await.is_err()
        {
            self.cpu = None;
        }
    }

    /// Finds what is in a file. If WebGPU fails, the CPU takes over, with the same file. If the CPU
    /// worker fails, so does the file, which may be the cause; the next one gets a new worker.
    pub async fn detect(
        &mut self,
        file: &File,
        overrides: Overrides,
    ) -> Result<(Picture, Backend), String> {
        if let Some(gpu) = &mut self.gpu {
            match gpu.detect(file, overrides).await {
                Ok(outcome) => return Ok((outcome?, Backend::WebGpu)),
                Err(reason) => {
                    self.gpu = None;
                    self.view.show_fallback(&reason);
                }
            }
        }
        match self.cpu().await?.detect(file, overrides).await {
            Ok(outcome) => Ok((outcome?, Backend::Cpu)),
            Err(reason) => {
                self.cpu = None;
                Err(format!("the detector stopped ({reason})"))
            }
        }
    }

    /// Prepares a WebGPU worker, unless the address chose a backend or WebGPU is of no use here.
    /// The engine stays free for pictures meanwhile.
    pub fn find_challenger(&self) -> impl Future<Output = Option<Challenger>> + use<> {
        let (settings, weights) = (self.settings, self.weights.clone());
        let view = Rc::clone(&self.view);
        async move {
            if settings.backend.is_some() {
                return None;
            }
            let prepared = async {
                let mut remote = start_gpu(settings, &weights).await?;
                let milliseconds = trial(&mut remote).await?;
                Ok(Challenger {
                    remote,
                    weights,
                    milliseconds,
                })
            };
            let prepared: Result<_, String> = prepared.await;
            prepared
                .inspect_err(|reason| view.show_fallback(reason))
                .ok()
        }
    }

    /// Gives the CPU the same trial, and keeps the faster of the two.
    pub async fn compare(&mut self, challenger: Challenger) {
        if !challenger.weights.is(&self.weights) {
            return;
        }
        let timed = async { trial(self.cpu().await?).await }.await;
        if timed.is_ok_and(|milliseconds| milliseconds <= challenger.milliseconds) {
            self.view.show_note("The CPU is faster than WebGPU here.");
        } else {
            self.use_gpu(challenger.remote);
            self.view.show_note("WebGPU is faster than the CPU here.");
        }
    }

    fn use_gpu(&mut self, remote: Remote) {
        (self.gpu, self.cpu) = (Some(remote), None);
        self.view.show_backend(Backend::WebGpu);
    }

    /// The CPU worker, started now if there is none.
    async fn cpu(&mut self) -> Result<&mut Remote, String> {
        if let Some(remote) = self.cpu.take() {
            return Ok(self.cpu.insert(remote));
        }
        let threshold = self.settings.lowest_threshold();
        let remote = Remote::start(&self.cpu_program, &self.weights, threshold)
            .await
            .map_err(|reason| format!("the detector could not start ({reason})"))?;
        self.view.show_backend(Backend::Cpu);
        Ok(self.cpu.insert(remote))
    }
}

fn cpu_binary() -> &'static str {
    if has_relaxed_simd() {
        "worker-relaxed"
    } else {
        "worker-cpu"
    }
}

/// A software adapter will do only if the address forces WebGPU.
async fn start_gpu(settings: Settings, weights: &Weights) -> Result<Remote, String> {
    match webgpu_adapter().await {
        Adapter::Missing => Err("this browser offers no adapter".to_owned()),
        Adapter::Software if settings.backend.is_none() => {
            Err("this browser offers only a software adapter".to_owned())
        }
        Adapter::Software | Adapter::Hardware => {
            let program = Program::fetch(WEBGPU_BINARY);
            Remote::start(&program, weights, settings.lowest_threshold()).await
        }
    }
}

/// The time of a second run: the first one compiles shaders and allocates.
async fn trial(remote: &mut Remote) -> Result<f64, String> {
    let (width, height) = TRIAL_SIZE;
    remote.rehearse(width, height).await?;
    remote.rehearse(width, height).await
}
