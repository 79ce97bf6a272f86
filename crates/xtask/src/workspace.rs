//! Where things are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use thermoscope_xtask::process::output;

pub struct Workspace {
    /// The repository.
    pub root: PathBuf,
    /// Cargo's target folder.
    pub target: PathBuf,
    /// Where tools are installed, for all checkouts.
    pub cache: PathBuf,
}

impl Workspace {
    pub fn locate() -> Result<Self> {
        let metadata =
            output(Command::new("cargo").args(["metadata", "--no-deps", "--format-version=1"]))
                .context("`cargo metadata` failed; run this inside the repository")?;
        let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
        let folder = |key: &str| {
            let path = metadata[key].as_str().map(PathBuf::from);
            path.with_context(|| format!("`cargo metadata` gave no {key}"))
        };
        let cache = dirs::cache_dir().context("this user has no cache folder")?;
        Ok(Self {
            root: folder("workspace_root")?,
            target: folder("target_directory")?,
            cache: cache.join("thermoscope"),
        })
    }

    /// A command that runs in the repository.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.root)
            .env("CARGO_TARGET_DIR", &self.target);
        // `cargo run` describes xtask in these. Some build scripts watch them, and would run again
        // on each change between `cargo xtask` and plain `cargo`.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
                command.env_remove(&name);
            }
        }
        command
    }

    /// The version of a dependency in `Cargo.lock`.
    pub fn locked_version(&self, package: &str) -> Result<String> {
        let lock =
            fs::read_to_string(self.root.join("Cargo.lock")).context("cannot read Cargo.lock")?;
        let version = version_in(&lock, package).map(str::to_owned);
        version.with_context(|| format!("Cargo.lock has no {package}"))
    }
}

fn version_in<'a>(lock: &'a str, package: &str) -> Option<&'a str> {
    let heading = format!("name = \"{package}\"");
    let line = lock.lines().skip_while(|line| *line != heading).nth(1)?;
    line.strip_prefix("version = \"")?.strip_suffix('"')
}

#[cfg(test)]
mod tests {
    use super::version_in;

    #[test]
    fn a_version_belongs_to_the_exact_name() {
        let lock =
            "name = \"a-b\"\r\nversion = \"1.0.0\"\r\n\r\nname = \"a\"\r\nversion = \"0.2.3\"\r\n";
        assert_eq!(version_in(lock, "a"), Some("0.2.3"));
        assert_eq!(version_in(lock, "b"), None);
    }
}
