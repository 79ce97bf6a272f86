//! What this browser can run.

use js_sys::{Promise, Uint8Array, WebAssembly};
use wasm_bindgen::prelude::*;

use super::dom::window;
use crate::js::settle;

/// A module whose one function uses `f32x4.relaxed_madd`.
#[rustfmt::skip]
const RELAXED_SIMD_PROBE: &[u8] = &[
    0, b'a', b's', b'm', 1, 0, 0, 0,
    1, 6, 1, 0x60, 1, 0x7b, 1, 0x7b, // The type `(v128) -> v128`.
    3, 2, 1, 0, // One function of that type.
    10, 13, 1, 11, 0, 0x20, 0, 0x20, 0, 0x20, 0, 0xfd, 0x85, 0x02, 0x0b, // `x * x + x`.
];

pub(super) fn has_relaxed_simd() -> bool {
    WebAssembly::validate(&Uint8Array::from(RELAXED_SIMD_PROBE)).unwrap_or(false)
}

// web-sys has WebGPU only behind an unstable flag.
#[wasm_bindgen]
extern "C" {
    type GpuNavigator;
    #[wasm_bindgen(method, getter)]
    fn gpu(this: &GpuNavigator) -> Option<Gpu>;

    type Gpu;
    #[wasm_bindgen(method, js_name = requestAdapter)]
    fn request_adapter(this: &Gpu) -> Promise;

    type GpuAdapter;
    #[wasm_bindgen(method, getter)]
    fn info(this: &GpuAdapter) -> Option<GpuAdapter>;
    #[wasm_bindgen(method, getter, js_name = isFallbackAdapter)]
    fn is_fallback(this: &GpuAdapter) -> Option<bool>;
}

/// What is behind WebGPU.
#[derive(PartialEq, Eq)]
pub(super) enum Adapter {
    Missing,
    Software,
    Hardware,
}

pub(super) async fn webgpu_adapter() -> Adapter {
    let Some(gpu) = window().navigator().unchecked_into::<GpuNavigator>().gpu() else {
        return Adapter::Missing;
    };
    let adapter = match settle::<GpuAdapter>(gpu.request_adapter()).await {
        Ok(adapter) if adapter.is_truthy() => adapter,
        _ => return Adapter::Missing,
    };
    // Older browsers keep the flag on the adapter itself.
    let flag = adapter.info().and_then(|info| info.is_fallback());
    match flag.or_else(|| adapter.is_fallback()) {
        Some(true) => Adapter::Software,
        _ => Adapter::Hardware,
    }
}
