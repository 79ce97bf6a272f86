//! What the page downloads, and how it starts.

use std::sync::{Arc, Barrier};

use anyhow::Result;
use serde_json::json;
use thermoscope_tests::{Host, Page};

use crate::scene::Scene;

const FIRST_PICTURE_FILES: [&str; 6] = [
    "index.html",
    "page.js",
    "page_bg.wasm",
    "street.safetensors",
    "worker-relaxed.js",
    "worker-relaxed_bg.wasm",
];

#[tokio::test]
async fn each_file_is_fetched_once_and_no_request_leaves_the_site() -> Result<()> {
    const WATCH: &str = "
        window.blocked = [];
        addEventListener('securitypolicyviolation', (event) => blocked.push(event.blockedURI));";
    let (scene, host) = (
        Scene::new(1)?,
        Host::with_scripts(&[("index.html", WATCH)])?,
    );
    let page = scene.open_page(&host, "cpu").await?;
    scene.pick_and_check(&page, 1, "cpu").await?;

    assert_eq!(host.requests(), FIRST_PICTURE_FILES);
    let elsewhere = "
        const fetched = performance.getEntriesByType('resource').map((entry) => entry.name);
        return [...blocked, ...fetched.filter((name) => !name.replace('blob:', '').startsWith(origin))];";
    assert_eq!(page.run(elsewhere, vec![]).await?, json!([]));

    // Workers inherit the policy that stops this.
    let other = Host::start()?;
    let attempt =
        "return fetch(arguments[0], { mode: 'no-cors' }).then(() => 'sent', () => 'refused')";
    assert_eq!(
        page.run(attempt, vec![json!(other.url())]).await?,
        "refused"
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
    page.wait_until("performance.getEntriesByType('resource').length >= 4")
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
