//! Training and evaluation on datasets in folders: loading, the loop, checkpoints and devices.

mod backbone;
mod device;
mod evaluate;
mod folder;
mod learner;
mod loader;
mod progress;
mod run;
mod schedule;
mod settings;

pub use device::{DeviceChoice, Hardware};
pub use evaluate::{detect_all, read_weights};
pub use learner::{Learner, Lesson, StepReport};
pub use run::{Outcome, resume, train};
pub use schedule::Length;
pub use settings::{DataSource, Settings, Start, Validation, Zoom};
