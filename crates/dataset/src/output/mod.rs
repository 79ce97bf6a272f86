//! Writing datasets and detections. No file that exists is ever replaced.

mod detections;
mod names;
mod store;

use std::{
    fmt, fs,
    io::{ErrorKind, Write},
    path::Path,
    str::FromStr,
};

pub use detections::{Detected, Export, write_detections};
pub use names::unique_stems;
pub(crate) use store::{Store, Stored};

use crate::Error;

/// A format that datasets can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Pascal VOC XML.
    Voc,
    /// COCO JSON.
    Coco,
    /// YOLO text.
    Yolo,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let format = [Self::Voc, Self::Coco, Self::Yolo]
            .into_iter()
            .find(|format| format.to_string().eq_ignore_ascii_case(name));
        format.ok_or_else(|| "expected voc, coco or yolo".into())
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Voc => "VOC",
            Self::Coco => "COCO",
            Self::Yolo => "YOLO",
        })
    }
}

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
