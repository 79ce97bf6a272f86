//! The gallery, one's own model, use offline, and new releases.

use std::time::Duration;

use anyhow::{Context, Result};
use thermoscope_tests::{Host, Page, Shell};
use thermoscope_xtask::gallery::Gallery;

use crate::loading::assert_only_first_files;
use crate::scene::{AT_LOW, LOW, assert_alike, detect, png};
use crate::site::release;

const STORED: &str = "Stored for use offline.";
const STORED_ADDRESSES: &str = "caches.keys()
    .then(([name]) => name ? caches.open(name).then((cache) => cache.keys()) : [])
    .then((requests) => requests.map((request) => request.url))";

async fn try_sample(page: &Page) -> Result<()> {
    page.wait_until("!$('sample').matches(':disabled')").await?;
    page.click("sample").await?;
    page.wait_for_done(1).await?;
    assert_eq!(page.text("message").await?, "");
    Ok(())
}

#[tokio::test]
async fn one_click_on_a_credited_sample_gives_its_boxes() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    shell.write("open/1207_1712_f0312.png", png(1, 640, 512));
    let gallery = Gallery::from_folder(&shell.path("open"))?.context("it has a picture")?;
    host.publish(release(&shell, "site", None, gallery)?);
    let page = Page::open(&host, AT_LOW).await?;
    page.wait_until("$('sample')?.firstChild.naturalWidth > 0")
        .await?;
    let links: Vec<String> = page
        .get("$$('#samples a').map((link) => link.innerText)")
        .await?;
    assert_eq!(links, ["Linfeng Tang, M3SVD", "MIT"]);

    try_sample(&page).await?;
    let expected = detect(&shell.path("open/1207_1712_f0312.png"), LOW)?;
    assert_alike(&page.detections().await?, &expected, LOW);
    assert_eq!(page.text("credit").await?, "By Linfeng Tang, M3SVD, MIT");
    Ok(())
}

#[tokio::test]
async fn without_the_gallery_s_files_the_samples_are_synthetic_and_say_so() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    host.publish(release(&shell, "site", None, Gallery::synthetic()?)?);
    let page = Page::open(&host, AT_LOW).await?;
    try_sample(&page).await?;
    assert_eq!(page.text("sample").await?.trim(), "Synthetic scene 1");
    assert!(page.text("credit").await?.contains("not a real picture"));
    assert_ne!(page.detections().await?, []);
    Ok(())
}

#[tokio::test]
async fn the_site_is_stored_after_the_first_result_and_then_works_offline() -> Result<()> {
    let host = Host::start()?;
    let page = Page::open(&host, AT_LOW).await?;
    page.wait_until_ready().await?;
    // Twice as long as the page waits after a result.
    tokio::time::sleep(Duration::from_secs(3)).await;
    assert_only_first_files(&host);
    assert_eq!(page.get::<Vec<String>>(STORED_ADDRESSES).await?, [""; 0]);

    try_sample(&page).await?;
    let online = page.detections().await?;
    assert_eq!(page.wait_for_text("offline").await?, STORED);
    assert!(!host.requests().iter().any(|name| name.contains("webgpu")));

    let address = host.url();
    drop(host);
    page.wait_until("(fetch('?probe').catch(() => { window.cut = true; }), window.cut)")
        .await?;
    page.visit(&format!("{address}index.html{AT_LOW}")).await?;
    try_sample(&page).await?;
    assert_eq!(page.detections().await?, online);
    page.click("export-csv").await?;
    page.wait_until("$('saved').innerText.startsWith('Saved')")
        .await?;
    assert_eq!(page.wait_for_text("offline").await?, STORED);
    Ok(())
}

#[tokio::test]
async fn a_new_release_with_one_s_own_weights_replaces_the_stored_one() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    shell.ok("thermoscope dataset synth --out scenes --count 3");
    shell.ok("train --data scenes --out run --classes bicycle --from random --steps 1 --device cpu --val none");
    let page = Page::open(&host, "?backend=cpu").await?;
    try_sample(&page).await?;
    assert_eq!(page.wait_for_text("offline").await?, STORED);
    let old: Vec<String> = page.get(STORED_ADDRESSES).await?;

    let weights = Some(shell.read("run/last.safetensors"));
    host.publish(release(&shell, "own", weights, Gallery::synthetic()?)?);
    let address = format!("{}?backend=cpu", host.url());
    page.visit(&address).await?;
    assert_eq!(page.wait_for_text("summary").await?, "bicycle");
    // Until the new release has given a result, the old one stays whole.
    assert_eq!(page.get::<Vec<String>>(STORED_ADDRESSES).await?, old);

    try_sample(&page).await?;
    assert_eq!(page.wait_for_text("offline").await?, STORED);
    let mut kept: Vec<String> = page.get(STORED_ADDRESSES).await?;
    kept.retain(|address| old.contains(address));
    assert_eq!(kept, [host.url()]);

    drop(host);
    page.visit(&address).await?;
    assert_eq!(page.wait_for_text("summary").await?, "bicycle");
    Ok(())
}
