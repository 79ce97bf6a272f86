//! Which worker does the work: starting one, replacing one that fails, and choosing the faster.

use web_sys::File;

use super::capabilities::{Adapter, webgpu_adapter};
use super::dom::set_text;
use super::download::{Program, WEBGPU_BINARY, Weights};
use super::remote::Remote;
use super::settings::Backend;
use super::{App, controls, filter, status};
use crate::protocol::{DetectorRequest, OrRefused, Seen, Source};

/// The frame on which the backends are compared.
const TRIAL_SIZE: (usize, usize) = (640, 512);
/// The frame that makes the browser optimise the kernels before the first picture comes.
const WARM_UP_SIZE: (usize, usize) = (64, 64);

/// What became of a picture, and where.
pub(super) type Outcome = Result<(Seen, Backend), String>;

/// A worker with weights in it.
pub(super) struct Detector {
    remote: Remote,
    classes: Vec<String>,
    pub weights: Weights,
}

impl Detector {
    pub async fn start(program: &Program, weights: Weights) -> Result<Self, String> {
        let mut remote = Remote::start(program).await?;
        let load = DetectorRequest::Load(weights.bytes().await?);
        Ok(Self {
            classes: remote.call(&load).await?,
            remote,
            weights,
        })
    }

    /// Looks at a picture as the controls say now. The outer error is the worker's.
    pub async fn detect(&mut self, source: Source) -> Result<OrRefused<Seen>, String> {
        let request = DetectorRequest::Detect(source, controls::overrides(), controls::shades());
        self.remote.call(&request).await
    }

    /// The milliseconds that a made-up frame of this size takes.
    async fn rehearse(&mut self, (width, height): (usize, usize)) -> Result<f64, String> {
        let request = DetectorRequest::Rehearse { width, height };
        self.remote.call(&request).await
    }

    /// The time of a second run: the first one compiles shaders and allocates.
    async fn trial(&mut self) -> Result<f64, String> {
        self.rehearse(TRIAL_SIZE).await?;
        self.rehearse(TRIAL_SIZE).await
    }
}

/// Gives a picture to the CPU worker in `slot`. If the worker fails, so does the picture, which may
/// be the cause, and the slot is left empty.
pub(super) async fn detect_on_cpu(slot: &mut Option<Detector>, source: Source) -> Outcome {
    let mut detector = slot.take().ok_or("the detector stopped")?;
    let seen = detector.detect(source).await;
    let seen = seen.map_err(|reason| format!("the detector stopped ({reason})"))?;
    *slot = Some(detector);
    Ok((seen?, Backend::Cpu))
}

/// A WebGPU worker that has passed its check, with the time that the trial took it.
pub(super) struct Challenger {
    detector: Detector,
    milliseconds: f64,
}

/// The worker that is always there.
pub(super) struct Engine {
    app: App,
    /// While there is one, it gets the pictures.
    gpu: Option<Detector>,
    cpu: Option<Detector>,
}

impl Engine {
    pub fn new(app: App) -> Self {
        Self {
            app,
            gpu: None,
            cpu: None,
        }
    }

    /// Starts the worker that gets the first picture.
    pub async fn start(&mut self) {
        if self.app.settings.backend == Some(Backend::WebGpu) {
            match start_gpu(self.app).await {
                Ok(detector) => return self.adopt(detector, Backend::WebGpu),
                Err(reason) => status::show_fallback(&reason),
            }
        }
        if let Err(reason) = self.ensure_cpu().await {
            status::show_broken(&reason);
        }
    }

    /// Changes to a user's weights, on the CPU. If it cannot take them, the old ones stay.
    pub async fn load(&mut self, file: &File) -> Result<(), String> {
        let downloads = &self.app.downloads;
        let detector = Detector::start(&downloads.cpu, Weights::read(file)?).await?;
        downloads.weights.replace(detector.weights.clone());
        self.adopt(detector, Backend::Cpu);
        Ok(())
    }

    /// Browsers first run WebAssembly unoptimised, and optimise what turns out to be hot.
    pub async fn warm_up(&mut self) {
        if let Some(cpu) = &mut self.cpu
            && cpu.rehearse(WARM_UP_SIZE).await.is_err()
        {
            self.cpu = None;
        }
    }

    /// Finds what is in a picture. If WebGPU fails, the CPU takes over, with the same picture.
    pub async fn detect(&mut self, source: Source) -> Outcome {
        if let Some(gpu) = &mut self.gpu {
            match gpu.detect(source.clone()).await {
                Ok(seen) => return Ok((seen?, Backend::WebGpu)),
                Err(reason) => {
                    self.gpu = None;
                    status::show_fallback(&reason);
                }
            }
        }
        self.ensure_cpu().await?;
        detect_on_cpu(&mut self.cpu, source).await
    }

    /// Gives the CPU the same trial, and keeps the faster of the two.
    pub async fn compare(&mut self, challenger: Challenger) {
        if !(challenger.detector.weights).is(&self.app.downloads.weights()) {
            return;
        }
        let timed = async { self.ensure_cpu().await?.trial().await }.await;
        if timed.is_ok_and(|milliseconds| milliseconds <= challenger.milliseconds) {
            set_text("note", "The CPU is faster than WebGPU here.");
        } else {
            self.adopt(challenger.detector, Backend::WebGpu);
            set_text("note", "WebGPU is faster than the CPU here.");
        }
    }

    fn adopt(&mut self, detector: Detector, backend: Backend) {
        filter::set_classes(self.app, &detector.classes);
        (self.cpu, self.gpu) = match backend {
            Backend::Cpu => (Some(detector), None),
            Backend::WebGpu => (None, Some(detector)),
        };
        status::show_backend(self.app, backend);
    }

    async fn ensure_cpu(&mut self) -> Result<&mut Detector, String> {
        if self.cpu.is_none() {
            let downloads = &self.app.downloads;
            let detector = Detector::start(&downloads.cpu, downloads.weights())
                .await
                .map_err(|reason| format!("the detector could not start ({reason})"))?;
            self.adopt(detector, Backend::Cpu);
        }
        Ok(self.cpu.as_mut().expect("it has just started"))
    }
}

/// Prepares a WebGPU worker, unless the address chose a backend or WebGPU is of no use here.
pub(super) async fn find_challenger(app: App) -> Option<Challenger> {
    if app.settings.backend.is_some() {
        return None;
    }
    let prepared = async {
        let mut detector = start_gpu(app).await?;
        Ok(Challenger {
            milliseconds: detector.trial().await?,
            detector,
        })
    };
    let prepared: Result<_, String> = prepared.await;
    prepared
        .inspect_err(|reason| status::show_fallback(reason))
        .ok()
}

/// A software adapter will do only if the address forces WebGPU.
async fn start_gpu(app: App) -> Result<Detector, String> {
    match webgpu_adapter().await {
        Adapter::Missing => Err("this browser offers no adapter".to_owned()),
        Adapter::Software if app.settings.backend.is_none() => {
            Err("this browser offers only a software adapter".to_owned())
        }
        Adapter::Software | Adapter::Hardware => {
            Detector::start(&Program::fetch(WEBGPU_BINARY), app.downloads.weights()).await
        }
    }
}
