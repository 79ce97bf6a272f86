//! Labels that are dropped with their pictures.

use anyhow::Result;
use fantoccini::key::Key;
use thermoscope_dataset::formats::{self, Kind, Mark, coco, voc, yolo, yolo_index};
use thermoscope_dataset::{Classes, synth};
use thermoscope_tests::{Found, Host, Page, Shell};
use thermoscope_vision::Rect;

use crate::scene::{AT_LOW, LOW, detect, png};

fn sheet(file_name: &str, marks: Vec<Mark>) -> formats::Page {
    formats::Page {
        file_name: file_name.into(),
        width: 640,
        height: 512,
        marks,
    }
}

/// The same streets as a dataset in each of the folders `voc`, `coco` and `yolo`. Their pictures
/// have the same names in two folders.
pub fn write_datasets(shell: &Shell) {
    let names = Classes::street().names().to_vec();
    let mut sheets = Vec::new();
    for (seed, stem) in (1..).zip(["day/1", "day/2", "night/1"]) {
        let mut marks = Mark::all(&synth::scene(seed, 640, 512).1, &names);
        // Something to miss, so that AP is not perfect.
        marks.push(Mark::new("person", Rect::new(5.0, 5.0, 25.0, 45.0)));
        let sheet = sheet(&format!("images/{stem}.png"), marks);
        for format in ["voc", "coco", "yolo"] {
            shell.write(
                &format!("{format}/{}", sheet.file_name),
                png(seed, 640, 512),
            );
        }
        shell.write(&format!("voc/images/{stem}.xml"), voc::write(&sheet));
        shell.write(
            &format!("yolo/labels/{stem}.txt"),
            yolo::write(&sheet, &names),
        );
        sheets.push(sheet);
    }
    shell.write("coco/boxes.json", coco::write(&sheets, &names));
    shell.write("yolo/classes.txt", yolo_index::write_names(&names));
}

#[tokio::test]
async fn voc_coco_and_yolo_labels_give_eval_s_ap() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    write_datasets(&shell);
    let page = Page::open(&host, AT_LOW).await?;
    for format in ["voc", "coco", "yolo"] {
        let expected = shell.json(&format!("thermoscope eval --data {format} --json -"));
        page.drop(&[shell.path(format)]).await?;
        page.wait_until("$('scores').dataset.map50").await?;
        assert_eq!(page.text("labels").await?, "Labels for 3 of 3 pictures.");
        let ours: f64 = page.get("Number($('scores').dataset.map50)").await?;
        let theirs = expected["map50"].as_f64().unwrap();
        assert!(
            theirs > 0.1 && (ours - theirs).abs() < 0.005,
            "{format}: {ours}, not {theirs}"
        );

        // At the lowest threshold, hits and misses are those that `eval` counts.
        page.run(
            "const slider = document.querySelector('#slider');
            Object.assign(slider, { min: 0, value: 0 }).dispatchEvent(new Event('input'));",
            vec![],
        )
        .await?;
        let [found, objects] =
            ["found", "objects"].map(|count| expected["mean"][count].as_u64().unwrap());
        let total = page.text("total").await?;
        assert!(
            total.starts_with(&format!("{found} hits, {} misses, ", objects - found)),
            "{total}"
        );
        page.click("clear").await?;
        page.wait_until("!$('scores').dataset.map50").await?;
    }
    Ok(())
}

#[tokio::test]
async fn labels_that_come_later_mark_hits_misses_and_false_alarms() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    shell.write("scene.png", png(1, 640, 512));
    let found = detect(&shell.path("scene.png"), LOW)?;
    let mark =
        |found: &Found| Mark::new(&found.class, found.corners.map(|edge| edge as f32).into());
    let marks = vec![
        mark(&found[0]),
        Mark {
            kind: Kind::Difficult,
            ..mark(&found[1])
        },
        Mark::new("bicycle", Rect::new(5.0, 5.0, 25.0, 45.0)),
        Mark::new("<i>dog</i>", Rect::new(50.0, 5.0, 70.0, 45.0)),
    ];
    shell.write("scene.xml", voc::write(&sheet("scene.png", marks)));
    let page = Page::open(&host, AT_LOW).await?;
    page.pick(&shell.path("scene.png")).await?;
    page.wait_for_done(1).await?;
    let difficult = mark(&found[1]);
    let verdict = |(index, found): (usize, &Found)| {
        let Mark { name, rect, .. } = mark(found);
        match index {
            0 => "hit",
            _ if name == difficult.name && rect.iou(&difficult.rect) >= 0.5 => "ignored",
            _ => "false alarm",
        }
    };
    let shown = page.detections().await?;
    let expected: Vec<_> = shown
        .iter()
        .enumerate()
        .map(verdict)
        .chain(["missed"])
        .collect();
    let alarms = expected
        .iter()
        .filter(|verdict| **verdict == "false alarm")
        .count();
    assert!(alarms > 1);

    page.pick(&shell.path("scene.xml")).await?;
    let tally = page.wait_for_text("tally").await?;
    assert_eq!(tally, format!("1 hit, 1 miss, {alarms} false alarms"));
    let verdicts: Vec<String> = page
        .get("$$('#rows li').map((row) => row.dataset.verdict)")
        .await?;
    assert_eq!(verdicts, expected);
    assert_eq!(
        page.get::<String>("$('miss').dataset.box").await?,
        "5.00,5.00,25.00,45.00"
    );
    assert!(
        page.wait_for_text("score-notes")
            .await?
            .ends_with("left out: <i>dog</i>")
    );
    assert_eq!(page.status("done").await?, "1");

    // Above its detection's score, a hit becomes a miss.
    page.run("document.querySelector('#slider').max = 1", vec![])
        .await?;
    page.element("threshold")
        .await?
        .send_keys(&Key::End)
        .await?;
    assert_eq!(
        page.text("tally").await?,
        "0 hits, 2 misses, 0 false alarms"
    );
    Ok(())
}

#[tokio::test]
async fn labels_that_are_broken_or_could_be_another_picture_s_are_not_used() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    for name in ["set/a/1.png", "set/b/1.png", "set/a/2.png"] {
        shell.write(name, png(1, 160, 64));
    }
    shell.write("set/1.xml", voc::write(&sheet("1.png", Vec::new())));
    shell.write("set/2.xml", "<annotation><object>");
    let page = Page::open(&host, AT_LOW).await?;
    page.drop(&[shell.path("set")]).await?;
    page.wait_for_done(3).await?;
    let said = page.wait_for_text("labels").await?;
    assert!(said.starts_with("set/2.xml: "), "{said}");
    assert!(
        said.contains("set/1.xml could belong to set/a/1.png or to set/b/1.png"),
        "{said}"
    );
    assert_eq!(page.text("scores").await?, "");
    assert_eq!(page.text("progress").await?, "3 pictures");
    Ok(())
}
