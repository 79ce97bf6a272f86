// The part of wasm-bindgen's worker scripts that worker-start.js uses.
declare const wasm_bindgen: { initSync(options: { module: WebAssembly.Module }): unknown };
