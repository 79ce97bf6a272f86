//! One labelled picture on disk.

use std::path::{Path, PathBuf};

use thermoscope_vision::{Frame, MAX_FILE_BYTES, decode};

use super::{Error, listing::Entry, problem};
use crate::{Classes, Labels, formats::Units};

/// A picture that has not been decoded yet, and its labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The picture's file.
    pub image: PathBuf,
    /// The same frame in 16 bits, in FLIR's datasets.
    pub full_depth: Option<PathBuf>,
    /// COCO's id for the picture.
    pub(super) id: Option<String>,
    units: Units,
    /// In `units`.
    labels: Labels,
}

impl Sample {
    pub(crate) fn new(entry: &Entry, classes: &Classes) -> Self {
        Self {
            image: entry.image.clone(),
            full_depth: entry.full_depth.clone(),
            id: entry.id.clone(),
            units: entry.annotation.units,
            labels: entry.annotation.stated(classes),
        }
    }

    #[cfg(test)]
    pub(super) fn labelled(image: PathBuf, labels: Labels) -> Self {
        Self {
            image,
            full_depth: None,
            id: None,
            units: Units::Pixels(None),
            labels,
        }
    }

    /// Decodes the picture, and gives its labels in its pixels.
    pub fn load(&self) -> Result<(Frame, Labels), Error> {
        let frame = load_frame(&self.image)?;
        let labels = self.labels(frame.width(), frame.height());
        Ok((frame, labels))
    }

    /// The labels in the pixels of the picture, which has this size, and clipped to it.
    pub fn labels(&self, width: usize, height: usize) -> Labels {
        self.units.place(&self.labels, width, height)
    }

    /// The class of each object.
    pub fn classes(&self) -> impl Iterator<Item = usize> {
        self.labels.objects.iter().map(|object| object.class)
    }

    /// Whether any object is of this class.
    pub fn holds(&self, class: usize) -> bool {
        self.labels.holds(class)
    }

    pub(super) fn stated(&self) -> &Labels {
        &self.labels
    }
}

pub(crate) fn load_frame(file: &Path) -> Result<Frame, Error> {
    decode(&problem::read(file, MAX_FILE_BYTES as usize)?).map_err(|error| Error::new(file, error))
}
