//! The built site in a real browser, from a sub-path of a host that sends no special headers.

mod access;
mod backends;
mod batch;
mod endurance;
mod export;
mod firefox;
mod hosting;
mod labels;
mod loading;
mod overrides;
mod pictures;
mod scene;
mod scripts;
mod site;
mod video;
mod viewing;

// The writer of radiometric files, from the tests of the crate that reads them.
#[allow(dead_code, reason = "only a part is needed here")]
#[path = "../../../crates/vision/tests/pictures/fixtures.rs"]
mod fixtures;
#[allow(dead_code, reason = "only a part is needed here")]
#[path = "../../../crates/vision/tests/pictures/flir_file.rs"]
mod flir_file;
