//! KAIST's bbGt text: a header, then `label x y width height …` for each box.

use thermoscope_vision::Rect;

use super::{Annotation, Fault, Kind, Mark, SMALL_FILE, Units, text};
use crate::classes::key;

/// After the box come `occluded`, the four numbers of its visible part, and then this flag.
const IGNORE_FIELD: usize = 5;

/// Whether the bytes start with a bbGt header.
pub fn resembles(bytes: &[u8]) -> bool {
    text::decode(bytes, SMALL_FILE).is_ok_and(|text| {
        text::lines(&text)
            .next()
            .is_some_and(|(_, line)| is_header(line))
    })
}

fn is_header(line: &str) -> bool {
    line.trim_start_matches('"').starts_with('%') && line.to_lowercase().contains("bbgt")
}

/// Reads one file. `people` and `person?` become ignore regions for `person`.
pub fn parse(bytes: &[u8]) -> Result<Annotation, Vec<Fault>> {
    let text = text::decode(bytes, SMALL_FILE)?;
    let marks = text::each_line(&text, |number, line| {
        if line.starts_with('%') || is_header(line) {
            return Ok(None);
        }
        Ok(Some(Mark {
            line: Some(number),
            ..mark(line)?
        }))
    })?;
    Ok(Annotation {
        file_name: None,
        units: Units::Pixels(None),
        marks: marks.into_iter().flatten().collect(),
    })
}

fn mark(line: &str) -> Result<Mark, String> {
    let fields = text::fields(line);
    let [label, x, y, width, height, rest @ ..] = fields.as_slice() else {
        return Err(format!(
            "expected `label x y width height …`, not {}",
            text::quote(line)
        ));
    };
    if rest.len() > IGNORE_FIELD + 2 {
        return Err(format!(
            "{} fields, where bbGt has at most 12",
            fields.len()
        ));
    }
    let (x, y) = (text::number(x)?, text::number(y)?);
    let rect = Rect::new(x, y, x + text::number(width)?, y + text::number(height)?);
    let label = key(label);
    if label == "people" || label.starts_with("person?") {
        return Ok(Mark {
            kind: Kind::Crowd,
            ..Mark::new("person", rect)
        });
    }
    let ignored = rest
        .get(IGNORE_FIELD)
        .map_or(Ok(false), |flag| text::flag(flag))?;
    let kind = if ignored { Kind::Crowd } else { Kind::Object };
    Ok(Mark {
        kind,
        ..Mark::new(text::name(fields[0])?, rect)
    })
}
