//! What the page does with the user's files.

use anyhow::Result;
use fantoccini::key::Key;
use thermoscope_tests::{Host, Page};

use crate::scene::{LOWEST_THRESHOLD, Scene};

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
async fn a_second_picture_during_inference_is_the_one_that_stays() -> Result<()> {
    // The first picture does not finish until the test says so.
    const HOLD: &str = "
        const released = new Promise((release) => { new BroadcastChannel('release').onmessage = release; });
        const create = createImageBitmap;
        self.createImageBitmap = async (pixels) => {
            new BroadcastChannel('held').postMessage(0);
            await released;
            return create(pixels);
        };";
    const WATCH: &str = "new BroadcastChannel('held').onmessage = () => { window.held = true; };";
    let host = Host::with_scripts(&[("index.html", WATCH), ("worker-relaxed.js", HOLD)])?;
    let (first, second) = (Scene::new(1)?, Scene::new(2)?);
    assert_ne!(first.expected, second.expected);

    let page = second.open_page(&host, "cpu").await?;
    page.pick(&first.path).await?;
    page.wait_until("window.held").await?;
    page.send("drop", "second.png", &second.bytes()?).await?;
    assert_eq!(page.status("done").await?, "0");
    page.run("new BroadcastChannel('release').postMessage(0)", vec![])
        .await?;
    second.check(&page, 2, "cpu").await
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
    assert_eq!(page.run("return document.images.length", vec![]).await?, 0);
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

    let best_box_in_canvas_pixels = "
        const canvas = document.querySelector('canvas'), outer = canvas.getBoundingClientRect();
        const inner = document.querySelector('.box:last-child').getBoundingClientRect();
        const x = (edge) => (edge - outer.left) * canvas.width / outer.width;
        const y = (edge) => (edge - outer.top) * canvas.height / outer.height;
        return [x(inner.left), y(inner.top), x(inner.right), y(inner.bottom)];";
    let drawn: [f64; 4] =
        serde_json::from_value(page.run(best_box_in_canvas_pixels, vec![]).await?)?;
    let listed = page.detections().await?[0].corners;
    let near = |(a, b): (&f64, f64)| (a - b).abs() < 1.0;
    assert!(
        drawn.iter().zip(listed).all(near),
        "{drawn:?} against {listed:?}"
    );
    Ok(())
}
