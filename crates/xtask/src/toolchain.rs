//! The tools that build the site, installed where they are missing.
//!
//! The user's own Rust builds the WebAssembly if it has that target or rustup can add it. If not,
//! a second Rust comes from conda-forge; it builds nothing else, and has its own target folder.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::Workspace;
use thermoscope_xtask::process::{output, run};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
const TRUNK: &str = "0.21.14";
/// `Trunk.toml` names the same version.
const WASM_OPT: &str = "121";
const CONDA_RUST: &str = "1.96.0";

pub struct Toolchain<'a> {
    workspace: &'a Workspace,
    from_conda: bool,
    /// `PATH`, with the installed tools. Conda's come last unless its Rust is the one to use.
    path: OsString,
}

impl<'a> Toolchain<'a> {
    pub fn set_up(workspace: &'a Workspace) -> Result<Self> {
        let toolchain = Self::with_wasm_target(workspace)?;
        // conda-forge's trunk takes seconds where compiling it takes minutes, and brings wasm-opt.
        if !toolchain.has("trunk", TRUNK)
            && let Some(installer) = conda_installer()
            && let Err(error) = install_from_conda(workspace, installer, &[])
        {
            eprintln!("{error:#}");
        }
        if !toolchain.has("trunk", TRUNK) {
            toolchain.install("trunk", TRUNK, &["--locked"])?;
        }
        // The program reads what the library wrote, so their versions must be equal.
        let version = workspace.locked_version("wasm-bindgen")?;
        if !toolchain.has("wasm-bindgen", &version) {
            toolchain.install("wasm-bindgen-cli", &version, &["--bin", "wasm-bindgen"])?;
        }
        Ok(toolchain)
    }

    /// A command that sees these tools.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.workspace.command(program);
        command.env("PATH", &self.path);
        if self.from_conda {
            command.env("CARGO_TARGET_DIR", self.workspace.target.join("conda"));
            for name in ["RUSTC", "CARGO", "RUSTUP_TOOLCHAIN"] {
                command.env_remove(name);
            }
        }
        command
    }

    /// Whether trunk has no need to download wasm-opt.
    pub fn has_wasm_opt(&self) -> bool {
        self.has("wasm-opt", WASM_OPT)
    }

    fn with_wasm_target(workspace: &'a Workspace) -> Result<Self> {
        let (own, conda) = (Self::new(workspace, false)?, Self::new(workspace, true)?);
        if own.has_wasm_target() {
            return Ok(own);
        }
        if conda.has_wasm_target() {
            return Ok(conda);
        }
        let added = run(workspace
            .command("rustup")
            .args(["target", "add", WASM_TARGET]));
        if added.is_ok() && own.has_wasm_target() {
            return Ok(own);
        }
        eprintln!("rustup could not add the WebAssembly target; trying conda-forge.");
        let installer = conda_installer().with_context(|| {
            format!(
                "Rust's {WASM_TARGET} target is missing. Install it with `rustup target add \
                 {WASM_TARGET}` or your system's packages, or install micromamba and try again"
            )
        })?;
        let rust = [
            format!("rust={CONDA_RUST}"),
            format!("rust-std-{WASM_TARGET}={CONDA_RUST}"),
        ];
        install_from_conda(workspace, installer, &rust)?;
        Ok(conda)
    }

    fn new(workspace: &'a Workspace, from_conda: bool) -> Result<Self> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let mut folders = vec![tools_folder(workspace).join("bin")];
        folders.extend(env::split_paths(&inherited));
        let place = if from_conda { 1 } else { folders.len() };
        folders.insert(place, conda_folder(workspace).join("bin"));
        Ok(Self {
            workspace,
            from_conda,
            path: env::join_paths(folders)?,
        })
    }

    fn has_wasm_target(&self) -> bool {
        output(
            self.command("rustc")
                .args(["--print", "target-libdir", "--target", WASM_TARGET]),
        )
        .is_some_and(|folder| Path::new(&folder).is_dir())
    }

    fn has(&self, program: &str, version: &str) -> bool {
        output(self.command(program).arg("--version"))
            .is_some_and(|text| text.split_whitespace().any(|word| word == version))
    }

    fn install(&self, package: &str, version: &str, options: &[&str]) -> Result<()> {
        eprintln!("Installing {package} {version}. This takes some minutes, once.");
        let mut cargo = self.workspace.command("cargo");
        cargo.env_remove("CARGO_TARGET_DIR");
        cargo
            .args(["install", package, "--version", version])
            .args(options);
        run(cargo.arg("--root").arg(tools_folder(self.workspace)))
    }
}

fn tools_folder(workspace: &Workspace) -> PathBuf {
    workspace.cache.join("tools")
}

fn conda_folder(workspace: &Workspace) -> PathBuf {
    workspace.cache.join("conda")
}

fn conda_installer() -> Option<&'static str> {
    ["micromamba", "mamba", "conda"]
        .into_iter()
        .find(|name| output(Command::new(name).arg("--version")).is_some())
}

/// Makes the conda folder anew, with trunk, wasm-opt and `packages`.
fn install_from_conda(workspace: &Workspace, installer: &str, packages: &[String]) -> Result<()> {
    run(workspace
        .command(installer)
        .args(["create", "--yes", "--override-channels"])
        .args(["--channel", "conda-forge", "--prefix"])
        .arg(conda_folder(workspace))
        .args([format!("trunk={TRUNK}"), format!("binaryen={WASM_OPT}")])
        .args(packages))
}
