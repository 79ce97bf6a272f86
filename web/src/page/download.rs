//! The site's large files. Each is fetched once, and kept for workers that start later.

use std::cell::{OnceCell, RefCell};

use js_sys::{ArrayBuffer, Promise, Reflect, Uint8Array, WebAssembly};
use thermoscope_model::LARGEST_WEIGHTS;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{future_to_promise, spawn_local};
use web_sys::{Blob, File, ReadableStreamDefaultReader, Response};

use super::capabilities::has_relaxed_simd;
use super::dom::{element, window};
use super::status;
use crate::js::{describe, settle};

pub(super) const WEBGPU_BINARY: &str = "worker-webgpu";
/// Without relaxed SIMD, and with it.
pub(super) const CPU_BINARIES: [&str; 2] = ["worker-cpu", "worker-relaxed"];

pub(super) struct Downloads {
    /// The ones in use.
    pub weights: RefCell<Weights>,
    pub cpu: Program,
    files: OnceCell<Program>,
}

impl Downloads {
    /// Fetches what the first picture needs.
    pub fn start() -> Self {
        let weights = fetch("street.safetensors", Response::array_buffer, true);
        Self {
            weights: Weights(weights).into(),
            cpu: Program::fetch(cpu_binary()),
            files: OnceCell::new(),
        }
    }

    pub fn weights(&self) -> Weights {
        self.weights.borrow().clone()
    }

    pub fn files(&self) -> &Program {
        self.files.get_or_init(|| Program::fetch("worker-files"))
    }
}

pub(super) fn cpu_binary() -> &'static str {
    CPU_BINARIES[usize::from(has_relaxed_simd())]
}

/// What `cargo xtask site` wrote about this release: `content`, its folder, or `data-files`.
pub(super) fn release(attribute: &str) -> String {
    let value = element("release").get_attribute(attribute);
    value.expect("index.html describes the release")
}

/// The address of one of this release's files.
pub(super) fn address(name: &str) -> String {
    format!("{}/{name}", release("content"))
}

/// The weights file, on its way or here.
#[derive(Clone)]
pub(super) struct Weights(Promise);

impl Weights {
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
        let metered = CPU_BINARIES.contains(&binary);
        Self {
            bindings: fetch(&format!("{binary}.js"), Response::blob, false),
            module: fetch(&format!("{binary}_bg.wasm"), compile, metered),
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

/// Starts a download at once; the promise gives what `read` makes of the response. The bytes of a
/// `metered` one move the loading bar.
pub(super) fn fetch(
    name: &str,
    read: fn(&Response) -> Result<Promise, JsValue>,
    metered: bool,
) -> Promise {
    let (response, name) = (window().fetch_with_str(&address(name)), name.to_owned());
    let body = async move {
        let response: Response = settle(response).await?;
        if !response.ok() {
            return Err(format!("the server answered {}", response.status()));
        }
        if metered && let Some(copy) = response.clone().ok().and_then(|copy| copy.body()) {
            spawn_local(meter(copy.get_reader().unchecked_into()));
        }
        settle(read(&response).map_err(describe)?).await
    };
    future_to_promise(async move {
        body.await
            .map_err(|reason| format!("{name} did not load: {reason}").into())
    })
}

async fn meter(reader: ReadableStreamDefaultReader) {
    while let Ok(read) = settle::<JsValue>(reader.read()).await
        && let Ok(chunk) = Reflect::get(&read, &"value".into())
        && let Some(chunk) = chunk.dyn_ref::<Uint8Array>()
    {
        status::show_arrived(chunk.length());
    }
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
