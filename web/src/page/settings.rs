//! What the page's address asks for.

use thermoscope_model::DEFAULT_THRESHOLD;
use web_sys::UrlSearchParams;

use super::dom::window;

/// Where the slider ends, unless the address asks for less.
const SLIDER_MINIMUM: f32 = 0.05;

/// Where the network runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Backend {
    Cpu,
    WebGpu,
}

impl Backend {
    /// Its name in `?backend=` and `data-backend`.
    pub fn id(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::WebGpu => "webgpu",
        }
    }

    /// Its name in a sentence.
    pub fn label(self) -> &'static str {
        match self {
            Self::Cpu => "the CPU",
            Self::WebGpu => "WebGPU",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// `None` leaves the choice to the page.
    pub backend: Option<Backend>,
    /// Where the slider starts.
    pub threshold: f32,
}

impl Settings {
    /// A value that makes no sense counts as absent.
    pub fn from_address() -> Self {
        let query = window().location().search().unwrap_or_default();
        let query = UrlSearchParams::new_with_str(&query).expect("any string is a query");
        let backend = query.get("backend");
        Self {
            backend: [Backend::Cpu, Backend::WebGpu]
                .into_iter()
                .find(|known| backend.as_deref() == Some(known.id())),
            threshold: query
                .get("threshold")
                .and_then(|text| text.parse().ok())
                .filter(|threshold| (0.0..=1.0).contains(threshold))
                .unwrap_or(DEFAULT_THRESHOLD),
        }
    }

    /// Where the slider ends. Its steps count from there, so it is a whole step itself.
    pub fn slider_minimum(&self) -> f32 {
        (self.threshold.min(SLIDER_MINIMUM) * 100.0).ceil() / 100.0
    }
}
