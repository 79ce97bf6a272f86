//! COCO results: a JSON array of scored boxes, as other detectors write them.

use serde::Deserialize;
use serde_json::value::RawValue;
use thermoscope_vision::Rect;

use super::{
    Fault, LARGE_FILE,
    json::{Document, Scalar, bbox},
    text,
};

/// One scored box. Its ids mean something only beside the dataset that it was made for.
#[derive(Clone, Debug, PartialEq)]
pub struct Scored {
    /// The picture's id, as text.
    pub image_id: String,
    /// The category's id, as text.
    pub category_id: String,
    /// In pixels.
    pub rect: Rect,
    /// The detector's confidence.
    pub score: f32,
    /// Where it stands in its file.
    pub line: usize,
}

#[derive(Deserialize)]
struct Record {
    image_id: Scalar,
    category_id: Scalar,
    bbox: Vec<Scalar>,
    score: Scalar,
}

/// Reads a file.
pub fn parse(bytes: &[u8]) -> Result<Vec<Scored>, Vec<Fault>> {
    let text = text::decode(bytes, LARGE_FILE)?;
    let document = Document::new(&text);
    let records: Vec<&RawValue> = document.outline()?;
    document.each("results", &records, |record: Record, line| {
        Ok(Scored {
            image_id: record.image_id.to_string(),
            category_id: record.category_id.to_string(),
            rect: bbox(&record.bbox)?,
            score: record.score.number()?,
            line,
        })
    })
}
