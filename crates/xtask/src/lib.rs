//! The parts of `cargo xtask` that the browser tests use too.

pub mod browser;
pub mod server;
