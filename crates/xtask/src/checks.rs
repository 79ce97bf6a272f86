//! `cargo xtask test`: everything that a change must pass, the quickest checks first.
//!
//! Each check uses the profile of the build that follows it, so that they share build scripts and
//! procedural macros.

use std::process::Command;

use anyhow::{Context, Result};
use thermoscope_xtask::browser::{self, Browser};
use thermoscope_xtask::gallery::Gallery;

use crate::site;
use crate::toolchain::{Toolchain, WASM_TARGET};
use crate::workspace::Workspace;
use thermoscope_xtask::process::{output, run};

/// One for each of the web crate's binaries.
const WEB_FEATURES: [&str; 5] = ["page", "files", "worker", "relaxed-simd", "webgpu"];

pub fn run_all(workspace: &Workspace) -> Result<()> {
    let cargo = |arguments: &str| with_arguments(workspace.command("cargo"), arguments);
    Browser::find()?;
    browser::firefox()?;
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if output(cargo(subcommand).arg("--version")).is_none() {
            run(workspace
                .command("rustup")
                .args(["component", "add", component]))?;
        }
    }
    let tools = Toolchain::set_up(workspace)?;

    run(&mut cargo("fmt --all --check"))?;
    check_javascript(workspace)?;
    run(&mut cargo(
        "clippy --locked --release --workspace --all-targets -- -D warnings",
    ))?;
    for features in WEB_FEATURES {
        run(&mut cargo(&format!(
            "clippy --profile web --target {WASM_TARGET} --package thermoscope-web \
             --features {features} -- -D warnings"
        )))?;
    }
    // With DOCS_RS set, CUDA's build scripts do not download LLVM, which only linking needs.
    run(cargo("check --release --package thermoscope --features cuda").env("DOCS_RS", "1"))?;

    site::build(workspace, &tools, None, Gallery::synthetic()?)?;
    // The whole-product tests run the binaries, which `cargo test` alone may not build.
    run(&mut cargo("build --release --workspace --bins --tests"))?;
    run(&mut cargo("test --release --workspace"))
}

/// This also installs axe-core, for the browser tests.
fn check_javascript(workspace: &Workspace) -> Result<()> {
    let npm = |arguments| {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.current_dir(workspace.root.join("web"));
        run(&mut with_arguments(npm, arguments))
    };
    npm("ci --engine-strict --ignore-scripts --no-audit --no-fund")
        .context("the checks need Node.js 26 and npm")?;
    npm("run check")
}

fn with_arguments(mut command: Command, arguments: &str) -> Command {
    command.args(arguments.split_whitespace());
    command
}
