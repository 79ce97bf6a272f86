//! The page by keyboard, on a phone, in the dark, and under axe-core.

use std::fs;

use anyhow::{Context, Result};
use fantoccini::key::Key;
use serde_json::{Value, json};
use thermoscope_tests::{Host, Page, Shell};

use crate::labels::write_datasets;
use crate::scene::AT_LOW;
use crate::video::with_camera;

/// At a phone's width in the light and a desktop's in the dark, and the other way round.
async fn audit(page: &Page, state: &str) -> Result<()> {
    let faults = "axe.run().then(({ violations }) => violations.map(({ id, impact, nodes }) => [id, impact, nodes[0].html]))";
    for (width, scheme) in [
        (390, "light"),
        (390, "dark"),
        (1440, "dark"),
        (1440, "light"),
    ] {
        let screen =
            json!({ "width": width, "height": 844, "deviceScaleFactor": 1, "mobile": false });
        let media = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        page.chromium
            .devtools("Emulation.setDeviceMetricsOverride", screen)
            .await?;
        page.chromium
            .devtools("Emulation.setEmulatedMedia", media)
            .await?;
        let case = format!("{state}, {width} px, {scheme}");
        assert_eq!(page.get::<Value>(faults).await?, json!([]), "{case}");
        assert!(
            page.get::<u32>("document.documentElement.scrollWidth")
                .await?
                <= width,
            "{case}"
        );
        let red: u8 = page
            .get("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
            .await?;
        assert_eq!(red < 128, scheme == "dark", "{case}");
    }
    Ok(())
}

#[tokio::test]
async fn axe_finds_nothing_and_nothing_overflows_in_any_state() -> Result<()> {
    let axe = fs::read_to_string("../web/node_modules/axe-core/axe.min.js");
    let axe = axe.context("axe-core is missing; run `npm ci` in web/")?;
    let (shell, host) = (Shell::default(), Host::start()?);
    write_datasets(&shell);
    shell.write(&format!("yolo/{}.png", "a-long-name".repeat(12)), "broken");
    let page = Page::open_in(with_camera(&shell).await?, &host, AT_LOW).await?;
    page.wait_until_ready().await?;
    page.run(&axe, vec![]).await?;
    audit(&page, "empty").await?;

    page.drop(&[shell.path("yolo")]).await?;
    page.wait_until("$('scores').dataset.map50").await?;
    page.run("document.querySelector('details').open = true", vec![])
        .await?;
    page.element("rows").await?.send_keys(&Key::Home).await?;
    audit(&page, "labelled pictures").await?;
    page.element("strip").await?.send_keys(&Key::Home).await?;
    page.wait_for_text("message").await?;
    audit(&page, "a failed picture").await?;

    page.click("camera").await?;
    page.wait_until("$('rate').dataset.frames >= 2").await?;
    page.run("document.querySelector('video').pause()", vec![])
        .await?;
    audit(&page, "camera").await
}

#[tokio::test]
async fn the_keyboard_alone_opens_a_sample_and_reaches_every_control() -> Result<()> {
    let host = Host::start()?;
    let page = Page::open(&host, AT_LOW).await?;
    page.wait_until_ready().await?;
    let tab_to = async |id: &str| {
        for _ in 0..80 {
            let tab = json!({ "type": "rawKeyDown", "key": "Tab", "windowsVirtualKeyCode": 9 });
            page.chromium
                .devtools("Input.dispatchKeyEvent", tab)
                .await?;
            if page
                .get::<bool>(&format!("document.activeElement == $('{id}')"))
                .await?
            {
                return Ok(());
            }
        }
        anyhow::bail!("Tab never reaches {id}")
    };
    tab_to("sample").await?;
    page.element("sample").await?.send_keys(&Key::Enter).await?;
    page.wait_for_done(1).await?;
    let controls = "picker viewport zoom-in shades folder-picker camera clear class threshold rows read-as size tiles export-yolo";
    for id in controls.split(' ') {
        tab_to(id).await?;
    }
    Ok(())
}
