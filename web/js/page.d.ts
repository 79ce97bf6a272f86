// The part of wasm-bindgen's page.js that start.js uses.
export default function start(): Promise<unknown>;
