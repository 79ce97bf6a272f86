//! The boxes' labels. None covers another, or much of another box: where there is no room, a label
//! shrinks to its score or waits until its box is highlighted or enlarged.

use std::collections::BTreeMap;

use thermoscope_vision::Rect;
use web_sys::CanvasRenderingContext2d;

use super::dom::{append, context, create, element, set_class, set_colour, set_pixels};

/// These three agree with `.tag` in the style sheet.
const FONT: &str = "600 12px system-ui, sans-serif";
const HEIGHT: f32 = 17.0;
const PADDING: f32 = 8.0;
const WIDEST: f32 = 220.0;
/// How much of another box a label may hide.
const COVER: f32 = 0.15;
/// How many of the best boxes in view are tried.
const MOST: usize = 100;

/// Measures text. Asking the browser is slow, so it asks once for each character.
pub(super) struct Ruler {
    context: CanvasRenderingContext2d,
    widths: BTreeMap<char, f64>,
}

impl Default for Ruler {
    fn default() -> Self {
        Self {
            context: context(&create("canvas")),
            widths: BTreeMap::new(),
        }
    }
}

impl Ruler {
    fn width(&mut self, text: &str) -> f32 {
        let measure = |character: &char| {
            self.context.set_font(FONT);
            let size = self.context.measure_text(&character.to_string());
            size.map_or(0.0, |size| size.width())
        };
        let width = |character| *self.widths.entry(character).or_insert_with_key(measure);
        text.chars().map(width).sum::<f64>().ceil() as f32
    }
}

pub(super) struct Tag<'a> {
    /// Its box, in the viewport's pixels.
    pub rect: Rect,
    pub class: usize,
    pub name: &'a str,
    /// A miss has none.
    pub score: Option<f32>,
    pub is_false_alarm: bool,
    pub is_lit: bool,
}

impl Tag<'_> {
    /// In full, and in brief.
    fn texts(&self) -> [String; 2] {
        let (name, sign) = (self.name, if self.is_false_alarm { "× " } else { "" });
        match self.score {
            Some(score) => [
                format!("{sign}{name} {score:.2}"),
                format!("{sign}{score:.2}"),
            ],
            None => [format!("missed {name}"), "missed".into()],
        }
    }

    /// Above or below its box, at either end, or else inside it; each moved into the viewport.
    fn places(&self, width: f32, viewport: Rect) -> [Rect; 5] {
        let Rect { x0, y0, x1, y1 } = self.rect;
        let above = y0 - HEIGHT;
        [
            (x0, above),
            (x1 - width, above),
            (x0, y1),
            (x1 - width, y1),
            (x0, y0),
        ]
        .map(|(x, y)| {
            let x = x.min(viewport.x1 - width).max(0.0);
            let y = y.min(viewport.y1 - HEIGHT).max(0.0);
            Rect::new(x, y, x + width, y + HEIGHT)
        })
    }
}

/// `tags` are best first, and the better get the room.
pub(super) fn show(mut tags: Vec<Tag>, viewport: Rect, ruler: &mut Ruler) {
    tags.retain(|tag| tag.rect.intersection(&viewport) > 0.0);
    let layer = element("tags");
    let mut taken: Vec<Rect> = Vec::new();
    for (index, tag) in tags.iter().enumerate() {
        if index >= MOST && !tag.is_lit {
            continue;
        }
        let is_free = |place: &Rect| {
            let hides = |(other, Tag { rect, .. }): (usize, &Tag)| {
                other != index && place.intersection(rect) > COVER * rect.area()
            };
            taken.iter().all(|other| place.intersection(other) == 0.0)
                && !tags.iter().enumerate().any(hides)
        };
        let mut places =
            |text: &str| tag.places((ruler.width(text) + PADDING).min(WIDEST), viewport);
        let texts = tag.texts();
        let fitted = texts
            .iter()
            .find_map(|text| Some((text, places(text).into_iter().find(is_free)?)));
        // The highlighted label lies on top, so that the others stay where they are.
        let chosen = match fitted {
            Some((text, _)) if *text == texts[0] => fitted,
            _ if tag.is_lit => Some((&texts[0], places(&texts[0])[0])),
            _ => fitted,
        };
        taken.extend(fitted.map(|(_, place)| place));
        if let Some((text, place)) = chosen {
            let label = append(&layer, "span", "tag", text);
            set_class(&label, "lit", tag.is_lit);
            set_class(&label, "missed", tag.score.is_none());
            set_colour(&label, tag.class);
            for (property, pixels) in [
                ("left", place.x0),
                ("top", place.y0),
                ("width", place.width()),
            ] {
                set_pixels(&label, property, pixels);
            }
        }
    }
}
