//! What a path's names say of a file.

use std::{borrow::Cow, path::Path};

const THERMAL: &[&str] = &["thermal", "infrared", "lwir", "ir"];
const VISIBLE: &[&str] = &["rgb", "visible", "vis", "vi"];
const DRAWN: &[&str] = &[
    "segmentationclass",
    "segmentationobject",
    "mask",
    "masks",
    "annotated",
];

/// A file's name without its extension.
pub(crate) fn stem(path: &Path) -> Cow<'_, str> {
    path.file_stem().unwrap_or_default().to_string_lossy()
}

/// The runs of letters in a path, in lower case.
pub(crate) fn words(path: &Path) -> Vec<String> {
    let path = path.to_string_lossy().to_lowercase();
    path.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

pub(crate) fn mentions(path: &Path, any: &[&str]) -> bool {
    words(path).iter().any(|word| any.contains(&word.as_str()))
}

/// Whether a path's names say that it holds thermal pictures.
pub(crate) fn is_thermal(path: &Path) -> bool {
    mentions(path, THERMAL)
}

/// Whether they say that it holds visible-light ones.
pub(crate) fn is_visible(path: &Path) -> bool {
    mentions(path, VISIBLE) && !is_thermal(path)
}

/// Whether they say that it holds drawings of the labels.
pub(crate) fn is_drawn(path: &Path) -> bool {
    mentions(path, DRAWN)
}

/// Of pictures with one name, a label is for the one whose folders rank highest.
pub(crate) fn preference(folders: &Path) -> [bool; 3] {
    [
        !is_drawn(folders),
        !is_visible(folders),
        is_thermal(folders),
    ]
}
