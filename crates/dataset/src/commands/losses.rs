//! What a format cannot hold.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use crate::{
    formats::{Kind, Mark, Page},
    output::Format,
};

/// Each way in which boxes changed on being written, and how many did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Losses(pub BTreeMap<&'static str, usize>);

impl Losses {
    pub(super) fn new<'a>(format: Format, pages: impl IntoIterator<Item = &'a Page>) -> Self {
        let mut losses = BTreeMap::new();
        for page in pages {
            for loss in page
                .marks
                .iter()
                .flat_map(|mark| of_mark(format, page, mark))
                .flatten()
            {
                *losses.entry(loss).or_default() += 1;
            }
        }
        Self(losses)
    }
}

fn of_mark(format: Format, page: &Page, mark: &Mark) -> [Option<&'static str>; 3] {
    let kind = match (format, mark.kind) {
        (Format::Yolo, Kind::Crowd) => {
            return [Some("crowds and ignore regions left out"), None, None];
        }
        (Format::Voc, Kind::Crowd) => {
            Some("crowds and ignore regions that other tools will read as `difficult`")
        }
        (Format::Coco | Format::Yolo, Kind::Difficult) => {
            Some("`difficult` boxes written as ordinary ones")
        }
        _ => None,
    };
    let is_yolo = format == Format::Yolo;
    let overhangs = mark.rect != mark.rect.clip(page.width as f32, page.height as f32);
    [
        kind,
        (is_yolo && overhangs).then_some("boxes clipped to the picture"),
        (is_yolo && mark.score.is_some()).then_some("scores left out"),
    ]
}

/// Nothing, or lines that each start with a line break.
impl fmt::Display for Losses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(loss, count)| write!(f, "\nnot held by the format: {loss}: {count}"))
    }
}
