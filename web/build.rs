//! Leaves functions' names out of the modules. They would be an eighth of a worker's download.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bins=--strip-all");
    // wasm-bindgen and wasm-opt learn from this section which instructions they may use.
    println!("cargo::rustc-link-arg-bins=--keep-section=target_features");
}
