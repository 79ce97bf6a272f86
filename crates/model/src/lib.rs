//! Finds cars, people and bicycles in thermal pictures, on the CPU or a GPU, natively or in a
//! browser.
//!
//! ```
//! use thermoscope_model::{BUILTIN_WEIGHTS, DetectOptions, Detector, Device};
//! use thermoscope_vision::Frame;
//!
//! let detector = Detector::from_bytes(BUILTIN_WEIGHTS, &Device::flex())?;
//! // `thermoscope_vision::decode` makes a frame from a file's bytes.
//! let blank = Frame::from_u8(160, 120, vec![80; 160 * 120]);
//! let found = detector.detect_blocking(&blank, &DetectOptions::default())?;
//! assert!(found.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod deltas;
mod detector;
mod gates;
mod inception;
mod input;
mod layers;
#[cfg(feature = "train")]
mod loss;
mod multiscale;
mod network;
mod pedestrian;
mod plan;
mod pretrained;
mod readback;
mod scores;
mod street;
mod view;
mod weights;

pub use burn::tensor::{Device, read_sync as block_on};
pub use check::check_device;
pub use detector::{DEFAULT_THRESHOLD, DetectOptions, Detector, LOWEST_SCORE, Tiling};
pub use input::{Channel, Input, Preprocessing, SIZES};
pub use layers::Layers;
#[cfg(feature = "train")]
pub use loss::{Batch, Hard, Loss};
pub use multiscale::{MultiscaleSettings, Pooling};
pub use network::{Architecture, Network};
pub use pedestrian::PedestrianSettings;
pub use plan::{Plan, Role, TensorSpec};
pub use readback::DetectError;
pub use street::StreetSettings;
#[cfg(feature = "train")]
pub use thermoscope_kernels::leading;
#[cfg(feature = "gpu")]
pub use thermoscope_kernels::share_one_queue;
pub use view::Timings;
pub use weights::{Description, LARGEST_WEIGHTS, Weights, WeightsError};

/// The weights file of the default `street` model.
#[cfg(feature = "builtin")]
pub static BUILTIN_WEIGHTS: &[u8] = include_bytes!("../weights/street.safetensors");
