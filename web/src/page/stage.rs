//! What is on the stage: nothing, a picture, the reason why there is none, or a video.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use web_sys::ImageBitmap;

use super::dom::{set_mode, set_text};
use super::library::{Item, Progress};
use super::{App, boxes, painter, strip, viewer};
use crate::protocol::Findings;

#[derive(Default)]
pub(super) struct Stage {
    /// The picture that is chosen. Its pixels may still be on their way.
    item: RefCell<Option<Rc<Item>>>,
    /// The id of the picture whose pixels are there.
    painted: Cell<Option<u32>>,
    /// Whether a later picture takes the stage when it finishes.
    following: Cell<bool>,
}

impl Stage {
    pub fn item(&self) -> Option<Rc<Item>> {
        self.item.borrow().clone()
    }

    /// The chosen picture, once it is to be seen.
    pub fn visible(&self) -> Option<Rc<Item>> {
        self.item()
            .filter(|item| Some(item.id) == self.painted.get())
    }

    pub fn has(&self, item: &Item) -> bool {
        self.item().is_some_and(|chosen| chosen.id == item.id)
    }
}

pub(super) fn follow(app: App) {
    app.stage.following.set(true);
    set_mode("busy", true);
}

/// A picture has finished, with these pixels unless it failed.
pub(super) fn offer(app: App, item: &Rc<Item>, bitmap: Option<ImageBitmap>) {
    let stage = &app.stage;
    let is_later = stage.item().is_none_or(|shown| shown.index < item.index);
    if stage.has(item) || (stage.following.get() && is_later) {
        stage.item.replace(Some(Rc::clone(item)));
        show(app, item, bitmap);
        strip::reveal(item.index);
    } else if let Some(bitmap) = bitmap {
        bitmap.close();
    }
}

/// The user has chosen a picture.
pub(super) fn choose(app: App, item: &Rc<Item>) {
    app.stage.following.set(false);
    app.stage.item.replace(Some(Rc::clone(item)));
    match item.state() {
        Progress::Failed(_) => show(app, item, None),
        _ => painter::repaint(app),
    }
    strip::reveal(item.index);
    strip::refresh(app);
}

/// Shows the chosen picture's pixels and its boxes together, or else why it failed.
pub(super) fn show(app: App, item: &Item, bitmap: Option<ImageBitmap>) {
    let Some(bitmap) = bitmap else {
        if let Progress::Failed(reason) = item.state() {
            show_error(app, &item.path, &reason);
        }
        return;
    };
    let is_new = app.stage.painted.replace(Some(item.id)) != Some(item.id);
    show_pixels(app, &item.path, bitmap, is_new, item.findings().as_deref());
    set_text("credit", item.credit.as_deref().unwrap_or_default());
    boxes::set(app, item.findings(), item.marking.borrow().clone());
}

pub(super) fn show_frame(app: App, name: &str, bitmap: ImageBitmap, findings: Findings) {
    show_pixels(app, name, bitmap, false, Some(&findings));
    boxes::set(app, Some(Rc::new(findings)), None);
}

fn show_pixels(
    app: App,
    name: &str,
    bitmap: ImageBitmap,
    is_new: bool,
    findings: Option<&Findings>,
) {
    set_mode("shown", true);
    set_mode("busy", false);
    set_text("message", "");
    set_text("reading", "");
    set_text("name", name);
    let input = findings.map_or("Not looked at yet.".into(), |found| found.input.to_string());
    let text = format!("{} × {}. {input}", bitmap.width(), bitmap.height());
    set_text("input", &text);
    viewer::show(app, Some(bitmap), is_new);
}

pub(super) fn show_error(app: App, name: &str, reason: &str) {
    blank(app, &format!("{name}: {reason}."));
}

/// Lets go of the chosen picture.
pub(super) fn empty(app: App, message: &str) {
    app.stage.item.take();
    app.stage.following.set(false);
    blank(app, message);
}

fn blank(app: App, message: &str) {
    app.stage.painted.take();
    set_mode("shown", false);
    set_text("message", message);
    set_text("credit", "");
    viewer::show(app, None, true);
    boxes::set(app, None, None);
}

/// The boxes are about to be found anew.
pub(super) fn outdate(app: App) {
    set_mode("busy", app.stage.visible().is_some());
    boxes::set(app, None, None);
}
