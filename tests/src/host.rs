//! The built site on a plain static host, under a sub-path.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use thermoscope_xtask::server::{self, Server};

use crate::site_folder;

const SUB_PATH: &str = "/some/project";

/// Serves the site, and remembers what was asked for. Files are known by their names alone.
/// Dropping it takes the site off the network.
pub struct Host {
    server: Server,
    folder: Arc<Mutex<PathBuf>>,
    /// Paths in the site. Those outside it start with `/`.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Host {
    /// The site as it is.
    pub fn start() -> Result<Self> {
        Self::tampering(|_, body| Some(body))
    }

    /// Passes each file, with its name, through `tamper`, which may change, delay or lose it.
    pub fn tampering(
        tamper: impl Fn(&str, Vec<u8>) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let folder = Arc::new(Mutex::new(site_folder()));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (served, log) = (Arc::clone(&folder), Arc::clone(&requests));
        let server = Server::start(0, move |path| {
            let inside = path.strip_prefix(SUB_PATH);
            let logged = inside.map_or(path, |inside| inside.trim_start_matches('/'));
            log.lock().unwrap().push(logged.to_owned());
            let body = server::read(&served.lock().unwrap(), inside?)?;
            tamper(name(logged), body)
        })?;
        Ok(Self {
            server,
            folder,
            requests,
        })
    }

    /// Runs scripts before the site's own: each pair is a file's name and a script to put first
    /// in it. They stand in for other browsers, and for faults.
    pub fn with_scripts(scripts: &[(&'static str, &'static str)]) -> Result<Self> {
        let scripts = scripts.to_vec();
        Self::tampering(move |name, body| {
            let own = scripts.iter().filter(|(file, _)| *file == name);
            let script: String = own.map(|(_, script)| format!("{{ {script} }}\n")).collect();
            if script.is_empty() {
                return Some(body);
            }
            let text = String::from_utf8(body).expect("pages and scripts are text");
            // The content security policy holds only for what follows it.
            let text = match text.split_once("<head>") {
                Some((start, rest)) => format!("{start}<head><script>{script}</script>{rest}"),
                None => script + &text,
            };
            Some(text.into_bytes())
        })
    }

    /// Serves another site at the same address.
    pub fn publish(&self, site: PathBuf) {
        *self.folder.lock().unwrap() = site;
    }

    /// The page's address, ending in `/`.
    pub fn url(&self) -> String {
        format!("{}{SUB_PATH}/", self.server.origin())
    }

    /// The names asked for so far, sorted, with repeats. Paths outside the site start with `/`.
    pub fn requests(&self) -> Vec<String> {
        let paths = self.requests.lock().unwrap();
        let mut names: Vec<_> = paths.iter().map(|path| name(path).to_owned()).collect();
        names.sort();
        names
    }

    /// Where the files that were asked for are.
    pub fn files_served(&self) -> Vec<PathBuf> {
        let (folder, paths) = (self.folder.lock().unwrap(), self.requests.lock().unwrap());
        paths.iter().map(|path| folder.join(path)).collect()
    }
}

fn name(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((_, name)) if !path.starts_with('/') => name,
        _ => path,
    }
}
