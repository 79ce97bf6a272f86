//! The mouse, fingers and keys on the picture.

use std::cell::RefCell;
use std::rc::Rc;

use web_sys::{KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};

use super::dom::{element, on, on_click, on_resize, set_text};
use super::{App, boxes, painter, viewer};

/// What a button or a key zooms by.
const STEP: f32 = 1.5;
/// How much of the viewport an arrow key moves the picture by.
const STRIDE: f32 = 0.15;
/// The pixels of scrolling that zoom by a factor of e.
const WHEEL: f32 = 400.0;
const LINE_HEIGHT: f32 = 30.0;

type Point = (f32, f32);

pub(super) fn attach(app: App) {
    on_resize("viewport", move || viewer::redraw(app));
    on_click("zoom-in", move || viewer::nudge(app, STEP, (0.0, 0.0)));
    on_click("zoom-out", move || {
        viewer::nudge(app, STEP.recip(), (0.0, 0.0))
    });
    on_click("zoom", move || viewer::show_whole(app));
    on("viewport", "keydown", move |event| key(app, &event));
    on("viewport", "wheel", move |event| wheel(app, &event));
    on("viewport", "dblclick", move |event: MouseEvent| {
        if is_zoomed(app) {
            viewer::show_whole(app);
        } else {
            viewer::shift(app, STEP.powi(3), point(&event), point(&event));
        }
    });

    // The pointers that are down, by id.
    let down = Rc::new(RefCell::new(Vec::<(i32, Point)>::new()));
    let pointers = Rc::clone(&down);
    on("viewport", "pointerdown", move |event: PointerEvent| {
        if event.button() == 0 {
            _ = element("viewport").set_pointer_capture(event.pointer_id());
            (pointers.borrow_mut()).push((event.pointer_id(), point(&event)));
            hover(app, point(&event));
        }
    });
    let pointers = Rc::clone(&down);
    on("viewport", "pointermove", move |event: PointerEvent| {
        let mut pointers = pointers.borrow_mut();
        let (from, spread) = grip(&pointers);
        match pointers
            .iter_mut()
            .find(|(id, _)| *id == event.pointer_id())
        {
            Some((_, place)) => *place = point(&event),
            None => return hover(app, point(&event)),
        }
        let (to, new_spread) = grip(&pointers);
        viewer::shift(app, new_spread / spread, from, to);
    });
    for name in ["pointerup", "pointercancel"] {
        let pointers = Rc::clone(&down);
        on("viewport", name, move |event: PointerEvent| {
            (pointers.borrow_mut()).retain(|(id, _)| *id != event.pointer_id());
        });
    }
    on("viewport", "pointerleave", move |event: PointerEvent| {
        // A finger leaves as it lifts, before what it touched can be read.
        if event.pointer_type() != "touch" {
            hover(app, (-1.0, -1.0));
        }
    });
}

fn is_zoomed(app: App) -> bool {
    viewer::placement(app).is_some_and(|placed| placed.is_zoomed())
}

/// In the viewport's pixels.
fn point(event: &MouseEvent) -> Point {
    let viewport = element("viewport").get_bounding_client_rect();
    let (x, y) = (f64::from(event.client_x()), f64::from(event.client_y()));
    ((x - viewport.x()) as f32, (y - viewport.y()) as f32)
}

/// The middle of the first two pointers, and how far apart they are.
fn grip(pointers: &[(i32, Point)]) -> (Point, f32) {
    match *pointers {
        [] => ((0.0, 0.0), 1.0),
        [(_, only)] => (only, 1.0),
        [(_, a), (_, b), ..] => (
            (a.0.midpoint(b.0), a.1.midpoint(b.1)),
            (a.0 - b.0).hypot(a.1 - b.1).max(1.0),
        ),
    }
}

fn hover(app: App, point: Point) {
    let under = |placed: &viewer::Placement| placed.picture.overlap(&placed.viewport);
    let placed = viewer::placement(app).filter(|placed| under(placed).contains(point.0, point.1));
    let pixel = placed.map(|placed| placed.to_picture(point));
    boxes::point_at(app, pixel);
    painter::probe(app, pixel);
    if pixel.is_none() {
        set_text("reading", "");
    }
}

fn wheel(app: App, event: &WheelEvent) {
    let in_pixels = event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL;
    let pixels = event.delta_y() as f32 * if in_pixels { 1.0 } else { LINE_HEIGHT };
    // Once the whole picture is in view, scrolling on moves the page.
    if pixels < 0.0 || is_zoomed(app) {
        event.prevent_default();
        viewer::shift(app, (-pixels / WHEEL).exp(), point(event), point(event));
    }
}

/// The keyboard has no pointer, so it reads the pixel in the middle.
fn key(app: App, event: &KeyboardEvent) {
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return;
    }
    let (factor, by) = match event.key().as_str() {
        "+" | "=" => (STEP, (0.0, 0.0)),
        "-" => (STEP.recip(), (0.0, 0.0)),
        "0" | "Escape" => (0.0, (0.0, 0.0)),
        "ArrowLeft" => (1.0, (STRIDE, 0.0)),
        "ArrowRight" => (1.0, (-STRIDE, 0.0)),
        "ArrowUp" => (1.0, (0.0, STRIDE)),
        "ArrowDown" => (1.0, (0.0, -STRIDE)),
        _ => return,
    };
    event.prevent_default();
    viewer::nudge(app, factor, by);
    if let Some(placed) = viewer::placement(app) {
        hover(app, placed.viewport.centre());
    }
}
