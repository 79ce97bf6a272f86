//! The sample pictures, which `cargo xtask site` lists in the document.

use js_sys::Array;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Blob, Event, File, HtmlElement, Response};

use super::dom::{element, on, set_text, target_data, window};
use super::download::fetch;
use super::{App, actions};
use crate::js::{describe, settle};
use crate::protocol::Arrival;

pub(super) fn attach(app: App) {
    on("samples", "click", move |event: Event| {
        if let Some((button, name)) = target_data(&event, "sample") {
            spawn_local(async move {
                if let Err(reason) = open(app, &button, name).await {
                    set_text("notice", &format!("Please reload the page: {reason}."));
                }
            });
        }
    });
    // Until now a click would have been lost.
    _ = element("samples").remove_attribute("disabled");
}

async fn open(app: App, button: &HtmlElement, name: String) -> Result<(), String> {
    window().scroll_to_with_x_and_y(0.0, 0.0);
    let blob: Blob = settle(fetch(&format!("gallery/{name}"), Response::blob, false)).await?;
    let file = File::new_with_blob_sequence(&Array::of1(&blob), &name).map_err(describe)?;
    let credit = button.get_attribute("data-credit");
    actions::add_pictures(app, vec![Arrival { file, path: name }], credit.as_deref());
    Ok(())
}
