// Follows wasm-bindgen's script in each worker, whose first message is its module, already compiled.
/** @param {MessageEvent<{ module: WebAssembly.Module }>} event */
onmessage = (event) => wasm_bindgen.initSync(event.data);
