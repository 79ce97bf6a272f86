//! A worker: holds a detector and answers the page's requests.

mod session;

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent, PromiseRejectionEvent};

use crate::js::{describe, listen};
use crate::protocol::{Reply, Request};
use session::Session;

/// Takes over the worker's messages.
pub fn start() {
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        let reason = panic.payload_as_str().unwrap_or("the detector panicked");
        send(&Reply::Failed(reason.to_owned()));
    }));
    // A trap inside a promise's callback raises no error event that the page could see.
    listen(
        &scope(),
        "unhandledrejection",
        |event: PromiseRejectionEvent| {
            send(&Reply::Failed(describe(event.reason())));
        },
    );

    let session = Rc::new(Cell::new(None));
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        let session = Rc::clone(&session);
        spawn_local(async move {
            let mut held = session.take();
            let reply = answer(&mut held, event.data()).await;
            session.set(held);
            send(&reply.unwrap_or_else(Reply::Failed));
        });
    });
    // This replaces the handler that started the module.
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
}

async fn answer(session: &mut Option<Session>, message: JsValue) -> Result<Reply, String> {
    let request = serde_wasm_bindgen::from_value(message).map_err(|error| error.to_string())?;
    match (request, session.as_ref()) {
        (Request::Load { weights, threshold }, _) => {
            *session = Some(Session::open(&weights, threshold).await?);
            Ok(Reply::Loaded)
        }
        (Request::Rehearse { width, height }, Some(session)) => {
            session.rehearse(width, height).await.map(Reply::Timed)
        }
        (Request::Detect(file, overrides), Some(session)) => session.detect(&file, overrides).await,
        (_, None) => Err("the weights are not loaded".to_owned()),
    }
}

fn send(reply: &Reply) {
    let moved = Array::new();
    if let Reply::Detected(picture) = reply {
        moved.push(&picture.bitmap);
    }
    let message = serde_wasm_bindgen::to_value(reply).expect("a reply is plain data");
    scope()
        .post_message_with_transfer(&message, &moved)
        .expect("a reply can be cloned");
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
