//! The row of thumbnails. Only those near the view exist, however many pictures there are.

use std::collections::BTreeMap;
use std::rc::Rc;

use thermoscope_vision::{ReadAs, Shades};
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlCanvasElement, HtmlElement, ImageBitmap, KeyboardEvent};

use super::dom::{
    append, context, counted, element, on, on_resize, set_active, set_attribute, set_pixels,
    set_shown, step, target_index,
};
use super::library::{Item, Progress};
use super::{App, controls, painter, stage, video};

/// From one thumbnail to the next, in pixels; `.thumbnail` in the style sheet is a little narrower.
const PITCH: usize = 96;
/// The long side of a thumbnail's own pixels.
pub(super) const SIDE: u32 = 176;

#[derive(Default)]
pub(super) struct Strip(BTreeMap<usize, Thumbnail>);

struct Thumbnail {
    item: Rc<Item>,
    element: HtmlElement,
    canvas: HtmlCanvasElement,
    badge: HtmlElement,
    /// How its pixels were last asked for.
    asked: Option<(ReadAs, Option<Shades>)>,
}

pub(super) fn attach(app: App) {
    let choose = move |index: Option<usize>| {
        if let Some(item) = index.and_then(|index| app.library.get(index)) {
            video::stop(app);
            stage::choose(app, &item);
        }
    };
    on("strip", "click", move |event: Event| {
        choose(target_index(&event))
    });
    on("strip", "keydown", move |event: KeyboardEvent| {
        let from = app.stage.item().map(|item| item.index);
        choose(step(&event, from, app.library.len()));
    });
    on("strip", "scroll", move |_: Event| refresh(app));
    on_resize("strip", move || refresh(app));
}

/// Scrolls a picture's thumbnail into view.
pub(super) fn reveal(index: usize) {
    let (strip, left) = (element("strip"), (index * PITCH) as i32);
    if !strip.hidden() {
        let least = left + PITCH as i32 - strip.client_width();
        strip.set_scroll_left(strip.scroll_left().max(least).min(left));
    }
}

pub(super) fn refresh(app: App) {
    let (count, strip, track) = (app.library.len(), element("strip"), element("track"));
    // A lone picture needs no thumbnail while it has the stage.
    let is_wanted = count + usize::from(app.video.is_on()) > 1;
    set_shown("strip", is_wanted);
    set_pixels(&track, "width", (count * PITCH) as f32);
    let near = if is_wanted {
        let first = strip.scroll_left().max(0) as usize / PITCH;
        first.saturating_sub(1)..first + strip.client_width() as usize / PITCH + 3
    } else {
        0..0
    };

    let Strip(thumbnails) = &mut *app.strip.borrow_mut();
    let is_stale = |index: &usize, thumbnail: &mut Thumbnail| {
        let id = app.library.get(*index).map(|item| item.id);
        !near.contains(index) || id != Some(thumbnail.item.id)
    };
    for (_, stale) in thumbnails.extract_if(.., is_stale) {
        stale.element.remove();
        // This frees its pixels at once.
        stale.canvas.set_width(0);
    }
    set_active("strip", None);
    for item in near.filter_map(|index| app.library.get(index)) {
        let thumbnail = thumbnails.entry(item.index);
        let thumbnail = thumbnail.or_insert_with(|| Thumbnail::new(&track, item));
        thumbnail.update(app, count);
    }
    if is_wanted {
        painter::wake(app);
    }
}

impl Thumbnail {
    fn new(track: &HtmlElement, item: Rc<Item>) -> Self {
        let element = append(track, "div", "thumbnail", "");
        for (name, value) in [
            ("id", &*format!("thumbnail-{}", item.index)),
            ("role", "option"),
            ("title", &item.path),
            ("aria-posinset", &(item.index + 1).to_string()),
            ("data-testid", "thumbnail"),
            ("data-index", &item.index.to_string()),
        ] {
            set_attribute(&element, name, value);
        }
        set_pixels(&element, "left", (item.index * PITCH) as f32);
        let canvas: HtmlCanvasElement = append(&element, "canvas", "", "").unchecked_into();
        canvas.set_width(0);
        Self {
            badge: append(&element, "span", "", ""),
            item,
            element,
            canvas,
            asked: None,
        }
    }

    fn update(&self, app: App, count: usize) {
        let (state, badge, words) = match self.item.state() {
            Progress::Waiting => ("waiting", String::new(), "waiting".into()),
            Progress::Cancelled => ("cancelled", String::new(), "not looked at".into()),
            Progress::Failed(_) => ("failed", "failed".into(), "failed".into()),
            Progress::Done(findings) => {
                let (filter, objects) = (app.filter.borrow(), findings.objects.iter());
                let kept = objects.filter(|object| filter.keeps(&object.found)).count();
                ("done", kept.to_string(), counted(kept, "box", "boxes"))
            }
        };
        let is_chosen = app.stage.has(&self.item);
        self.badge.set_text_content(Some(&badge));
        for (name, value) in [
            ("data-state", state),
            ("aria-label", &format!("{}, {words}", self.item.path)),
            ("aria-selected", &is_chosen.to_string()),
            ("aria-setsize", &count.to_string()),
        ] {
            set_attribute(&self.element, name, value);
        }
        if is_chosen {
            set_active("strip", Some(&self.element));
        }
    }
}

/// A picture whose thumbnail lacks its pixels, which then count as asked for. Pictures that are
/// still waiting leave the cores to the detector.
pub(super) fn next_unpainted(app: App) -> Option<Rc<Item>> {
    let wanted = Some((controls::overrides().read_as, controls::shades()));
    let mut strip = app.strip.borrow_mut();
    let thumbnail = strip.0.values_mut().rev().find(|thumbnail| {
        thumbnail.asked != wanted
            && matches!(
                thumbnail.item.state(),
                Progress::Done(_) | Progress::Cancelled
            )
    })?;
    thumbnail.asked = wanted;
    Some(Rc::clone(&thumbnail.item))
}

pub(super) fn paint(app: App, item: &Item, bitmap: &ImageBitmap) {
    let strip = app.strip.borrow();
    let thumbnail = strip.0.get(&item.index);
    if let Some(Thumbnail { canvas, .. }) = thumbnail.filter(|found| found.item.id == item.id) {
        canvas.set_width(bitmap.width());
        canvas.set_height(bitmap.height());
        _ = context(canvas).draw_image_with_image_bitmap(bitmap, 0.0, 0.0);
    }
    bitmap.close();
}
