//! The thermoscope page and its workers, for WebAssembly only.
//!
//! The page takes files and shows results. It hands each file to a worker, which decodes it and
//! runs the detector. They are separate modules, so that the page stays small and never blocks.

#![cfg(all(target_family = "wasm", any(feature = "page", feature = "worker")))]

mod js;
#[cfg(feature = "page")]
pub mod page;
mod protocol;
#[cfg(feature = "worker")]
pub mod worker;
