//! `thermoscope`, from the command line.

use serde_json::Value;
use thermoscope_dataset::synth;
use thermoscope_tests::Shell;
use thermoscope_vision::{Plane, Rect, Resave, ToneMap};

fn scene() -> Plane {
    let (frame, _) = synth::scene(3, 640, 512);
    frame.to_plane(&ToneMap::default().fit(&frame))
}

fn boxes(picture: &Value) -> Vec<(String, Rect)> {
    let one = |found: &Value| {
        (
            found["class"].as_str().unwrap().into(),
            serde_json::from_value(found["box"].clone()).unwrap(),
        )
    };
    picture["detections"]
        .as_array()
        .unwrap()
        .iter()
        .map(one)
        .collect()
}

#[track_caller]
fn assert_found(expected: &[(String, Rect)], picture: &Value, iou: f32) {
    let found = boxes(picture);
    assert!(!expected.is_empty());
    for (class, rect) in expected {
        assert!(
            found
                .iter()
                .any(|other| other.0 == *class && other.1.iou(rect) > iou),
            "no {class} at {rect:?} in {picture}"
        );
    }
}

/// What the built-in weights are surest of in the scene.
fn clear_objects(shell: &Shell) -> Vec<(String, Rect)> {
    shell.write("scene.png", scene().encode_png());
    boxes(&shell.json("thermoscope detect scene.png --json -")[0])
        .into_iter()
        .take(2)
        .collect()
}

#[test]
fn a_bad_file_is_named_and_the_rest_are_done_in_order() {
    let (shell, png) = (Shell::default(), scene().encode_png());
    for name in ["z.png", "in/b/Straße 1.JPG", "in/a.dat", "in/._a.png"] {
        shell.write(name, &png);
    }
    shell.write("in/cut.png", &png[..png.len() / 2]);
    shell.write("in/notes.md", "BMW");
    let ended = shell.fails(
        "thermoscope detect z.png missing.png in --json -",
        "cut.png",
    );
    assert!(
        ended.status == Some(1)
            && ended.err.lines().count() == 2
            && ended.err.contains("missing.png"),
        "{}",
        ended.err
    );
    let pictures: Vec<Value> = serde_json::from_str(&ended.out).unwrap();
    let names: Vec<_> = pictures
        .iter()
        .map(|picture| picture["image"].as_str().unwrap().replace('\\', "/"))
        .collect();
    assert_eq!(names, ["z.png", "in/a.dat", "in/b/Straße 1.JPG"]);
    assert_eq!(
        (&pictures[0]["width"], &pictures[0]["input"]["kind"]),
        (&640.into(), &"grey".into())
    );
    assert!(!boxes(&pictures[0]).is_empty() && boxes(&pictures[0]) == boxes(&pictures[2]));
}

#[test]
fn a_higher_threshold_only_removes_boxes() {
    let shell = Shell::default();
    shell.write("scene.png", scene().encode_png());
    let at = |threshold: f64| {
        shell.json(&format!(
            "thermoscope detect scene.png --json - --threshold {threshold}"
        ))[0]["detections"]
            .take()
    };
    let all = at(0.0).as_array().unwrap().clone();
    for threshold in [0.2, 0.5] {
        let kept: Vec<_> = all
            .iter()
            .filter(|found| found["score"].as_f64().unwrap() >= threshold)
            .cloned()
            .collect();
        assert!(kept.len() < all.len());
        assert_eq!(at(threshold), Value::from(kept));
    }
}

#[test]
fn every_way_of_saving_a_scene_finds_its_objects() {
    let shell = Shell::default();
    let expected = clear_objects(&shell);
    for way in Resave::ALL {
        shell.write(
            &format!("in/{}.{}", way.name().replace(' ', "-"), way.extension()),
            way.encode(&scene()),
        );
    }
    let pictures = shell.json("thermoscope detect in --json - --threshold 0.25");
    assert_eq!(pictures.as_array().unwrap().len(), Resave::ALL.len());
    pictures
        .as_array()
        .unwrap()
        .iter()
        .for_each(|picture| assert_found(&expected, picture, 0.6));
    let overridden = shell.json("thermoscope detect in --json - --read-as grey");
    assert!(
        overridden
            .as_array()
            .unwrap()
            .iter()
            .all(|picture| picture["input"]["kind"] != "palette")
    );
}

#[test]
fn pictures_with_no_room_for_an_object_have_no_boxes() {
    let shell = Shell::default();
    shell.write("in/flat.png", Plane::filled(640, 512, 0.3).encode_png());
    for (width, height) in [(1, 1), (2, 3), (8000, 8), (8, 8000)] {
        shell.write(
            &format!("in/{width}.png"),
            scene().resize(scene().bounds(), width, height).encode_png(),
        );
    }
    let pictures = shell.json("thermoscope detect in --json - --threshold 0");
    assert_eq!(
        pictures
            .as_array()
            .unwrap()
            .iter()
            .map(|picture| boxes(picture).len())
            .collect::<Vec<_>>(),
        [0; 5]
    );
}

#[test]
fn an_enlarged_frame_has_the_boxes_of_the_original() {
    let (shell, scene) = (Shell::default(), scene());
    let expected: Vec<_> = clear_objects(&shell)
        .into_iter()
        .map(|(class, rect)| (class, rect.scale(6.0, 6.0)))
        .collect();
    let blocky = Plane::from_fn(3840, 3072, |x, y| scene.pixels[y / 6 * 640 + x / 6]);
    for large in [scene.resize(scene.bounds(), 3840, 3072), blocky] {
        shell.write("large.png", large.encode_png());
        let found = shell.json("thermoscope detect large.png --json -");
        assert_found(&expected, &found[0], 0.9);
        assert_eq!(
            found,
            shell.json("thermoscope detect large.png --json - --tile off")
        );
    }
}

