//! What the page does with the user's files.

use anyhow::Result;
use fantoccini::key::Key;
use thermoscope_tests::{Host, Page};

use crate::scene::{LOWEST_THRESHOLD, Scene};
use crate::scripts::{HOLD, ONE_CORE, RELEASE, THREE_CORES, WATCH_HELD};
use crate::viewing::bounds;

#[tokio::test]
async fn a_16_bit_picture_keeps_its_depth() -> Result<()> {
    let (scene, host) = (Scene::deep(1)?, Host::start()?);
    let page = scene.open_page(&host, "cpu").await?;
    scene.pick_and_check(&page, 1, "cpu").await?;
    let input = page.text("input").await?;
    assert!(input.starts_with("640 × 512. Grey"), "{input}");
    Ok(())
}

#[tokio::test]
async fn a_bad_file_gets_a_message_and_the_page_lives_on() -> Result<()> {
    let (scene, host) = (Scene::new(1)?, Host::start()?);
    let page = scene.open_page(&host, "cpu").await?;
    scene.pick_and_check(&page, 1, "cpu").await?;

    let truncated = &scene.bytes()?[..200];
    let files = [
        ("notes.txt", &b"Hello"[..]),
        ("empty.png", &[]),
        ("cut.png", truncated),
    ];
    for (index, (name, bytes)) in files.into_iter().enumerate() {
        page.send("drop", name, bytes).await?;
        page.wait_for_done(2 + index).await?;
        let message = page.text("message").await?;
        assert!(message.starts_with(&format!("{name}: ")), "{message}");
        assert!(!message.contains("the detector"), "{message}");
        assert_eq!(page.detections().await?, []);
    }
    scene.pick_and_check(&page, 5, "cpu").await
}

#[tokio::test]
async fn pictures_can_be_dropped_and_pasted() -> Result<()> {
    let (scene, host) = (Scene::new(1)?, Host::start()?);
    let page = scene.open_page(&host, "cpu").await?;
    for (index, event) in ["drop", "paste"].into_iter().enumerate() {
        page.send(event, event, &scene.bytes()?).await?;
        scene.check(&page, 1 + index, "cpu").await?;
        assert_eq!(page.text("name").await?, event);
    }
    Ok(())
}

#[tokio::test]
async fn a_second_drop_during_inference_is_the_one_that_stays() -> Result<()> {
    let (first, second) = (Scene::new(1)?, Scene::new(2)?);
    assert_ne!(first.expected, second.expected);
    // With two cores the second picture overtakes the first.
    for (cores, overtaken) in [(ONE_CORE, 0), (THREE_CORES, 1)] {
        let host = Host::with_scripts(&[cores, HOLD, WATCH_HELD])?;
        let page = second.open_page(&host, "cpu").await?;
        page.send("drop", "held.png", &first.bytes()?).await?;
        page.wait_until("window.held").await?;
        page.send("drop", "second.png", &second.bytes()?).await?;
        page.wait_for_done(overtaken).await?;
        assert_eq!(page.status("done").await?, overtaken.to_string());
        page.run(RELEASE, vec![]).await?;
        second.check(&page, 2, "cpu").await?;
        assert_eq!(page.text("name").await?, "second.png");
    }
    Ok(())
}

#[tokio::test]
async fn a_name_that_looks_like_html_stays_text() -> Result<()> {
    let name = "<img src=x onerror=document.title='run'>.png";
    let (scene, host) = (Scene::new(1)?, Host::start()?);
    let page = scene.open_page(&host, "cpu").await?;

    page.send("drop", name, b"not a picture").await?;
    page.wait_for_done(1).await?;
    assert!(page.text("message").await?.starts_with(name));

    page.send("drop", name, &scene.bytes()?).await?;
    scene.check(&page, 2, "cpu").await?;
    assert_eq!(page.text("name").await?, name);
    let failures: String = page.get("$('failures').textContent").await?;
    assert!(failures.starts_with(name), "{failures}");
    assert_eq!(page.get::<String>("$('thumbnail').title").await?, name);
    assert_eq!(page.get::<usize>("$$('[onerror]').length").await?, 0);
    Ok(())
}

#[tokio::test]
async fn the_slider_filters_boxes_without_new_inference() -> Result<()> {
    let (scene, host) = (Scene::new(1)?, Host::start()?);
    let page = Page::open(&host, &format!("?backend=cpu&threshold={LOWEST_THRESHOLD}")).await?;
    page.pick(&scene.path).await?;
    page.wait_for_done(1).await?;
    let all = page.detections().await?;

    let slider = page.element("threshold").await?;
    let mut counts = Vec::new();
    for (key, threshold) in [(Key::End, 0.95), (Key::Home, 0.01), (Key::Right, 0.02)] {
        slider.send_keys(&key).await?;
        let above = all.iter().filter(|found| found.score >= threshold);
        let expected: Vec<_> = above.cloned().collect();
        assert_eq!(page.detections().await?, expected, "at {threshold}");
        let drawn = page.run("return document.querySelectorAll('.box').length", vec![]);
        assert_eq!(drawn.await?, expected.len());
        counts.push(expected.len());
    }
    assert!(counts[0] < counts[1], "no box was filtered: {counts:?}");
    assert_eq!(page.status("done").await?, "1");
    Ok(())
}

#[tokio::test]
async fn boxes_are_drawn_where_their_rows_say() -> Result<()> {
    let (scene, host) = (Scene::new(1)?, Host::start()?);
    let page = scene.open_page(&host, "cpu").await?;
    scene.pick_and_check(&page, 1, "cpu").await?;

    let [left, top, right, _] = bounds(&page, "#boxes").await?;
    let [x0, y0, x1, y1] = bounds(&page, ".box").await?;
    let drawn =
        [x0 - left, y0 - top, x1 - left, y1 - top].map(|edge| edge * 640.0 / (right - left));
    let listed = page.detections().await?[0].corners;
    let near = |(a, b): (&f64, f64)| (a - b).abs() < 1.0;
    assert!(
        drawn.iter().zip(listed).all(near),
        "{drawn:?} against {listed:?}"
    );
    Ok(())
}
