//! The user's own weights, and the controls that change how a picture is read.

use anyhow::Result;
use thermoscope_tests::{Found, Host, Page, Shell};
use thermoscope_vision::{Palette, Plane, Resave};

use crate::scene::{AT_LOW, LOW, assert_alike, plane, png};

fn scene() -> Plane {
    plane(3, 640, 512)
}

#[tokio::test]
async fn dropped_weights_of_a_papers_network_replace_the_default_and_bad_ones_do_not() -> Result<()>
{
    let (shell, host) = (Shell::default(), Host::start()?);
    shell.ok("thermoscope dataset synth --out scenes --count 3");
    shell.ok("train --data scenes --out run --model multiscale --narrow 16 --classes bicycle --from random --steps 1 --device cpu --val none");
    shell.write("scene.png", scene().encode_png());
    shell.write(
        "cut.safetensors",
        &shell.read("run/last.safetensors")[..9999],
    );
    let page = Page::open(&host, "?backend=cpu&threshold=0.05").await?;

    page.pick(&shell.path("cut.safetensors")).await?;
    let refusal = page.wait_for_text("weights").await?;
    assert!(
        refusal.contains("cut.safetensors was not loaded: not a whole safetensors file"),
        "{refusal}"
    );
    page.pick(&shell.path("scene.png")).await?;
    page.wait_for_done(1).await?;
    assert!(
        page.detections()
            .await?
            .iter()
            .any(|found| found.class == "car" || found.class == "person")
    );

    page.pick(&shell.path("run/last.safetensors")).await?;
    page.wait_for_done(2).await?;
    let expected = Found::list(
        &shell.json("thermoscope detect scene.png --weights run --threshold 0.05 --json -")[0]["detections"],
    )?;
    let found = page.detections().await?;
    assert!(found.iter().all(|found| found.class == "bicycle"));
    assert_eq!(
        page.text("summary").await?,
        format!("bicycle × {}", found.len())
    );
    let is_best = |found: &Found| {
        found
            .corners
            .iter()
            .zip(expected[0].corners)
            .all(|(ours, theirs)| (ours - theirs).abs() <= 1.0)
    };
    assert!(found.iter().any(is_best));
    Ok(())
}

#[tokio::test]
async fn changing_a_control_reads_the_picture_again() -> Result<()> {
    let (shell, host, scene) = (Shell::default(), Host::start()?, scene());
    let mosaic = Plane::from_fn(2600, 512, |x, y| scene.pixels[y * 640 + x % 640]);
    shell.write(
        "mosaic.jpg",
        Resave::FalseColour(Palette::Iron).encode(&mosaic),
    );
    let page = Page::open(&host, "?backend=cpu").await?;
    page.pick(&shell.path("mosaic.jpg")).await?;
    page.wait_for_done(1).await?;
    let said = page.text("input").await?;
    assert!(said.contains("iron") && said.contains("5 tiles"), "{said}");

    page.element("tiles").await?.click().await?;
    page.wait_for_done(2).await?;
    assert!(!page.text("input").await?.contains("tiles"));
    page.element("read-as").await?.select_by_index(2).await?;
    page.wait_for_done(3).await?;
    assert!(!page.text("input").await?.contains("iron"));
    Ok(())
}

#[tokio::test]
async fn a_larger_size_gives_the_command_line_s_boxes_at_that_size() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    shell.write("scene.png", png(1, 640, 512));
    let page = Page::open(&host, AT_LOW).await?;
    page.pick(&shell.path("scene.png")).await?;
    page.wait_for_done(1).await?;
    let usual = page.detections().await?;

    page.choose("size", "960").await?;
    page.wait_for_done(2).await?;
    let expected = shell.json(&format!(
        "thermoscope detect scene.png --size 960 --threshold {LOW} --json -"
    ));
    let larger = page.detections().await?;
    assert_alike(&larger, &Found::list(&expected[0]["detections"])?, LOW);
    assert_ne!(larger, usual);
    Ok(())
}
