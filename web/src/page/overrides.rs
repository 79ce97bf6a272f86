//! The controls that change how a picture is understood.

use thermoscope_vision::ReadAs;
use web_sys::{Event, HtmlElement, HtmlInputElement, HtmlOptionElement, HtmlSelectElement};

use super::dom::by_id;
use crate::js::listen;
use crate::protocol::Overrides;

/// Fills in the choices, and calls `changed` whenever the user makes one.
pub(super) fn attach(changed: impl Fn() + 'static) {
    let select: HtmlSelectElement = by_id("read-as");
    for choice in ReadAs::all() {
        HtmlOptionElement::new_with_text(choice.name())
            .and_then(|option| select.add_with_html_option_element(&option))
            .expect("a select takes options");
    }
    listen(
        &by_id::<HtmlElement>("overrides"),
        "change",
        move |_: Event| changed(),
    );
}

/// What the controls say now.
pub(super) fn chosen() -> Overrides {
    Overrides {
        read_as: by_id::<HtmlSelectElement>("read-as")
            .value()
            .parse()
            .unwrap_or_default(),
        tiles: by_id::<HtmlInputElement>("tiles").checked(),
    }
}
