//! The files that the page saves.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use thermoscope_dataset::formats::{Annotation, coco, voc, yolo, yolo_index};
use thermoscope_tests::{Found, Host, Page, Shell};
use thermoscope_vision::{Detection, Rect, Shades, decode, draw};

use crate::scene::{LOW, Scene, assert_alike, detect, png};

/// Clicks a button, and waits for its file in the shell's folder.
async fn save(page: &Page, shell: &Shell, button: &str, name: &str) -> Result<Vec<u8>> {
    let behaviour = json!({ "behavior": "allow", "downloadPath": shell.path("") });
    page.chromium
        .devtools("Browser.setDownloadBehavior", behaviour)
        .await?;
    page.click(button).await?;
    for _ in 0..3000 {
        if shell.path(name).metadata().is_ok_and(|file| file.len() > 0) {
            return Ok(shell.read(name));
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    anyhow::bail!("{name} did not come: {}", page.text("saved").await?)
}

fn unzip(shell: &Shell, archive: &str, folder: &str) -> Result<()> {
    let mut unzip = Command::new("unzip");
    let status = unzip
        .args(["-q", archive, "-d", folder])
        .current_dir(shell.path(""))
        .status();
    ensure!(
        status.context("the tests need unzip")?.success(),
        "{archive} is damaged"
    );
    Ok(())
}

/// The formats without scores keep the boxes' order. VOC rounds to whole pixels.
#[track_caller]
fn assert_holds(annotation: &Annotation, expected: &[Found]) {
    assert_eq!(annotation.marks.len(), expected.len());
    for (mark, found) in annotation.marks.iter().zip(expected) {
        let corners = <[f32; 4]>::from(annotation.units.to_pixels(mark.rect, 640, 512));
        let near = corners
            .iter()
            .zip(found.corners)
            .all(|(a, b)| (f64::from(*a) - b).abs() <= 1.0);
        assert!(
            near && mark.name == found.class,
            "{mark:?} is not {found:?}"
        );
    }
}

#[tokio::test]
async fn every_format_holds_the_boxes_shown_and_keeps_namesakes_apart() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    let files = ["a/scene.png", "b/scene.png", "=1+1.png"];
    let page = Page::open(&host, crate::scene::AT_LOW).await?;
    for (done, file) in (1..).zip(files) {
        shell.write(file, png(done as u64, 640, 512));
        page.pick(&shell.path(file)).await?;
        page.wait_for_done(done).await?;
    }
    page.click("class").await?;

    let ours: Value =
        serde_json::from_slice(&save(&page, &shell, "export-json", "detections.json").await?)?;
    let theirs = shell.json("thermoscope detect a/scene.png --json -");
    let keys = |picture: &Value| {
        picture
            .as_object()
            .map(|fields| Vec::from_iter(fields.keys().cloned()))
    };
    assert_eq!(keys(&ours[0]), keys(&theirs[0]));
    assert_eq!(ours[0]["input"], theirs[0]["input"]);
    let names = ["scene.png", "picture-2/scene.png", "=1+1.png"];
    let mut pictures = Vec::new();
    for (index, file) in files.into_iter().enumerate() {
        let (found, mut expected) = (
            Found::list(&ours[index]["detections"])?,
            detect(&shell.path(file), LOW)?,
        );
        expected.retain(|found| found.class != "car");
        assert_alike(&found, &expected, LOW);
        assert_eq!(ours[index]["image"], names[index]);
        pictures.push(found);
    }
    assert_eq!(
        page.text("saved").await?,
        "Saved detections.json, with 3 of 3 pictures."
    );

    let table = String::from_utf8(save(&page, &shell, "export-csv", "detections.csv").await?)?;
    for (name, found) in [names[0], names[1], "'=1+1.png"].iter().zip(&pictures) {
        let rows = table
            .lines()
            .filter(|row| row.starts_with(&format!("{name},640,512,")));
        assert_eq!(rows.count(), found.len(), "{table}");
    }

    let coco =
        coco::parse(&save(&page, &shell, "export-coco", "detections.coco.json").await?).unwrap();
    save(&page, &shell, "export-voc", "detections.voc.zip").await?;
    save(&page, &shell, "export-yolo", "detections.yolo.zip").await?;
    unzip(&shell, "detections.voc.zip", "voc")?;
    unzip(&shell, "detections.yolo.zip", "yolo")?;
    let classes = yolo_index::parse_names(&shell.read("yolo/classes.txt")).unwrap();
    for (index, stem) in ["scene", "picture-2_scene", "=1+1"].into_iter().enumerate() {
        let voc = voc::parse(&shell.read(&format!("voc/{stem}.xml")))
            .unwrap()
            .unwrap();
        let yolo = yolo::parse(&shell.read(&format!("yolo/{stem}.txt")), &classes).unwrap();
        for annotation in [&coco.images[index].annotation, &voc, &yolo] {
            assert_holds(annotation, &pictures[index]);
        }
    }
    Ok(())
}

#[tokio::test]
async fn the_saved_picture_has_the_boxes_and_colours_shown() -> Result<()> {
    let (shell, scene, host) = (Shell::default(), Scene::new(1)?, Host::start()?);
    let page = scene.open_page(&host, "cpu").await?;
    scene.pick_and_check(&page, 1, "cpu").await?;
    page.choose("shades", "inverted").await?;
    let saved = save(&page, &shell, "export-picture", "scene.boxes.png").await?;

    // The JSON has the boxes unrounded.
    let exact: Value =
        serde_json::from_slice(&save(&page, &shell, "export-json", "detections.json").await?)?;
    let classes = ["car", "person", "bicycle"].map(String::from);
    let detection = |found: Found| Detection {
        class: classes
            .iter()
            .position(|class| *class == found.class)
            .unwrap(),
        score: found.score as f32,
        rect: Rect::from(found.corners.map(|edge| edge as f32)),
    };
    let boxes: Vec<_> = Found::list(&exact[0]["detections"])?
        .into_iter()
        .map(detection)
        .collect();
    assert_eq!(boxes.len(), scene.expected.len());
    let mut expected = Shades::Inverted.paint(&decode(&scene.bytes()?)?);
    draw(&mut expected, &boxes, &classes);
    assert!(image::load_from_memory(&saved)?.into_rgba8() == expected);
    Ok(())
}
