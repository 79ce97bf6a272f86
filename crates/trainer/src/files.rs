//! Writing files without losing what was there.

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};

/// Writes `file` so that a crash or a full disk leaves either the old contents or the new.
pub(crate) fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
    let partial = file.with_added_extension("partial");
    let write = || {
        let mut opened = File::create(&partial)?;
        opened.write_all(bytes)?;
        opened.sync_all()?;
        fs::rename(&partial, file)
    };
    write()
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", file.display()))
}

/// A kind of file that thermoscope writes, and so may write again.
#[derive(Clone, Copy, Debug)]
pub struct OwnFile {
    /// What to call an earlier one.
    pub name: &'static str,
    /// How one can begin, white space aside.
    pub openings: &'static [&'static [u8]],
}

impl OwnFile {
    /// Refuses anything but an empty file or one of this kind, so that a slip such as
    /// `--json *.jpg` destroys nothing.
    pub fn ensure_replaceable(&self, path: &Path) -> Result<()> {
        if !path.exists() {
            return Ok(());
        }
        ensure!(path.is_file(), "{} is not a file", path.display());
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .with_context(|| path.display().to_string())?;
        let solid = |bytes: &[u8]| -> Vec<u8> {
            let bytes = bytes.iter().copied();
            bytes.filter(|byte| !byte.is_ascii_whitespace()).collect()
        };
        let (start, mut openings) = (solid(&start), self.openings.iter());
        ensure!(
            start.is_empty() || openings.any(|opening| start.starts_with(&solid(opening))),
            "{} exists and holds something other than {}; choose another file, or remove it first",
            path.display(),
            self.name
        );
        Ok(())
    }

    /// Writes one whole or not at all, and makes its folders.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.ensure_replaceable(path)?;
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))
            .with_context(|| format!("cannot write {}", path.display()))?;
        replace(path, bytes)
    }
}
