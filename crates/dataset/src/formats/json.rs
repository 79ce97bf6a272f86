//! Lenient JSON values, and records that know their line.

use std::fmt;

use serde::Deserialize;
use serde_json::value::RawValue;
use thermoscope_vision::Rect;

use super::{
    Fault,
    text::{self, LineCounter},
};

/// A value that tools write as a number, a string or a truth value.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number or a string")]
pub(super) enum Scalar {
    Integer(i64),
    Float(f64),
    Truth(bool),
    Text(String),
}

impl Scalar {
    pub(super) fn number(&self) -> Result<f32, String> {
        text::number(&self.to_string())
    }

    pub(super) fn flag(&self) -> Result<bool, String> {
        text::flag(&self.to_string())
    }
}

/// As an id: `7`, `7.0` and `"7"` read the same.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Truth(value) => value.fmt(f),
            Self::Text(value) => value.trim().fmt(f),
        }
    }
}

/// COCO's `[x, y, width, height]`.
pub(super) fn bbox(values: &[Scalar]) -> Result<Rect, String> {
    let [x, y, width, height] = values else {
        return Err(format!("`bbox` has {} numbers, not 4", values.len()));
    };
    let (x, y) = (x.number()?, y.number()?);
    Ok(Rect::new(x, y, x + width.number()?, y + height.number()?))
}

/// A JSON text whose records are read one by one, so that a bad one does not hide the next.
pub(super) struct Document<'a> {
    text: &'a str,
}

impl<'a> Document<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text }
    }

    pub(super) fn outline<T: Deserialize<'a>>(&self) -> Result<T, Fault> {
        serde_json::from_str(self.text).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            let rest = self
                .text
                .lines()
                .nth(line.saturating_sub(1))
                .and_then(|line| line.get(column.saturating_sub(1)..));
            let rest = text::quote(rest.unwrap_or_default());
            Fault::at(
                line,
                format!("bad JSON at column {column}, {rest}: {}", cause(&error)),
            )
        })
    }

    /// Reads `records`, which are parts of this document, and hands each to `take` with its line.
    pub(super) fn each<T: Deserialize<'a>, U>(
        &self,
        what: &str,
        records: &[&'a RawValue],
        mut take: impl FnMut(T, usize) -> Result<U, String>,
    ) -> Result<Vec<U>, Vec<Fault>> {
        let mut lines = LineCounter::new(self.text);
        text::all(records.iter().enumerate().map(|(index, record)| {
            let line = lines.line(record.get().as_ptr().addr() - self.text.as_ptr().addr());
            (serde_json::from_str(record.get()).map_err(|error| cause(&error)))
                .and_then(|value| take(value, line))
                .map_err(|cause| Fault::at(line, format!("{what}[{index}]: {cause}")))
        }))
    }
}

/// The message without its position, which is relative to the record.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message
        .rsplit_once(" at line ")
        .map_or(message.as_str(), |(cause, _)| cause);
    cause.chars().take(200).collect()
}
