//! Other sites from the parts that `cargo xtask site` built.

use std::path::{Path, PathBuf};

use anyhow::Result;
use thermoscope_tests::Shell;
use thermoscope_xtask::gallery::Gallery;
use thermoscope_xtask::release::{self, PARTS};

/// One of the files that trunk built. Tests run in their package's folder.
pub fn built_file(name: &str) -> PathBuf {
    Path::new("..").join(PARTS).join(name)
}

/// What `cargo xtask site` writes for these weights and this gallery.
pub fn release(
    shell: &Shell,
    name: &str,
    weights: Option<Vec<u8>>,
    gallery: Gallery,
) -> Result<PathBuf> {
    release::write(&built_file(""), weights, gallery, &shell.path(name))?;
    Ok(shell.path(name))
}
