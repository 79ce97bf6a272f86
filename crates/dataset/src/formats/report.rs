//! thermoscope's own JSON for detections.

use serde::Serialize;
use thermoscope_vision::{Detection, Input, Rect, Temperature};

/// What was found in one picture. A file is an array of these.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Picture<'a> {
    /// The picture's file.
    pub image: String,
    /// Of the upright picture.
    pub width: usize,
    /// Of the upright picture.
    pub height: usize,
    /// How the file was understood.
    pub input: Input,
    /// Best first.
    pub detections: Vec<Found<'a>>,
}

/// A detection, with its class by name.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Found<'a> {
    /// The class's name.
    pub class: &'a str,
    /// From 0 to 1.
    pub score: f32,
    /// In the picture's pixels.
    pub r#box: Rect,
    /// Where the picture is radiometric.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<Temperature>,
}

impl<'a> Found<'a> {
    /// A detection, named from `names`.
    pub fn new(found: &Detection, temperature: Option<Temperature>, names: &'a [String]) -> Self {
        Self {
            class: &names[found.class],
            score: found.score,
            r#box: found.rect,
            temperature,
        }
    }
}

/// Writes a file, a picture a line.
pub fn write<'a>(pictures: impl IntoIterator<Item = Picture<'a>>) -> String {
    let line = |picture| serde_json::to_string(&picture).expect("a picture is plain data");
    let lines: Vec<_> = pictures.into_iter().map(line).collect();
    format!("[\n{}\n]\n", lines.join(",\n"))
}
