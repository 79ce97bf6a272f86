//! The page's end of a worker.

use async_channel::{Receiver, unbounded};
use js_sys::{Array, Object, Reflect};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, BlobPropertyBag, ErrorEvent, MessageEvent, Url, Worker};

use super::download::Program;
use crate::js::{describe, listen};

const START: &str = concat!("\n", include_str!("../../js/worker-start.js"));

/// How many files or pictures go into one message, which is copied on the page's own thread.
pub(super) const BATCH: usize = 100;

/// After any error a worker is of no more use. Dropping this stops it.
pub(super) struct Remote {
    worker: Worker,
    script_url: String,
    /// A failure may come between calls.
    replies: Receiver<Result<Unread, String>>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Unread(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue);

impl Remote {
    /// The worker's thread starts while its module is still arriving.
    pub async fn start(program: &Program) -> Result<Self, String> {
        let remote = Self::spawn(&program.bindings().await?).map_err(describe)?;
        let first = Object::new();
        let module = program.module().await?;
        Reflect::set(&first, &"module".into(), &module).map_err(describe)?;
        remote.worker.post_message(&first).map_err(describe)?;
        Ok(remote)
    }

    fn spawn(bindings: &Blob) -> Result<Self, JsValue> {
        let kind = BlobPropertyBag::new();
        kind.set_type("text/javascript");
        let parts = Array::of2(bindings, &START.into());
        let script = Blob::new_with_blob_sequence_and_options(&parts, &kind)?;
        let script_url = Url::create_object_url_with_blob(&script)?;
        let (worker, (inbox, replies)) = (Worker::new(&script_url)?, unbounded());

        for name in ["error", "messageerror"] {
            let inbox = inbox.clone();
            listen(&worker, name, move |event: JsValue| {
                let reason = event.dyn_ref().map(ErrorEvent::message);
                _ = inbox.try_send(Err(reason.unwrap_or_else(|| "the worker stopped".into())));
            });
        }
        listen(&worker, "message", move |event: MessageEvent| {
            _ = inbox.try_send(read(event.data()).flatten());
        });
        Ok(Self {
            worker,
            script_url,
            replies,
        })
    }

    /// `Answer` is what the [protocol](crate::protocol) says that the request gives.
    pub async fn call<Answer: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
    ) -> Result<Answer, String> {
        let message = serde_wasm_bindgen::to_value(request).expect("a request is plain data");
        read(self.exchange(message).await?)
    }

    async fn exchange(&mut self, message: JsValue) -> Result<JsValue, String> {
        self.worker.post_message(&message).map_err(describe)?;
        let reply = self.replies.recv().await;
        Ok(reply.map_err(|error| error.to_string())??.0)
    }
}

fn read<T: DeserializeOwned>(value: JsValue) -> Result<T, String> {
    serde_wasm_bindgen::from_value(value).map_err(|error| error.to_string())
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.worker.terminate();
        _ = Url::revoke_object_url(&self.script_url);
    }
}
