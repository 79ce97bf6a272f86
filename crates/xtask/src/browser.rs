//! Finding the browsers that the tests drive.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

const INSTALL: &str = if cfg!(target_os = "macos") {
    "brew install --cask google-chrome chromedriver firefox"
} else if cfg!(windows) {
    "winget install Google.Chrome Chromium.ChromeDriver Mozilla.Firefox"
} else {
    "sudo apt-get install chromium chromium-driver firefox-esr"
};

/// Chromium or Chrome, and its WebDriver server.
pub struct Browser {
    /// The browser's executable.
    pub chromium: PathBuf,
    /// chromedriver's.
    pub driver: PathBuf,
}

impl Browser {
    /// Takes each from its variable, `CHROMIUM` or `CHROMEDRIVER`, or else from where it is usually
    /// installed. The error says how to install what is missing.
    pub fn find() -> Result<Self> {
        let chromium = [
            "chromium",
            "chromium-browser",
            "google-chrome",
            "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
            r"C:\Program Files\Google\Chrome\Application\chrome",
        ];
        Ok(Self {
            chromium: locate("CHROMIUM", &chromium)?,
            driver: locate("CHROMEDRIVER", &["chromedriver"])?,
        })
    }
}

/// Firefox's executable, from the variable `FIREFOX` or from where it is usually installed.
pub fn firefox() -> Result<PathBuf> {
    let names = [
        "firefox",
        "firefox-esr",
        "/Applications/Firefox.app/Contents/MacOS/firefox",
        r"C:\Program Files\Mozilla Firefox\firefox",
    ];
    locate("FIREFOX", &names)
}

fn locate(variable: &str, names: &[&str]) -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    // Joining an absolute name to a folder gives that name.
    let mut candidates = names.iter().flat_map(|name| {
        let file = format!("{name}{}", env::consts::EXE_SUFFIX);
        env::split_paths(&path).map(move |folder| folder.join(&file))
    });
    env::var_os(variable)
        .map(PathBuf::from)
        .or_else(|| candidates.find(|candidate| candidate.is_file()))
        .with_context(|| {
            format!(
                "the browser tests need {}. Install it with\n\n    {INSTALL}\n\nor set {variable} to its path",
                names[0]
            )
        })
}
