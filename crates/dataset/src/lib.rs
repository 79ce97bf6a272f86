//! Labelled pictures: reading and writing them, augmenting them, and scoring detections against
//! them. Parsers take bytes; whatever touches files needs the feature `fs`.
//!
//! ```
//! use thermoscope_dataset::{Classes, augment, seeded, synth};
//!
//! let (frame, labels) = synth::scene(7, 640, 512);
//! let (classes, recipe) = (Classes::street(), augment::Recipe::default());
//! let (crop, _) = augment::crop(&frame, &labels, &classes, &recipe, &mut seeded(1, 0, 0));
//! assert_eq!((crop.width, crop.height), (320, 256));
//! ```

pub mod augment;
mod classes;
#[cfg(feature = "fs")]
pub mod commands;
#[cfg(feature = "fs")]
mod folder;
pub mod formats;
pub mod ilda;
mod labels;
pub mod metrics;
#[cfg(feature = "fs")]
pub mod output;
mod paths;
mod random;
pub mod synth;
mod table;

pub use classes::{Classes, Role};
#[cfg(feature = "fs")]
pub use folder::{
    Counts, Dataset, Error, Layout, Look, Problem, Sample, Severity, Split, Summary, Use,
    find_pictures, hold_out, read_text,
};
pub use labels::{Labels, Object};
pub use random::seeded;
