//! A picture's detections, as boxes over it and as a list beside it.

use thermoscope_vision::Rect;
use web_sys::HtmlElement;

use super::dom::{append, by_id, set_class, set_data, set_style, set_text};
use crate::protocol::Object;

/// Within these shares of the top and right edges, a label turns inwards to stay on the picture.
const TOP_MARGIN: f32 = 0.06;
const RIGHT_MARGIN: f32 = 0.18;

#[derive(Default)]
pub(super) struct Boxes {
    width: f32,
    height: f32,
    /// Best first, down to the slider's minimum.
    objects: Vec<Object>,
}

impl Boxes {
    pub fn new(width: u32, height: u32, objects: Vec<Object>) -> Self {
        Self {
            width: width as f32,
            height: height as f32,
            objects,
        }
    }

    /// Replaces what is shown with the objects that score at least `threshold`.
    pub fn show(&self, threshold: f32) {
        let count = self
            .objects
            .partition_point(|object| object.score >= threshold);
        let shown = &self.objects[..count];
        set_text("summary", &summary(shown));

        set_text("rows", "");
        let rows = by_id("rows");
        for object in shown {
            add_row(&rows, object);
        }

        set_text("boxes", "");
        let overlay = by_id("boxes");
        // The best come last, and so lie on top.
        for object in shown.iter().rev() {
            let rect = object.rect.scale(self.width.recip(), self.height.recip());
            add_box(&overlay, object, rect);
        }
    }
}

/// Such as "person × 3, car × 1".
fn summary(objects: &[Object]) -> String {
    if objects.is_empty() {
        return "Nothing at this threshold.".to_owned();
    }
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for object in objects {
        match counts.iter_mut().find(|(class, _)| *class == object.class) {
            Some((_, count)) => *count += 1,
            None => counts.push((&object.class, 1)),
        }
    }
    let counts = counts
        .iter()
        .map(|(class, count)| format!("{class} × {count}"));
    counts.collect::<Vec<_>>().join(", ")
}

fn add_row(rows: &HtmlElement, object: &Object) {
    let row = append(rows, "li", "", "");
    let Rect { x0, y0, x1, y1 } = object.rect;
    set_data(&row, "testid", "detection");
    set_data(&row, "class", &object.class);
    set_data(&row, "score", &object.score.to_string());
    set_data(&row, "box", &format!("{x0:.2},{y0:.2},{x1:.2},{y1:.2}"));
    set_colour(&row, object);

    append(&row, "span", "class", &object.class);
    if let Some(temperature) = object.temperature {
        let text = format!("{:.1} °C, max {:.1}", temperature.mean, temperature.max);
        append(&row, "span", "temperature", &text);
    }
    append(&row, "span", "score", &format!("{:.2}", object.score));
}

/// `rect` is in shares of the picture's sides.
fn add_box(overlay: &HtmlElement, object: &Object, rect: Rect) {
    let outline = append(overlay, "div", "box", "");
    let (width, height) = (rect.width(), rect.height());
    for (property, share) in [
        ("left", rect.x0),
        ("top", rect.y0),
        ("width", width),
        ("height", height),
    ] {
        set_style(&outline, property, &format!("{}%", share * 100.0));
    }
    set_class(&outline, "at-top", rect.y0 < TOP_MARGIN);
    set_class(&outline, "at-right", rect.x0 > 1.0 - RIGHT_MARGIN);
    set_colour(&outline, object);
    append(
        &outline,
        "span",
        "",
        &format!("{} {:.2}", object.class, object.score),
    );
}

fn set_colour(element: &HtmlElement, object: &Object) {
    let [red, green, blue] = object.colour;
    set_style(element, "--colour", &format!("rgb({red} {green} {blue})"));
}
