//! The DOM calls that cannot fail on `index.html`. Text only ever goes in as text.

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use web_sys::{
    CanvasRenderingContext2d, Document, Element, Event, HtmlCanvasElement, HtmlElement,
    HtmlOptionElement, HtmlSelectElement, KeyboardEvent, ResizeObserver, Window,
};

use crate::js::{listen, settle};

pub(super) fn window() -> Window {
    web_sys::window().expect("the page runs in a window")
}

fn document() -> Document {
    window().document().expect("a window has a document")
}

/// The element of `index.html` with this id.
pub(super) fn by_id<T: JsCast>(id: &str) -> T {
    let element = document().get_element_by_id(id);
    element
        .unwrap_or_else(|| panic!("index.html has no #{id}"))
        .unchecked_into()
}

/// [`by_id`], where the element's kind does not matter.
pub(super) fn element(id: &str) -> HtmlElement {
    by_id(id)
}

/// Calls `handler` on each event called `name` at the element with this id.
pub(super) fn on<E: JsCast>(id: &str, name: &str, handler: impl Fn(E) + 'static) {
    listen(&element(id), name, handler);
}

pub(super) fn on_click(id: &str, handler: impl Fn() + 'static) {
    on(id, "click", move |_: Event| handler());
}

pub(super) fn on_resize(id: &str, handler: impl Fn() + 'static) {
    let handler = Closure::<dyn Fn()>::new(handler).into_js_value();
    let observer = ResizeObserver::new(handler.unchecked_ref()).expect("it is a function");
    observer.observe(&element(id));
}

/// Replaces all that an element holds.
pub(super) fn set_text(id: &str, text: &str) {
    element(id).set_text_content(Some(text));
}

pub(super) fn set_shown(id: &str, shown: bool) {
    element(id).set_hidden(!shown);
}

/// An element that is not in the document.
pub(super) fn create<T: JsCast>(tag: &str) -> T {
    let element = document().create_element(tag).expect("a valid tag");
    element.unchecked_into()
}

/// Makes an element the last child of `parent`.
pub(super) fn append(parent: &HtmlElement, tag: &str, class: &str, text: &str) -> HtmlElement {
    let child: HtmlElement = create(tag);
    if !class.is_empty() {
        child.set_class_name(class);
    }
    if !text.is_empty() {
        child.set_text_content(Some(text));
    }
    parent.append_child(&child).expect("a new element fits");
    child
}

pub(super) fn add_option(select: &HtmlSelectElement, text: &str, value: &str) {
    HtmlOptionElement::new_with_text_and_value(text, value)
        .and_then(|option| select.add_with_html_option_element(&option))
        .expect("a select takes options");
}

pub(super) fn set_attribute(element: &HtmlElement, name: &str, value: &str) {
    element.set_attribute(name, value).expect("a valid name");
}

/// Marks one of a list box's options as the one that the keyboard is on.
pub(super) fn set_active(list: &str, option: Option<&HtmlElement>) {
    let id = option.map_or_default(|option| option.id());
    set_attribute(&element(list), "aria-activedescendant", &id);
}

pub(super) fn set_style(element: &HtmlElement, property: &str, value: &str) {
    let style = element.style();
    style
        .set_property(property, value)
        .expect("a writable style");
}

pub(super) fn set_pixels(element: &HtmlElement, property: &str, pixels: f32) {
    set_style(element, property, &format!("{pixels}px"));
}

pub(super) fn set_colour(element: &HtmlElement, class: usize) {
    let [red, green, blue] = thermoscope_vision::class_colour(class);
    set_style(element, "--colour", &format!("rgb({red} {green} {blue})"));
}

pub(super) fn set_class(element: &HtmlElement, class: &str, on: bool) {
    let classes = element.class_list();
    classes.toggle_with_force(class, on).expect("a valid class");
}

/// Sets one of the classes on `main` that the style sheet lays the page out by.
pub(super) fn set_mode(class: &str, on: bool) {
    set_class(&element("app"), class, on);
}

/// The event's target or its nearest ancestor that has the attribute `data-{name}`, and its value.
pub(super) fn target_data(event: &Event, name: &str) -> Option<(HtmlElement, String)> {
    let target: Element = event.target()?.dyn_into().ok()?;
    let found = target.closest(&format!("[data-{name}]")).ok()??;
    let value = found.get_attribute(&format!("data-{name}"))?;
    Some((found.unchecked_into(), value))
}

/// The `data-index` of what an event happened in.
pub(super) fn target_index(event: &Event) -> Option<usize> {
    target_data(event, "index")?.1.parse().ok()
}

/// Where a key leads in a list of `count` options. It then does nothing else.
pub(super) fn step(event: &KeyboardEvent, from: Option<usize>, count: usize) -> Option<usize> {
    let last = count.checked_sub(1)?;
    let to = match event.key().as_str() {
        "ArrowDown" | "ArrowRight" => from.map_or(0, |from| from + 1),
        "ArrowUp" | "ArrowLeft" => from.map_or(last, |from| from.saturating_sub(1)),
        "Home" => 0,
        "End" => last,
        _ => return None,
    };
    event.prevent_default();
    Some(to.min(last))
}

pub(super) fn context(canvas: &HtmlCanvasElement) -> CanvasRenderingContext2d {
    let context = canvas.get_context("2d").ok().flatten();
    context
        .expect("the canvas has no other kind of context")
        .unchecked_into()
}

pub(super) fn now() -> f64 {
    window().performance().expect("a window has a clock").now()
}

/// Lets the browser draw and take input, for at least this long.
pub(super) async fn pause(milliseconds: i32) {
    let timer = Promise::new(&mut |wake, _| {
        _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(&wake, milliseconds);
    });
    _ = settle::<JsValue>(timer).await;
}

/// Such as "1 miss" or "2 misses".
pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
