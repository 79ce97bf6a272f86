//! Training and evaluation on datasets in folders: loading, the loop, checkpoints, reports and
//! devices.

mod account;
mod agreement;
mod bank;
mod data;
mod device;
mod evaluate;
mod files;
mod folder;
mod learner;
mod loader;
mod method;
mod progress;
mod report;
mod request;
mod run;
mod schedule;
mod settings;
mod shelf;
mod start;
mod survey;

pub use agreement::{Agreement, compare_with_cpu, specimens};
pub use device::{DeviceChoice, Hardware};
pub use evaluate::{class_table, detect_all, map_pictures, open_dataset, read_weights};
pub use files::OwnFile;
pub use learner::{Feeder, Kept, Learner, Lesson, StepReport};
pub use report::{Heading, REPORT, Scored};
pub use request::{Model, Request};
pub use run::{Outcome, resume, train};
pub use schedule::Length;
pub use settings::{DataSource, Settings, Start, Validation, Zoom};
pub use survey::{caution, held_out};
