//! The tools that build the site, installed where they are missing.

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

pub struct Toolchain<'a> {
    workspace: &'a Workspace,
    /// `PATH`, with the installed tools. Conda's come last.
    path: OsString,
}

impl<'a> Toolchain<'a> {
    pub fn set_up(workspace: &'a Workspace) -> Result<Self> {
        let toolchain = Self::new(workspace)?;
        if !toolchain.has_wasm_target() {
            let mut rustup = workspace.command("rustup");
            run(rustup.args(["target", "add", WASM_TARGET])).with_context(|| {
                format!("Rust's {WASM_TARGET} target is missing, and rustup could not add it")
            })?;
        }
        // conda-forge's trunk takes seconds where compiling it takes minutes, and brings wasm-opt.
        if !toolchain.has("trunk", TRUNK)
            && let Some(installer) = conda_installer()
            && let Err(error) = install_from_conda(workspace, installer)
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
        command
    }

    /// Whether trunk has no need to download wasm-opt.
    pub fn has_wasm_opt(&self) -> bool {
        self.has("wasm-opt", WASM_OPT)
    }

    fn new(workspace: &'a Workspace) -> Result<Self> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let mut folders = vec![tools_folder(workspace).join("bin")];
        folders.extend(env::split_paths(&inherited));
        folders.push(conda_folder(workspace).join("bin"));
        Ok(Self {
            workspace,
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

/// Makes the conda folder anew, with trunk and wasm-opt.
fn install_from_conda(workspace: &Workspace, installer: &str) -> Result<()> {
    run(workspace
        .command(installer)
        .args(["create", "--yes", "--override-channels"])
        .args(["--channel", "conda-forge", "--prefix"])
        .arg(conda_folder(workspace))
        .args([format!("trunk={TRUNK}"), format!("binaryen={WASM_OPT}")]))
}
