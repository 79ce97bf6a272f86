//! Finds cars, people and bicycles in thermal pictures, on the CPU or a GPU, natively or in a
//! browser.
//!
//! A [`Detector`] is made once from a weights file, and then turns pictures' bytes into boxes:
//!
//! ```no_run
//! use thermoscope_model::{BUILTIN_WEIGHTS, DetectOptions, Detector, Device};
//!
//! let detector = Detector::from_bytes(BUILTIN_WEIGHTS, &Device::flex())?;
//! let picture = std::fs::read("street.jpg")?;
//! for found in detector.detect_bytes(&picture, &DetectOptions::default())? {
//!     println!("{} {:.2} {:?}", detector.classes()[found.class], found.score, found.rect);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A camera's own values go in as a [`Frame`], at any offset and gain. [`decode`] makes one from a
//! file, and [`Frame::temperature`] then reads the temperatures of a radiometric one.
//!
//! ```
//! # use thermoscope_model::{BUILTIN_WEIGHTS, DetectOptions, Detector, Device};
//! use thermoscope_model::Frame;
//!
//! # let detector = Detector::from_bytes(BUILTIN_WEIGHTS, &Device::flex())?;
//! let blank = Frame::from_u16(160, 120, vec![7000; 160 * 120]);
//! let options = DetectOptions { threshold: 0.3, ..DetectOptions::default() };
//! assert!(detector.detect_blocking(&blank, &options)?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A browser may not wait, so there [`Detector::detect`] is awaited instead.
//!
//! | Feature | Adds |
//! |---|---|
//! | `builtin` (default) | The default weights, as `BUILTIN_WEIGHTS` |
//! | `gpu` | Fused kernels for the GPU backends that are enabled in burn |
//! | `onnx` | `export_onnx` |
//! | `train` | Targets and losses |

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
#[cfg(feature = "onnx")]
mod onnx;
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
#[cfg(feature = "onnx")]
pub use onnx::{ExportError, ONNX_OPENING, export_onnx};
pub use pedestrian::PedestrianSettings;
pub use plan::{Plan, Role, TensorSpec};
pub use readback::DetectError;
pub use street::StreetSettings;
#[cfg(feature = "train")]
pub use thermoscope_kernels::leading;
#[cfg(feature = "gpu")]
pub use thermoscope_kernels::share_one_queue;
pub use thermoscope_vision::{DecodeError, Detection, Frame, Rect, decode};
pub use view::Timings;
pub use weights::{Description, LARGEST_WEIGHTS, Weights, WeightsError};

/// The weights file of the default `street` model.
#[cfg(feature = "builtin")]
pub static BUILTIN_WEIGHTS: &[u8] = include_bytes!("../weights/street.safetensors");
