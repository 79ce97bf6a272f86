//! Writing datasets and detections. No file that exists is ever replaced.

mod detections;
mod store;

use std::{
    fs,
    io::{ErrorKind, Write},
    path::Path,
};

pub use detections::write_detections;
pub(crate) use store::{Store, Stored};

use crate::Error;
pub use crate::formats::{
    export::{Detected, Export, Format},
    unique_stems,
};

const TAKEN: &str = "already exists; choose another path, or remove it first";

/// Refuses a path that is anything but missing or an empty folder. Writers check this themselves;
/// calling it first saves work whose result could not be written.
pub fn ensure_free(path: &Path) -> Result<(), Error> {
    let is_empty_folder = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    if path.symlink_metadata().is_ok() && !is_empty_folder {
        return Err(Error::new(path, TAKEN));
    }
    Ok(())
}

/// Writes a file that does not exist yet, and makes its folders.
pub fn write_new(file: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder).map_err(|error| Error::new(folder, error))?;
    }
    let written =
        fs::File::create_new(file).and_then(|mut opened| opened.write_all(bytes.as_ref()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Error::new(file, TAKEN),
        _ => Error::new(file, error),
    })
}
