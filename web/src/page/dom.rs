//! The DOM calls that cannot fail on `index.html`. Text only ever goes in as text.

use wasm_bindgen::JsCast;
use web_sys::{Document, HtmlElement, Window};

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

/// Replaces all that an element holds.
pub(super) fn set_text(id: &str, text: &str) {
    by_id::<HtmlElement>(id).set_text_content(Some(text));
}

/// Makes an element the last child of `parent`.
pub(super) fn append(parent: &HtmlElement, tag: &str, class: &str, text: &str) -> HtmlElement {
    let child = document().create_element(tag).expect("a valid tag");
    child.set_class_name(class);
    child.set_text_content(Some(text));
    parent.append_child(&child).expect("a new element fits");
    child.unchecked_into()
}

/// Sets the attribute `data-{name}`.
pub(super) fn set_data(element: &HtmlElement, name: &str, value: &str) {
    element.dataset().set(name, value).expect("a valid name");
}

pub(super) fn set_style(element: &HtmlElement, property: &str, value: &str) {
    let style = element.style();
    style
        .set_property(property, value)
        .expect("a writable style");
}

pub(super) fn set_class(element: &HtmlElement, class: &str, on: bool) {
    let classes = element.class_list();
    classes.toggle_with_force(class, on).expect("a valid class");
}
