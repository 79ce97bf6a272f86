//! Building `dist/`. `index.html` and `Trunk.toml` say what goes into it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::run;
use crate::toolchain::Toolchain;
use crate::workspace::Workspace;

/// The name under which the page looks for its weights.
const WEIGHTS: &str = "street.safetensors";

/// Reads a user's weights, so that a wrong path shows before the long build and not after it.
pub fn read_weights(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    // A safetensors file starts with its header's length, and then the header, in JSON.
    ensure!(
        bytes.get(8) == Some(&b'{'),
        "{} is not a weights file; `train` writes one as last.safetensors",
        path.display()
    );
    Ok(bytes)
}

/// Builds the site, with `weights` in place of the default ones, and returns its folder.
pub fn build(
    workspace: &Workspace,
    tools: &Toolchain,
    weights: Option<Vec<u8>>,
) -> Result<PathBuf> {
    let trunk = |options: &[&str]| {
        // trunk takes only `true` or `false` for NO_COLOR, which is usually `1`.
        let mut trunk = tools.command("trunk");
        if std::env::var_os("NO_COLOR").is_some() {
            trunk.env("NO_COLOR", "true");
        }
        run(trunk.args(["build", "--skip-version-check"]).args(options))
    };
    match trunk(&[]) {
        Err(_) if !tools.has_wasm_opt() => {
            eprintln!(
                "trunk may have failed to download wasm-opt; building a larger site without it."
            );
            trunk(&["--release=false"])?;
        }
        built => built?,
    }

    let folder = workspace.root.join("dist");
    if let Some(weights) = weights {
        fs::write(folder.join(WEIGHTS), weights).context("cannot add the weights to the site")?;
    }
    Ok(folder)
}
