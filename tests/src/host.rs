//! The built site on a plain static host, under a sub-path.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use thermoscope_xtask::server::{self, Server};

use crate::site_folder;

const SUB_PATH: &str = "/some/project";

/// Serves the site, and remembers what was asked for.
pub struct Host {
    server: Server,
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
        let folder = site_folder();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        let server = Server::start(0, move |path| {
            let inside = path.strip_prefix(SUB_PATH);
            let name = inside.map_or(path, |inside| inside.trim_start_matches('/'));
            log.lock().unwrap().push(name.to_owned());
            tamper(name, server::read(&folder, inside?)?)
        })?;
        Ok(Self { server, requests })
    }

    /// Runs scripts before the site's own: each pair is a file's name and the script to put first
    /// in it. They stand in for other browsers, and for faults.
    pub fn with_scripts(scripts: &'static [(&str, &str)]) -> Result<Self> {
        Self::tampering(move |name, body| {
            let Some((_, script)) = scripts.iter().find(|(file, _)| *file == name) else {
                return Some(body);
            };
            let text = String::from_utf8(body).expect("pages and scripts are text");
            let text = match text.split_once("<title>") {
                Some((head, rest)) => format!("{head}<script>{script}</script><title>{rest}"),
                None => format!("{script}\n{text}"),
            };
            Some(text.into_bytes())
        })
    }

    /// The page's address, ending in `/`.
    pub fn url(&self) -> String {
        format!("{}{SUB_PATH}/", self.server.origin())
    }

    /// The files asked for so far, sorted, with repeats. Paths outside the site start with `/`.
    pub fn requests(&self) -> Vec<String> {
        let mut requests = self.requests.lock().unwrap().clone();
        requests.sort();
        requests
    }
}
