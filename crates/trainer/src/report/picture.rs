//! A small grey picture with its boxes, as SVG round a PNG.

use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};
use maud::{Html, html};
use thermoscope_dataset::Labels;
use thermoscope_vision::{Plane, Rect};

use super::colour;

/// The longest side of a picture in a report.
const SIDE: f32 = 320.0;

pub(super) struct Picture<'a> {
    /// The part that is shown, in the pixels of the labels.
    pub window: Rect,
    pub labels: &'a Labels,
    /// The box that it is shown for.
    pub marked: Option<Rect>,
    pub file: &'a Path,
    pub caption: String,
}

impl Picture<'_> {
    /// `view` gives the window at a width and a height.
    pub fn draw(&self, view: impl FnOnce(Rect, usize, usize) -> Plane) -> Html {
        let window = self.window;
        let zoom = SIDE / window.width().max(window.height());
        let [width, height] =
            [window.width(), window.height()].map(|side| ((side * zoom).round() as usize).max(1));
        let png = BASE64_STANDARD.encode(view(window, width, height).encode_png());
        let outline = |rect: Rect, kind: &str, colour: Option<String>| {
            let rect = rect.translate(-window.x0, -window.y0).scale(zoom, zoom);
            let [x, y, width, height] =
                [rect.x0, rect.y0, rect.width(), rect.height()].map(|value| format!("{value:.1}"));
            html! { rect class=(kind) stroke=[colour] x=(x) y=(y) width=(width) height=(height) {} }
        };
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        html! {
            figure.picture {
                svg role="img" aria-label=(name) viewBox={ "0 0 " (width) " " (height) } {
                    image width=(width) height=(height) href={ "data:image/png;base64," (png) } {}
                    @for region in &self.labels.ignore { (outline(*region, "ignored", None)) }
                    @for object in &self.labels.objects {
                        (outline(object.rect, "true", Some(colour(object.class))))
                    }
                    @if let Some(rect) = self.marked {
                        (outline(rect, "halo", None)) (outline(rect, "marked", None))
                    }
                }
                figcaption { (self.caption) small title=(self.file.display()) { (name) } }
            }
        }
    }
}
