//! Puts what trunk built, the weights and the gallery together as a site.
//!
//! All but two files go into a folder that is named for their content. So no cache, on a host or in
//! a browser, can mix one release's files with another's.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result};

use crate::gallery::Gallery;

/// Where trunk leaves its work, in the repository. `Trunk.toml` says the same.
pub const PARTS: &str = "target/site";
/// The name under which the page looks for its weights.
const WEIGHTS: &str = "street.safetensors";
/// With the weights, this is what the loading bar measures.
const WORKER: &str = "worker-relaxed_bg.wasm";
const PAGE: &str = "index.html";
/// A service worker can serve only its own folder.
const SERVICE_WORKER: &str = "offline.js";

/// Replaces the folder `site`. `weights` take the place of the default ones.
pub fn write(parts: &Path, weights: Option<Vec<u8>>, gallery: Gallery, site: &Path) -> Result<()> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(parts).with_context(|| format!("cannot read {}", parts.display()))? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            files.insert(
                entry.file_name().to_string_lossy().into(),
                fs::read(entry.path())?,
            );
        }
    }
    files.extend(weights.map(|weights| (WEIGHTS.to_owned(), weights)));
    files.extend(gallery.files);
    let mut hasher = DefaultHasher::new();
    (&files, &gallery.html).hash(&mut hasher);
    let release = format!("{:016x}", hasher.finish());

    let [page, service_worker] = [PAGE, SERVICE_WORKER].map(|name| {
        files
            .remove(name)
            .with_context(|| format!("trunk built no {name}"))
    });
    let names: Vec<_> = files.keys().map(String::as_str).collect();
    let bytes: usize = [WEIGHTS, WORKER]
        .iter()
        .filter_map(|name| files.get(*name))
        .map(Vec::len)
        .sum();
    let page = String::from_utf8(page?)?
        .replace("{{gallery}}", &gallery.html)
        .replace("{{release}}", &release)
        .replace("{{files}}", &names.join(" "))
        .replace("{{bytes}}", &bytes.to_string());

    let top = [
        (PAGE.into(), page.into()),
        (SERVICE_WORKER.into(), service_worker?),
    ];
    let inside = files
        .into_iter()
        .map(|(name, bytes)| (format!("{release}/{name}"), bytes));
    let replace = || {
        if site.exists() {
            fs::remove_dir_all(site)?;
        }
        inside.chain(top).try_for_each(|(name, bytes)| {
            let file = site.join(name);
            fs::create_dir_all(file.parent().unwrap_or(site))?;
            fs::write(file, bytes)
        })
    };
    replace().with_context(|| format!("cannot write {}", site.display()))
}
