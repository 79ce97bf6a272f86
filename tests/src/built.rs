//! Where the built product is.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A command for `train` or `thermoscope`, from this executable's own profile or else from the
/// release one.
///
/// # Panics
/// If neither has it.
pub fn binary(name: &str) -> Command {
    let executable = env::current_exe().expect("the test knows its own path");
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    // Cargo does not promise how deep in its profile's folder a test or an example lies.
    let path = executable
        .ancestors()
        .flat_map(|folder| [folder.join(&file), folder.join("release").join(&file)])
        .find(|path| path.is_file())
        .unwrap_or_else(|| {
            panic!("`{name}` is missing; run `cargo build --release -p thermoscope`")
        });
    Command::new(path)
}

/// The built site: the folder that `THERMOSCOPE_SITE` names, or else `dist/`.
///
/// # Panics
/// If there is no site in it.
pub fn site_folder() -> PathBuf {
    // Checkouts may share a target folder, so the path at compile time may be another one's.
    let package = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    let folder = env::var_os("THERMOSCOPE_SITE")
        .map_or_else(|| Path::new(&package).with_file_name("dist"), PathBuf::from);
    assert!(
        folder.join("index.html").is_file(),
        "{} holds no site; run `cargo xtask site`",
        folder.display()
    );
    folder
}
