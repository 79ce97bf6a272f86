//! Detections in the formats that labelling tools import.

use std::{fmt, path::PathBuf, str::FromStr};

use thermoscope_vision::Detection;

use super::{Mark, Page, coco, csv, names::relative_names, unique_stems, voc, yolo, yolo_index};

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

/// What an export consists of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Written {
    /// One file's bytes.
    File(Vec<u8>),
    /// The name and text of each file in a folder. No two names are alike.
    Folder(Vec<(String, String)>),
}

/// Writes detections, whose classes are `names`.
pub fn write(export: Export, pictures: &[Detected], names: &[String]) -> Written {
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
    let each = |extension: &str, write: &dyn Fn(&Page) -> String| -> Vec<_> {
        let files = pages.iter().zip(unique_stems(&images));
        files
            .map(|(page, stem)| (format!("{stem}.{extension}"), write(page)))
            .collect()
    };
    match export {
        Export::Csv => Written::File(csv::write(&pages)),
        Export::Labels(Format::Coco) => Written::File(coco::write(&pages, names).into()),
        Export::Labels(Format::Voc) => Written::Folder(each("xml", &voc::write)),
        Export::Labels(Format::Yolo) => {
            let mut files = each("txt", &|page| yolo::write(page, names));
            files.push(("classes.txt".into(), yolo_index::write_names(names)));
            Written::Folder(files)
        }
    }
}
