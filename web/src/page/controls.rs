//! The controls that change how pictures are read and shown, and those of the batch.

use thermoscope_vision::{ReadAs, Shades};
use web_sys::{Event, HtmlInputElement, HtmlSelectElement};

use super::dom::{add_option, by_id, on, on_click};
use super::{App, actions, painter, strip, video};
use crate::protocol::Overrides;

pub(super) fn attach(app: App) {
    for name in ReadAs::all().map(ReadAs::name) {
        add_option(&by_id("read-as"), name, name);
    }
    for name in Shades::all().map(Shades::name) {
        add_option(&by_id("shades"), name, name);
    }
    on("overrides", "change", move |_: Event| {
        actions::look_again(app)
    });
    on("shades", "change", move |_: Event| {
        painter::repaint(app);
        strip::refresh(app);
        video::refresh(app);
    });
    on_click("cancel", move || actions::cancel(app));
    on_click("resume", move || actions::resume(app));
    on_click("clear", move || actions::clear(app));
}

pub(super) fn overrides() -> Overrides {
    Overrides {
        read_as: chosen("read-as").parse().unwrap_or_default(),
        size: chosen("size").parse().ok(),
        tiles: by_id::<HtmlInputElement>("tiles").checked(),
    }
}

/// `None` stands for the file's own colours.
pub(super) fn shades() -> Option<Shades> {
    let name = chosen("shades");
    Shades::all().find(|shades| shades.name() == name)
}

fn chosen(select: &str) -> String {
    by_id::<HtmlSelectElement>(select).value()
}
