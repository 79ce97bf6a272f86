//! The page's end of a worker.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Array, Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, BlobPropertyBag, ErrorEvent, File, MessageEvent, Url, Worker};

use super::download::{Program, Weights};
use crate::js::{describe, listen, settle};
use crate::protocol::{Overrides, Picture, Reply, Request};

/// Follows wasm-bindgen's script: the worker's first message is its module, already compiled.
const START: &str = "\nonmessage = (event) => wasm_bindgen.initSync(event.data);";

/// A worker with a detector in it. After any error it is of no more use; dropping it stops it.
pub(super) struct Remote {
    worker: Worker,
    script_url: String,
    inbox: Rc<RefCell<Inbox>>,
}

#[derive(Default)]
struct Inbox {
    /// Resolves the promise that a call is waiting on.
    wake: Option<Function>,
    reply: Option<Reply>,
    /// Why the worker failed. It may do so between calls.
    failure: Option<String>,
}

impl Inbox {
    fn deliver(&mut self, reply: Reply) {
        match reply {
            // A panic is followed by the trap that it causes, which says less.
            Reply::Failed(reason) => _ = self.failure.get_or_insert(reason),
            reply => self.reply = Some(reply),
        }
        if let Some(wake) = self.wake.take() {
            wake.call0(&JsValue::NULL).expect("resolving cannot throw");
        }
    }
}

impl Remote {
    /// Starts a worker that finds everything that scores at least `threshold`. Its thread and its
    /// module start while the weights are still arriving.
    pub async fn start(
        program: &Program,
        weights: &Weights,
        threshold: f32,
    ) -> Result<Self, String> {
        let mut remote = Self::spawn(&program.bindings().await?).map_err(describe)?;
        let first = Object::new();
        let module = program.module().await?;
        Reflect::set(&first, &"module".into(), &module).map_err(describe)?;
        remote.worker.post_message(&first).map_err(describe)?;

        let weights = weights.bytes().await?;
        remote.call(Request::Load { weights, threshold }).await?;
        Ok(remote)
    }

    fn spawn(bindings: &Blob) -> Result<Self, JsValue> {
        let kind = BlobPropertyBag::new();
        kind.set_type("text/javascript");
        let parts = Array::of2(bindings, &START.into());
        let script = Blob::new_with_blob_sequence_and_options(&parts, &kind)?;
        let script_url = Url::create_object_url_with_blob(&script)?;
        let remote = Self {
            worker: Worker::new(&script_url)?,
            script_url,
            inbox: Rc::default(),
        };

        let inbox = Rc::clone(&remote.inbox);
        listen(&remote.worker, "message", move |event: MessageEvent| {
            let reply = serde_wasm_bindgen::from_value(event.data());
            let reply = reply.unwrap_or_else(|error| Reply::Failed(error.to_string()));
            inbox.borrow_mut().deliver(reply);
        });
        for name in ["error", "messageerror"] {
            let inbox = Rc::clone(&remote.inbox);
            listen(&remote.worker, name, move |event: JsValue| {
                let reason = event.dyn_ref().map(ErrorEvent::message);
                let reason = reason.unwrap_or_else(|| "the worker stopped".to_owned());
                inbox.borrow_mut().deliver(Reply::Failed(reason));
            });
        }
        Ok(remote)
    }

    /// The milliseconds that a made-up frame of this size takes.
    pub async fn rehearse(&mut self, width: usize, height: usize) -> Result<f64, String> {
        match self.call(Request::Rehearse { width, height }).await? {
            Reply::Timed(milliseconds) => Ok(milliseconds),
            _ => Err(OUT_OF_TURN.to_owned()),
        }
    }

    /// The outer error is the worker's, the inner one the file's.
    pub async fn detect(
        &mut self,
        file: &File,
        overrides: Overrides,
    ) -> Result<Result<Picture, String>, String> {
        match self.call(Request::Detect(file.clone(), overrides)).await? {
            Reply::Detected(picture) => Ok(Ok(picture)),
            Reply::Refused(reason) => Ok(Err(reason)),
            _ => Err(OUT_OF_TURN.to_owned()),
        }
    }

    async fn call(&mut self, request: Request) -> Result<Reply, String> {
        if self.inbox.borrow().failure.is_none() {
            let message = serde_wasm_bindgen::to_value(&request).expect("a request is plain data");
            self.worker.post_message(&message).map_err(describe)?;
            let answered = Promise::new(&mut |wake, _| self.inbox.borrow_mut().wake = Some(wake));
            settle::<JsValue>(answered).await?;
        }
        let mut inbox = self.inbox.borrow_mut();
        match &inbox.failure {
            Some(reason) => Err(reason.clone()),
            None => inbox.reply.take().ok_or_else(|| OUT_OF_TURN.to_owned()),
        }
    }
}

const OUT_OF_TURN: &str = "the worker answered out of turn";

impl Drop for Remote {
    fn drop(&mut self) {
        self.worker.terminate();
        _ = Url::revoke_object_url(&self.script_url);
    }
}
