//! Promises, exceptions and events in Rust's terms.

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Event, EventTarget};

/// The message of a thrown value.
pub(crate) fn describe(thrown: JsValue) -> String {
    match thrown.dyn_ref::<js_sys::Error>() {
        Some(error) => error.message().into(),
        None => thrown.as_string().unwrap_or_else(|| format!("{thrown:?}")),
    }
}

/// Waits for a promise that is known to give a `T`.
pub(crate) async fn settle<T: JsCast>(promise: Promise) -> Result<T, String> {
    let value = JsFuture::from(promise).await.map_err(describe)?;
    Ok(value.unchecked_into())
}

/// Calls `handler` on each event called `name`, for as long as the page or worker lives.
pub(crate) fn listen<E: JsCast>(target: &EventTarget, name: &str, handler: impl Fn(E) + 'static) {
    let handler =
        Closure::<dyn Fn(Event)>::new(move |event: Event| handler(event.unchecked_into()));
    target
        .add_event_listener_with_callback(name, handler.into_js_value().unchecked_ref())
        .expect("a function is a valid listener");
}
