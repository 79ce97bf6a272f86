//! The thermoscope page and its workers, for WebAssembly only.
//!
//! The page takes files and shows results. Detector workers decode and detect, and the files worker
//! repaints, scores and exports. They are separate modules, so that the page stays small and never
//! blocks, and so that the first picture waits only for what it needs.

#![cfg(all(
    target_family = "wasm",
    any(feature = "page", feature = "worker", feature = "files")
))]

#[cfg(feature = "worker")]
pub mod detector;
#[cfg(feature = "files")]
pub mod files;
mod js;
#[cfg(feature = "page")]
pub mod page;
#[cfg(any(feature = "worker", feature = "files"))]
mod picture;
pub mod protocol;
#[cfg(any(feature = "worker", feature = "files"))]
mod worker;
