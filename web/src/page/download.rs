//! The site's large files. Each is fetched once, and kept for workers that start later.

use js_sys::{ArrayBuffer, Promise, WebAssembly};
use thermoscope_model::LARGEST_WEIGHTS;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use web_sys::{Blob, File, Response};

use super::dom::window;
use crate::js::{describe, settle};

/// The weights file, on its way or here.
#[derive(Clone)]
pub(super) struct Weights(Promise);

impl Weights {
    pub fn fetch() -> Self {
        Self(fetch(
            "street.safetensors".to_owned(),
            Response::array_buffer,
        ))
    }

    /// A user's own.
    pub fn read(file: &File) -> Result<Self, String> {
        match file.size() as u64 {
            0..=LARGEST_WEIGHTS => Ok(Self(file.array_buffer())),
            _ => Err("a weights file is at most 1 GiB".to_owned()),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        js_sys::Object::is(&self.0, &other.0)
    }

    pub async fn bytes(&self) -> Result<ArrayBuffer, String> {
        settle(self.0.clone()).await
    }
}

/// A worker's code, on its way or here.
pub(super) struct Program {
    bindings: Promise,
    module: Promise,
}

impl Program {
    /// `binary` is the name of one of this crate's worker binaries.
    pub fn fetch(binary: &str) -> Self {
        Self {
            bindings: fetch(format!("{binary}.js"), Response::blob),
            module: fetch(format!("{binary}_bg.wasm"), compile),
        }
    }

    /// The script that wasm-bindgen made for the module.
    pub async fn bindings(&self) -> Result<Blob, String> {
        settle(self.bindings.clone()).await
    }

    pub async fn module(&self) -> Result<WebAssembly::Module, String> {
        settle(self.module.clone()).await
    }
}

/// Starts a download at once; the promise gives what `read` makes of the response.
fn fetch(path: String, read: fn(&Response) -> Result<Promise, JsValue>) -> Promise {
    let response = window().fetch_with_str(&path);
    let body = async move {
        let response: Response = settle(response).await?;
        if !response.ok() {
            return Err(format!("the server answered {}", response.status()));
        }
        settle(read(&response).map_err(describe)?).await
    };
    future_to_promise(async move {
        body.await
            .map_err(|reason| format!("{path} did not load: {reason}").into())
    })
}

/// Compiles while downloading, which browsers allow only if the host names the right type.
fn compile(response: &Response) -> Result<Promise, JsValue> {
    if response.headers().get("content-type")?.as_deref() == Some("application/wasm") {
        return Ok(WebAssembly::compile_streaming(&Promise::resolve(
            response.as_ref() as &JsValue,
        )));
    }
    let bytes = response.array_buffer()?;
    Ok(future_to_promise(async move {
        let bytes: JsValue = settle(bytes).await?;
        Ok(settle(WebAssembly::compile(&bytes)).await?)
    }))
}
