//! What the page shows: the latest picture or its error, the threshold, and the status line.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use wasm_bindgen::JsCast;
use web_sys::{
    CanvasRenderingContext2d, Event, HtmlCanvasElement, HtmlElement, HtmlInputElement, ImageBitmap,
};

use super::boxes::Boxes;
use super::dom::{by_id, set_class, set_data, set_style, set_text};
use super::settings::{Backend, Settings};
use crate::js::listen;
use crate::protocol::Picture;

/// The canvas's longest side. Phones refuse canvases much larger.
const CANVAS_LIMIT: f64 = 3072.0;

pub(super) struct View {
    app: HtmlElement,
    status: HtmlElement,
    threshold: Cell<f32>,
    boxes: RefCell<Boxes>,
    /// How many pictures the user has given, and how many of them are finished.
    accepted: Cell<usize>,
    done: Cell<usize>,
}

impl View {
    pub fn attach(settings: &Settings) -> Rc<Self> {
        let view = Rc::new(Self {
            app: by_id("app"),
            status: by_id("status"),
            threshold: Cell::default(),
            boxes: RefCell::default(),
            accepted: Cell::default(),
            done: Cell::default(),
        });
        view.set_threshold(settings.threshold);

        let slider: HtmlInputElement = by_id("slider");
        // Steps count from the minimum, which must therefore be a whole step.
        let minimum = (settings.lowest_threshold() * 100.0).ceil() / 100.0;
        slider.set_min(&minimum.to_string());
        slider.set_value(&settings.threshold.to_string());
        let shared = Rc::clone(&view);
        listen(&slider.clone(), "input", move |_: Event| {
            shared.set_threshold(slider.value_as_number() as f32);
        });
        view
    }

    /// Whether the user has yet to give a picture.
    pub fn is_unused(&self) -> bool {
        self.accepted.get() == 0
    }

    pub fn show_dragging(&self, dragging: bool) {
        set_class(&self.app, "dragging", dragging);
    }

    /// A picture has joined the queue.
    pub fn show_accepted(&self) {
        self.accepted.update(|count| count + 1);
        set_class(&self.app, "busy", true);
        set_text("status", "Looking…");
    }

    /// A worker is ready.
    pub fn show_backend(&self, backend: Backend) {
        set_data(&self.status, "backend", backend.id());
        if self.is_unused() {
            set_text("status", &format!("Ready, on {}", backend.label()));
        }
    }

    /// Says something about the choice of backend.
    pub fn show_note(&self, note: &str) {
        set_text("note", note);
    }

    pub fn show_fallback(&self, reason: &str) {
        self.show_note(&format!("Using the CPU instead of WebGPU: {reason}."));
    }

    /// Says whether a user's weights are now in use.
    pub fn show_weights(&self, name: &str, outcome: Result<(), String>) {
        set_text(
            "weights",
            &match outcome {
                Ok(()) => format!("Using the weights in {name}."),
                Err(reason) => format!("{name} was not loaded: {reason}."),
            },
        );
    }

    /// No worker could start.
    pub fn show_broken(&self, reason: &str) {
        set_text("message", &format!("Please reload the page: {reason}."));
        set_text("status", "Not loaded");
    }

    /// Replaces the picture, or shows why there is none. `data-done` changes last.
    pub fn show_finished(&self, name: &str, outcome: Result<(Picture, Backend), String>) {
        set_class(&self.app, "shown", outcome.is_ok());
        match outcome {
            Ok((picture, backend)) => self.show_picture(name, picture, backend),
            Err(reason) => {
                self.set_boxes(Boxes::default());
                set_text("message", &format!("{name}: {reason}."));
                set_text("status", "Try another picture");
            }
        }
        self.done.update(|count| count + 1);
        set_class(&self.app, "busy", self.done < self.accepted);
        set_data(&self.status, "done", &self.done.get().to_string());
    }

    fn show_picture(&self, name: &str, picture: Picture, backend: Backend) {
        let (width, height) = (picture.bitmap.width(), picture.bitmap.height());
        paint(picture.bitmap);
        self.set_boxes(Boxes::new(width, height, picture.objects));
        set_text("message", "");
        set_text("name", name);
        set_text("input", &format!("{width} × {height}. {}", picture.input));

        let milliseconds = picture.milliseconds;
        set_text(
            "status",
            &format!("{milliseconds:.0} ms on {}", backend.label()),
        );
        set_data(&self.status, "ms", &format!("{milliseconds:.1}"));
    }

    fn set_boxes(&self, boxes: Boxes) {
        boxes.show(self.threshold.get());
        self.boxes.replace(boxes);
    }

    fn set_threshold(&self, threshold: f32) {
        self.threshold.set(threshold);
        set_text("threshold", &format!("{threshold:.2}"));
        self.boxes.borrow().show(threshold);
    }
}

fn paint(bitmap: ImageBitmap) {
    let (width, height) = (f64::from(bitmap.width()), f64::from(bitmap.height()));
    set_style(&by_id("picture"), "--aspect", &(width / height).to_string());

    let scale = (CANVAS_LIMIT / width.max(height)).min(1.0);
    let (width, height) = ((width * scale).ceil(), (height * scale).ceil());
    let canvas: HtmlCanvasElement = by_id("canvas");
    canvas.set_width(width as u32);
    canvas.set_height(height as u32);
    let context = canvas.get_context("2d").ok().flatten();
    context
        .expect("the canvas has no other kind of context")
        .unchecked_into::<CanvasRenderingContext2d>()
        .draw_image_with_image_bitmap_and_dw_and_dh(&bitmap, 0.0, 0.0, width, height)
        .expect("the bitmap is open");
    bitmap.close();
}
