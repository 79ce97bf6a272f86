//! The parts of `cargo xtask` that the browser tests use too.

pub mod browser;
pub mod gallery;
pub mod process;
pub mod release;
pub mod server;
