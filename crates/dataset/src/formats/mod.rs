//! Label files, from and to bytes. Each format converts to [`Rect`]'s convention at its boundary.

pub mod coco;
pub mod coco_results;
pub mod csv;
pub mod export;
mod json;
pub mod kaist;
pub mod loose;
mod names;
mod pairing;
pub mod report;
pub(crate) mod text;
pub mod voc;
pub mod yolo;
pub mod yolo_index;

use std::fmt;

pub use names::unique_stems;
pub use text::{LARGE_FILE, MAX_NESTING, SMALL_FILE};
use thermoscope_vision::{Detection, Rect};

use crate::{Classes, Labels, Object, Role, classes::key};

/// Something wrong in a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    /// Counted from 1, where one line is to blame.
    pub line: Option<usize>,
    /// The cause.
    pub message: String,
}

impl Fault {
    pub(crate) fn at(line: usize, message: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            message: message.into(),
        }
    }

    pub(crate) fn whole(message: impl Into<String>) -> Self {
        Self {
            line: None,
            message: message.into(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl From<Fault> for Vec<Fault> {
    fn from(fault: Fault) -> Self {
        vec![fault]
    }
}

/// What a file says that a box is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One object.
    Object,
    /// One object that is hard to recognise.
    Difficult,
    /// A crowd, or a doubtful object: an ignore region for its class.
    Crowd,
}

/// A box as a file states it, before its name is matched to a class.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// The class name, as written.
    pub name: String,
    /// In pixels, or in shares of the picture's sides where [`Units`] says so.
    pub rect: Rect,
    /// Object or ignore region.
    pub kind: Kind,
    /// A detector's confidence; true boxes have none.
    pub score: Option<f32>,
    /// Where it stands in its file, if it came from one.
    pub line: Option<usize>,
}

impl Mark {
    /// An ordinary object.
    pub fn new(name: impl Into<String>, rect: Rect) -> Self {
        Self {
            name: name.into(),
            rect,
            kind: Kind::Object,
            score: None,
            line: None,
        }
    }

    /// A detection, named from `names`.
    pub fn detected(detection: &Detection, names: &[String]) -> Self {
        Self {
            score: Some(detection.score),
            ..Self::new(&names[detection.class], detection.rect)
        }
    }

    /// All of a picture's labels, named from `names`. A region of no class is called `ignore`.
    pub fn all(labels: &Labels, names: &[String]) -> Vec<Self> {
        let objects = labels.objects.iter().map(|object| Self {
            kind: if object.difficult {
                Kind::Difficult
            } else {
                Kind::Object
            },
            ..Self::new(&names[object.class], object.rect)
        });
        let regions = labels.regions().map(|(rect, class)| Self {
            kind: Kind::Crowd,
            ..Self::new(class.map_or("ignore", |class| &names[class]), rect)
        });
        objects.chain(regions).collect()
    }

    /// The place of its name among `names`, whatever the case.
    fn id(&self, names: &[String]) -> Option<usize> {
        let exact = names.iter().position(|name| *name == self.name);
        exact.or_else(|| names.iter().position(|name| key(name) == key(&self.name)))
    }
}

/// What a file's coordinates are measured in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Units {
    /// Pixels, of a picture of this width and height if the file states them.
    Pixels(Option<(usize, usize)>),
    /// Shares of the picture's width and height.
    Shares,
}

impl Units {
    /// Pixels of a picture of this stated size; a size of 0 says nothing.
    fn stated(width: Option<f32>, height: Option<f32>) -> Self {
        let side = |side: Option<f32>| {
            side.filter(|side| *side >= 1.0)
                .map(|side| side.round() as usize)
        };
        Self::Pixels(side(width).zip(side(height)))
    }

    /// `rect` in the pixels of a picture of this size.
    pub fn to_pixels(self, rect: Rect, width: usize, height: usize) -> Rect {
        match self {
            Self::Pixels(_) => rect,
            Self::Shares => rect.scale(width as f32, height as f32),
        }
    }

    /// `labels` in the pixels of a picture of this size, and clipped to it.
    pub fn place(self, labels: &Labels, width: usize, height: usize) -> Labels {
        labels.map(|rect| {
            self.to_pixels(rect, width, height)
                .clip(width as f32, height as f32)
        })
    }
}

/// One picture's boxes as a file states them.
#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    /// The picture's name, where the file gives one.
    pub file_name: Option<String>,
    /// What the boxes are measured in.
    pub units: Units,
    /// The boxes, in the file's order.
    pub marks: Vec<Mark>,
}

impl Annotation {
    /// Its boxes, in its own units, with their names matched to `classes`.
    pub fn stated(&self, classes: &Classes) -> Labels {
        let mut labels = Labels::default();
        for mark in &self.marks {
            match (classes.role(&mark.name), mark.kind) {
                (Role::Drop, _) => {}
                (Role::Ignore, _) => labels.add_region(mark.rect, None),
                (Role::Class(class), Kind::Crowd) => labels.add_region(mark.rect, Some(class)),
                (Role::Class(class), kind) => labels.objects.push(Object {
                    class,
                    rect: mark.rect,
                    difficult: kind == Kind::Difficult,
                }),
            }
        }
        labels
    }
}

/// One picture's boxes, ready to be written in any format.
#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    /// How the file is to name the picture.
    pub file_name: String,
    /// Of the upright picture.
    pub width: usize,
    /// Of the upright picture.
    pub height: usize,
    /// The boxes, in pixels.
    pub marks: Vec<Mark>,
}

/// A coordinate to a thousandth of a pixel, which hides the noise of `f32` arithmetic.
fn tidy(pixels: impl Into<f64>) -> f64 {
    (pixels.into() * 1e3).round() / 1e3
}
