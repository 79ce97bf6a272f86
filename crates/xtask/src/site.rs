//! Building `dist/`. `index.html` and `Trunk.toml` say what goes into it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::toolchain::Toolchain;
use crate::workspace::Workspace;
use thermoscope_xtask::{gallery::Gallery, process::run, release};

/// Reads a user's weights, so that a wrong path shows before the long build and not after it.
pub fn read_weights(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        is_whole(&bytes) == Some(true),
        "{} is not a whole weights file; `train` writes one as last.safetensors",
        path.display()
    );
    Ok(bytes)
}

/// A safetensors file is its header's length, the header in JSON, and the tensors that it places.
fn is_whole(bytes: &[u8]) -> Option<bool> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (header, data) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    let header: serde_json::Map<_, _> = serde_json::from_slice(header).ok()?;
    let ends = header
        .values()
        .filter_map(|tensor| tensor["data_offsets"][1].as_u64());
    let is_ours = header.get("__metadata__")?["thermoscope"].is_string();
    Some(is_ours && ends.max()? == data.len() as u64)
}

/// Builds the site, with `weights` in place of the default ones, and returns its folder.
pub fn build(
    workspace: &Workspace,
    tools: &Toolchain,
    weights: Option<Vec<u8>>,
    gallery: Gallery,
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
    release::write(
        &workspace.root.join(release::PARTS),
        weights,
        gallery,
        &folder,
    )?;
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_weights_are_published() -> Result<()> {
        let whole = read_weights(Path::new("../model/weights/street.safetensors"))?;
        assert_eq!(is_whole(&whole[..whole.len() - 1]), Some(false));
        assert!(read_weights(Path::new("Cargo.toml")).is_err());
        Ok(())
    }
}
