//! Where `--json` goes.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};

/// How the results of `detect` and of `eval` begin, white space aside.
const OPENINGS: [&[u8]; 3] = [br#"[{"image":"#, b"[]", br#"{"map50":"#];

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

/// Refuses a file that holds anything but earlier results, so that a slip such as `--json *.jpg`
/// or `--json annotations.json` destroys nothing.
pub fn ensure_replaceable(path: &Path) -> Result<()> {
    if is_stdout(path) || !path.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    File::open(path)
        .and_then(|file| file.take(64).read_to_end(&mut start))
        .with_context(|| path.display().to_string())?;
    start.retain(|byte| !byte.is_ascii_whitespace());
    ensure!(
        start.is_empty() || OPENINGS.iter().any(|opening| start.starts_with(opening)),
        "{} exists and holds something other than earlier results; choose another file, or remove it first",
        path.display()
    );
    Ok(())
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
