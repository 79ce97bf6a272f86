//! Datasets on disk, read in place.
//!
//! [`tree`] walks the folder once, [`detect`] chooses a reader, the reader gives a [`Listing`] in
//! the dataset's own names, and [`Dataset`] matches those to classes.

mod coco;
mod dataset;
mod detect;
mod held_out;
mod kaist;
mod likeness;
mod listing;
mod pictures;
mod problem;
mod results;
mod sample;
mod split;
mod summary;
mod tree;
mod voc;
mod yolo;
mod yolo_labels;

pub use dataset::Dataset;
pub use held_out::{Look, Use, hold_out};
pub(crate) use likeness::Fingerprint;
pub use listing::Layout;
pub(crate) use listing::{Entry, Listing};
pub use problem::{Error, Problem, Severity, read_text};
pub use sample::Sample;
pub(crate) use sample::load_frame;
pub use split::Split;
pub use summary::{Counts, Summary};
pub use tree::find_pictures;
