//! What the page downloads, and how it starts.

use std::sync::{Arc, Barrier};

use anyhow::Result;
use serde_json::json;
use thermoscope_tests::{Host, Page};

use crate::scene::Scene;
use crate::scripts::NO_STORE;
use crate::site::built_file;

const FIRST_PICTURE_FILES: [&str; 7] = [
    "index.html",
    "page.js",
    "page_bg.wasm",
    "start.js",
    "street.safetensors",
    "worker-relaxed.js",
    "worker-relaxed_bg.wasm",
];

/// Besides the gallery's thumbnails, which are small.
pub fn assert_only_first_files(host: &Host) {
    let mut requests = host.requests();
    requests.retain(|name| !name.ends_with(".small.jpg"));
    assert_eq!(requests, FIRST_PICTURE_FILES);
}

#[tokio::test]
async fn each_file_is_fetched_once_and_no_request_leaves_the_site() -> Result<()> {
    const WATCH: &str = "
        window.blocked = [];
        addEventListener('securitypolicyviolation', (event) => blocked.push(event.blockedURI));";
    let (scene, host) = (
        Scene::new(1)?,
        Host::with_scripts(&[NO_STORE, ("index.html", WATCH)])?,
    );
    let page = scene.open_page(&host, "cpu").await?;
    scene.pick_and_check(&page, 1, "cpu").await?;

    assert_only_first_files(&host);
    let elsewhere = "
        const fetched = performance.getEntriesByType('resource').map((entry) => entry.name);
        return [...blocked, ...fetched.filter((name) => !name.replace('blob:', '').startsWith(origin))];";
    assert_eq!(page.run(elsewhere, vec![]).await?, json!([]));

    let other = Host::start()?;
    let attempts = "
        const [address] = arguments, get = `fetch('${address}', { mode: 'no-cors' })`;
        const worker = new Worker(URL.createObjectURL(new Blob([`${get}.then(() => 'sent', () => 'refused').then(postMessage)`])));
        const load = (tag) => new Promise((done) => document.body.append(Object.assign(document.createElement(tag), {
            onload: () => done('sent'), onerror: () => done('refused'), src: address,
        })));
        return Promise.all([
            fetch(address, { mode: 'no-cors' }).then(() => 'sent', () => 'refused'),
            new Promise((done) => { worker.onmessage = (event) => done(event.data); }),
            ...['img', 'script', 'video'].map(load),
        ]);";
    assert_eq!(
        page.run(attempts, vec![json!(other.url())]).await?,
        json!(["refused"; 5].to_vec())
    );
    assert_eq!(other.requests(), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn downloads_and_the_picker_do_not_wait_for_the_page_s_code() -> Result<()> {
    let gate = Arc::new(Barrier::new(2));
    let held = Arc::clone(&gate);
    let host = Host::tampering(move |name, body| {
        if name == "page_bg.wasm" {
            held.wait();
        }
        Some(body)
    })?;
    let scene = Scene::new(1)?;
    let page = scene.open_page(&host, "cpu").await?;
    page.pick(&scene.path).await?;
    page.wait_until("performance.getEntriesByType('resource').filter(({ name }) => /worker|street/.test(name)).length == 3")
        .await?;
    assert_eq!(page.status("done").await?, "0");

    gate.wait();
    scene.check(&page, 1, "cpu").await
}

#[tokio::test]
async fn a_host_that_does_not_know_the_wasm_type_will_do() -> Result<()> {
    const MISLABEL: &str = "
        const get = fetch;
        window.fetch = async (address) => new Response((await get(address)).body);";
    let (scene, host) = (
        Scene::new(1)?,
        Host::with_scripts(&[("index.html", MISLABEL)])?,
    );
    let page = scene.open_page(&host, "cpu").await?;
    scene.pick_and_check(&page, 1, "cpu").await
}

#[tokio::test]
async fn missing_weights_are_named() -> Result<()> {
    let host = Host::tampering(|name, body| (name != "street.safetensors").then_some(body))?;
    let page = Page::open(&host, "").await?;
    let message = page.wait_for_text("message").await?;
    assert!(
        message.contains("street.safetensors did not load"),
        "{message}"
    );

    page.send("drop", "any.png", b"").await?;
    page.wait_for_done(1).await?;
    assert!(page.text("message").await?.contains("could not start"));
    Ok(())
}

#[tokio::test]
async fn loading_shows_how_much_has_arrived() -> Result<()> {
    let gate = Arc::new(Barrier::new(2));
    let held = Arc::clone(&gate);
    let host = Host::tampering(move |name, body| {
        if name == "street.safetensors" {
            held.wait();
        }
        Some(body)
    })?;
    let page = Page::open(&host, "?backend=cpu").await?;
    let size = |name| built_file(name).metadata().map(|file| file.len());
    let (worker, weights) = (size("worker-relaxed_bg.wasm")?, size("street.safetensors")?);
    page.wait_until(&format!("$('loading').value == {worker}"))
        .await?;
    assert_eq!(page.get::<u64>("$('loading').max").await?, worker + weights);
    assert!(page.get::<bool>("$('loading').checkVisibility()").await?);

    gate.wait();
    page.wait_until_ready().await?;
    assert!(!page.get::<bool>("$('loading').checkVisibility()").await?);
    Ok(())
}
