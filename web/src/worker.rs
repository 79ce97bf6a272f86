//! What every worker does: take the page's requests one at a time, and answer each.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Array;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DedicatedWorkerGlobalScope, ImageBitmap, MessageEvent, PromiseRejectionEvent};

use crate::js::{describe, listen};

/// What a request gives.
#[derive(Serialize)]
#[serde(transparent)]
pub(crate) struct Answer {
    #[serde(with = "serde_wasm_bindgen::preserve")]
    value: JsValue,
    /// The parts of it that move to the page, and are not copied.
    #[serde(skip)]
    moved: Vec<ImageBitmap>,
}

impl Answer {
    pub fn new(value: &impl Serialize) -> Self {
        Self {
            value: serde_wasm_bindgen::to_value(value).expect("an answer is plain data"),
            moved: Vec::new(),
        }
    }

    pub fn moving(mut self, bitmap: Option<&ImageBitmap>) -> Self {
        self.moved.extend(bitmap.cloned());
        self
    }
}

/// Takes over the worker's messages.
pub(crate) fn serve<State: Default + 'static, Request: DeserializeOwned>(
    answer: impl AsyncFn(&mut State, Request) -> Result<Answer, String> + Copy + 'static,
) {
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        send(Err(panic.payload_as_str().unwrap_or("it panicked").into()));
    }));
    // A trap inside a promise's callback raises no error event that the page could see.
    listen(
        &scope(),
        "unhandledrejection",
        |event: PromiseRejectionEvent| send(Err(describe(event.reason()))),
    );

    let state = Rc::new(Cell::new(State::default()));
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        let state = Rc::clone(&state);
        spawn_local(async move {
            let mut held = state.take();
            let reply = match serde_wasm_bindgen::from_value(event.data()) {
                Ok(request) => answer(&mut held, request).await,
                Err(error) => Err(error.to_string()),
            };
            state.set(held);
            send(reply);
        });
    });
    // This replaces the handler that started the module.
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
}

fn send(reply: Result<Answer, String>) {
    let moved: Array = reply.iter().flat_map(|answer| &answer.moved).collect();
    let message = serde_wasm_bindgen::to_value(&reply).expect("a reply is plain data");
    scope()
        .post_message_with_transfer(&message, &moved)
        .expect("a reply can be cloned");
}

pub(crate) fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
