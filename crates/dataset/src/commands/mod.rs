//! The work of `thermoscope dataset`. Each function returns a report to print.

mod augment;
mod check;
mod convert;
mod losses;
mod rewrite;
mod sheet;

pub use augment::{AugmentOptions, Augmented, augment};
pub use check::{BoxSizes, Checked, check};
pub use convert::{Converted, convert};
pub use losses::Losses;
