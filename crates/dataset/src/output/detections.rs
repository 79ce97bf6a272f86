//! Detections in the formats that labelling tools import.

use std::path::{Path, PathBuf};

use thermoscope_vision::Detection;

use super::{
    Format, ensure_free, names::relative_names, store::class_list, unique_stems, write_new,
};
use crate::{
    Error,
    formats::{Mark, Page, coco, csv, voc, yolo},
};

/// A way to write detections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    /// One file for COCO; for VOC and YOLO, a folder with a file for each picture.
    Labels(Format),
    /// One table.
    Csv,
}

/// What was found in one picture.
#[derive(Clone, Debug, PartialEq)]
pub struct Detected {
    /// The picture's file.
    pub image: PathBuf,
    /// Of the upright picture.
    pub width: usize,
    /// Of the upright picture.
    pub height: usize,
    /// In its pixels.
    pub detections: Vec<Detection>,
}

/// Writes detections, whose classes are `names`, to a new file or folder.
pub fn write_detections(
    path: &Path,
    export: Export,
    pictures: &[Detected],
    names: &[String],
) -> Result<(), Error> {
    ensure_free(path)?;
    let images: Vec<_> = pictures
        .iter()
        .map(|picture| picture.image.as_path())
        .collect();
    let page = |(picture, relative): (&Detected, String)| Page {
        // Labelling tools know a picture by its place in the folder that they were given.
        file_name: if export == Export::Csv {
            picture.image.display().to_string()
        } else {
            relative
        },
        width: picture.width,
        height: picture.height,
        marks: picture
            .detections
            .iter()
            .map(|found| Mark::detected(found, names))
            .collect(),
    };
    let pages: Vec<_> = pictures
        .iter()
        .zip(relative_names(&images))
        .map(page)
        .collect();
    let each = |extension: &str, write: &dyn Fn(&Page) -> String| {
        let mut files = pages.iter().zip(unique_stems(&images));
        files.try_for_each(|(page, stem)| {
            write_new(&path.join(format!("{stem}.{extension}")), write(page))
        })
    };
    match export {
        Export::Csv => write_new(path, csv::write(&pages)),
        Export::Labels(Format::Coco) => write_new(path, coco::write(&pages, names)),
        Export::Labels(Format::Voc) => each("xml", &voc::write),
        Export::Labels(Format::Yolo) => {
            write_new(&path.join("classes.txt"), class_list(names))?;
            each("txt", &|page| yolo::write(page, names))
        }
    }
}