#[test]
fn small_objects_of_a_mosaic_survive() {
    let (shell, scene) = (Shell::default(), scene());
    let expected: Vec<_> = clear_objects(&shell)
        .into_iter()
        .map(|(class, rect)| (class, rect.translate(1920.0, 0.0)))
        .collect();
    shell.write(
        "mosaic.png",
        Plane::from_fn(5120, 512, |x, y| scene.pixels[y * 640 + x % 640]).encode_png(),
    );
    let tiled = &shell.json("thermoscope detect mosaic.png --json -")[0];
    assert_found(&expected, tiled, 0.6);
    assert!(
        tiled["input"]["notes"][0]
            .as_str()
            .unwrap()
            .contains("10 tiles"),
        "{}",
        tiled["input"]
    );
    assert!(
        boxes(&shell.json("thermoscope detect mosaic.png --json - --tile off")[0]).len()
            < boxes(tiled).len()
    );
}

#[test]
fn output_replaces_no_input_and_equal_names_do_not_collide() {
    let (shell, png) = (Shell::default(), scene().encode_png());
    shell.write("in/a/x.png", &png);
    shell.write("in/b/x.png", &png);
    shell.write("labels.json", r#"{"images": []}"#);
    shell.fails(
        "thermoscope detect --json in/a/x.png in/b/x.png",
        "earlier results",
    );
    shell.fails(
        "thermoscope detect in --json labels.json",
        "earlier results",
    );
    shell.fails("thermoscope detect in --coco labels.json", "already exists");
    for _ in 0..2 {
        shell.ok("thermoscope detect in --draw in/a --json found.json");
    }
    assert!(shell.read("in/a/x.png") == png && shell.read("labels.json") == br#"{"images": []}"#);
    assert!(shell.read("in/a/a_x.boxes.png") == shell.read("in/a/b_x.boxes.png"));
    assert_eq!(
        serde_json::from_slice::<Vec<Value>>(&shell.read("found.json"))
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn exported_detections_are_datasets_that_score_perfectly() {
    let shell = Shell::default();
    for (format, target) in [
        ("coco", "coco/found.json"),
        ("voc", "voc/Annotations"),
        ("yolo", "yolo/labels"),
    ] {
        shell.write(&format!("{format}/images/scene.png"), scene().encode_png());
        shell.ok(&format!(
            "thermoscope detect {format}/images --{format} {target} --csv {format}.csv"
        ));
        let scores = shell.json(&format!("thermoscope eval --data {format} --json -"));
        assert!(
            scores["map50"].as_f64().unwrap() > 0.9999,
            "{format}: {scores}"
        );
        let rows = String::from_utf8(shell.read(&format!("{format}.csv")))
            .unwrap()
            .lines()
            .count()
            - 1;
        assert_eq!(scores["mean"]["objects"], rows);
    }
}

#[test]
fn a_dataset_scores_the_same_in_every_format_and_augmenting_keeps_it_usable() {
    let shell = Shell::default();
    shell.ok("thermoscope dataset synth --out yolo --count 10");
    shell.ok("thermoscope dataset convert yolo --out voc --format voc");
    shell.ok("thermoscope dataset convert voc --out coco --format coco");
    shell.ok("thermoscope dataset augment coco --out more --max-angle 15");
    let scores = ["yolo", "voc", "coco", "more"].map(|data| {
        shell.json(&format!("thermoscope eval --data {data} --json -"))["map50"]
            .as_f64()
            .unwrap()
    });
    assert!(
        scores[0] > 0.0 && scores.iter().all(|score| (score - scores[0]).abs() < 1e-9),
        "{scores:?}"
    );
    shell.ok("thermoscope dataset check more --sheet sheet.png");
    assert!(
        shell.read("sheet.png").starts_with(b"\x89PNG")
            && shell.path("more/contact-sheet.png").exists()
    );
    let label = std::fs::read_dir(shell.path("yolo/labels/train"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    std::fs::write(label, "0 0.5 0.5 0.1 0.1\n0 0.5 wide 0.1 0.1\n").unwrap();
    let checked = shell.run("thermoscope dataset check yolo");
    assert!(
        checked.status == Some(1) && checked.out.contains(".txt:2:"),
        "{}",
        checked.out
    );
}

#[test]
fn bench_names_each_stage() {
    let said = Shell::default()
        .ok("thermoscope bench --runs 1 --size 64")
        .out;
    assert!(
        ["decode", "prepare", "stage one", "stage two", "in all"]
            .iter()
            .all(|stage| said.contains(stage)),
        "{said}"
    );
}

#[test]
fn the_built_in_weights_keep_their_score_on_real_frames() {
    let Some(data) = std::env::var_os("THERMOSCOPE_DATA") else {
        return eprintln!("THERMOSCOPE_DATA is not set, so there are no real frames to score");
    };
    let mut eval = thermoscope_tests::binary("thermoscope");
    let output = eval
        .args(["eval", "--json", "-", "--data"])
        .arg(std::path::Path::new(&data).join("msrs"))
        .output()
        .unwrap();
    assert!(
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["map50"]
            .as_f64()
            .unwrap()
            >= 0.6
    );
}
