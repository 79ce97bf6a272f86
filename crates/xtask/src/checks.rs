//! `cargo xtask test`: everything that a change must pass, the quickest checks first.
//!
//! Each check uses the profile of the build that follows it, so that they share build scripts and
//! procedural macros.

use std::process::Command;

use anyhow::Result;
use thermoscope_xtask::browser::Browser;

use crate::process::{output, run};
use crate::site;
use crate::toolchain::{Toolchain, WASM_TARGET};
use crate::workspace::Workspace;

/// One for each of the web crate's binaries.
const WEB_FEATURES: [&str; 4] = ["page", "worker", "relaxed-simd", "webgpu"];

pub fn run_all(workspace: &Workspace) -> Result<()> {
    let cargo = |arguments: &str| with_arguments(workspace.command("cargo"), arguments);
    Browser::find()?;
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if output(cargo(subcommand).arg("--version")).is_none() {
            run(workspace
                .command("rustup")
                .args(["component", "add", component]))?;
        }
    }
    let tools = Toolchain::set_up(workspace)?;

    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo(
        "clippy --locked --release --workspace --all-targets -- -D warnings",
    ))?;
    for features in WEB_FEATURES {
        let arguments = format!(
            "clippy --profile web --target {WASM_TARGET} --package thermoscope-web \
             --features {features} -- -D warnings"
        );
        // `cargo clippy` could find rustup's clippy before that of conda's Rust.
        run(&mut with_arguments(
            tools.command("cargo-clippy"),
            &arguments,
        ))?;
    }
    // With DOCS_RS set, CUDA's build scripts do not download LLVM, which only linking needs.
    run(cargo("check --release --package thermoscope --features cuda").env("DOCS_RS", "1"))?;

    site::build(workspace, &tools, None)?;
    // The whole-product tests run the binaries, which `cargo test` alone may not build.
    run(&mut cargo("build --release --workspace --bins --tests"))?;
    run(&mut cargo("test --release --workspace"))
}

fn with_arguments(mut command: Command, arguments: &str) -> Command {
    command.args(arguments.split_whitespace());
    command
}
