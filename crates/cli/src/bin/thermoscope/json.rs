//! Where `--json` goes.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result};
use thermoscope_trainer::OwnFile;

/// The results of `detect` and of `eval`.
const RESULTS: OwnFile = OwnFile {
    name: "earlier results",
    openings: &[br#"[{"image":"#, b"[]", br#"{"map50":"#],
};

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

/// Refuses a file that holds anything but earlier results. A pipe or a device holds nothing.
pub fn ensure_replaceable(path: &Path) -> Result<()> {
    if is_stdout(path) || !path.is_file() {
        return Ok(());
    }
    RESULTS.ensure_replaceable(path)
}

pub fn create(path: &Path) -> Result<BufWriter<Box<dyn Write>>> {
    if is_stdout(path) {
        return Ok(BufWriter::new(Box::new(io::stdout())));
    }
    ensure_replaceable(path)?;
    let folder = std::fs::create_dir_all(path.parent().unwrap_or(Path::new("")));
    let file = folder
        .and_then(|()| File::create(path))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(BufWriter::new(Box::new(file)))
}
