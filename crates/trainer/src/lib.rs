//! Training and evaluation on datasets in folders: loading, the loop, checkpoints and devices.

mod data;
mod device;
mod evaluate;
mod folder;
mod learner;
mod loader;
mod method;
mod progress;
mod run;
mod schedule;
mod settings;
mod start;

pub use device::{DeviceChoice, Hardware};
pub use evaluate::{class_table, detect_all, map_pictures, open_dataset, read_weights};
pub use learner::{Learner, Lesson, StepReport};
pub use run::{Outcome, resume, train};
pub use schedule::Length;
pub use settings::{DataSource, Settings, Start, Validation, Zoom};
pub use start::network_of;
