//! Detections, written to a file or a folder.

use std::path::Path;

use super::{Detected, Export, ensure_free, write_new};
use crate::{
    Error,
    formats::export::{self, Written},
};

/// Writes detections, whose classes are `names`, to a new file or folder.
pub fn write_detections(
    path: &Path,
    export: Export,
    pictures: &[Detected],
    names: &[String],
) -> Result<(), Error> {
    ensure_free(path)?;
    match export::write(export, pictures, names) {
        Written::File(bytes) => write_new(path, bytes),
        Written::Folder(files) => files
            .iter()
            .try_for_each(|(name, text)| write_new(&path.join(name), text)),
    }
}
