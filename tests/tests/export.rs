//! `thermoscope export`. The Python lines of `docs/library.md` are run if `THERMOSCOPE_PYTHON`
//! names an interpreter that has onnxruntime and OpenCV.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use thermoscope_dataset::synth;
use thermoscope_tests::Shell;
use thermoscope_vision::{Rect, Resave, ToneMap, decode};

const DOCS: &str = include_str!("../../docs/library.md");

/// Prints the detections of each picture that it is given.
const DRIVER: &str = "
import json, sys
print(json.dumps([detect(path, 0.01) for path in sys.argv[1:]]))";

/// The built-in weights' classes, in order.
const CLASSES: [&str; 3] = ["car", "person", "bicycle"];

type Found = (usize, f32, Rect);

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).map(PathBuf::from);
    if value.is_none() {
        eprintln!("skipped: {name} is not set");
    }
    value
}

/// What the first so many blocks of Python in the docs find. The second changes the runtime.
fn in_python(shell: &Shell, python: &Path, blocks: usize, pictures: &[String]) -> Vec<Vec<Found>> {
    let blocks = DOCS.split("```python").skip(1).take(blocks);
    let lines: String = blocks.flat_map(|block| block.split("```").next()).collect();
    let mut command = Command::new(python);
    command.args(["-c", &(lines + DRIVER)]).args(pictures);
    let ended = command.current_dir(shell.path("")).output().unwrap();
    assert!(
        ended.status.success(),
        "{}",
        String::from_utf8_lossy(&ended.stderr)
    );
    serde_json::from_slice(&ended.stdout).unwrap()
}

fn in_rust(shell: &Shell, pictures: &[String]) -> Vec<Vec<Found>> {
    let line = format!(
        "thermoscope detect --stage-one --threshold 0.01 --json - {}",
        pictures.join(" ")
    );
    let found = |found: &Value| {
        let class = CLASSES.iter().position(|class| found["class"] == *class);
        serde_json::from_value(json!([class, found["score"], found["box"]])).unwrap()
    };
    let picture = |picture: &Value| {
        picture["detections"]
            .as_array()
            .unwrap()
            .iter()
            .map(found)
            .collect()
    };
    shell
        .json(&line)
        .as_array()
        .unwrap()
        .iter()
        .map(picture)
        .collect()
}

/// Each side's boxes that score 0.3 or more are the other's, within a pixel. Gives the number of
/// Rust's, and the largest difference of an edge.
#[track_caller]
fn compare(rust: &[Vec<Found>], python: &[Vec<Found>]) -> (usize, f32) {
    let confident = |found: &&Found| found.1 >= 0.3;
    let mut furthest = 0.0_f32;
    assert_eq!(rust.len(), python.len());
    for (one, other) in rust.iter().zip(python).chain(python.iter().zip(rust)) {
        for &(class, score, rect) in one.iter().filter(confident) {
            let alike = other
                .iter()
                .filter(|other| other.0 == class && (other.1 - score).abs() < 0.01);
            let apart = alike.map(|other| {
                let edges = <[f32; 4]>::from(rect)
                    .into_iter()
                    .zip(<[f32; 4]>::from(other.2));
                edges.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
            });
            let apart = apart.fold(f32::INFINITY, f32::min);
            assert!(
                apart < 1.0,
                "{class} {score} {rect:?} is {apart} px from {other:?}"
            );
            furthest = furthest.max(apart);
        }
    }
    let count = rust.iter().flatten().filter(confident).count();
    assert!(count >= rust.len(), "only {count} boxes were compared");
    (count, furthest)
}

#[test]
fn the_documented_lines_find_stage_ones_boxes_with_onnxruntime_and_with_opencv() {
    let Some(python) = variable("THERMOSCOPE_PYTHON") else {
        return;
    };
    let shell = Shell::default();
    shell.ok("thermoscope export --onnx street.onnx");
    let mut pictures = Vec::new();
    // As it is, to be enlarged, to be shrunk, and to be padded.
    for (seed, (width, height)) in (0..).zip([(640, 512), (320, 256), (1000, 800), (640, 490)]) {
        let (frame, _) = synth::scene(seed, width, height);
        let plane = frame.to_plane(&ToneMap::default().fit(&frame));
        for (depth, bytes) in [
            (8, plane.encode_png()),
            (16, Resave::NarrowBand.encode(&plane)),
        ] {
            pictures.push(format!("{seed}-{depth}.picture"));
            shell.write(&pictures[pictures.len() - 1], bytes);
        }
    }
    let rust = in_rust(&shell, &pictures);
    for blocks in [1, 2] {
        compare(&rust, &in_python(&shell, &python, blocks, &pictures));
    }
}

/// With `--nocapture`, it prints the figures of the docs.
#[test]
fn real_pictures_give_the_same_boxes_and_ap() {
    let (Some(python), Some(data)) = (variable("THERMOSCOPE_PYTHON"), variable("THERMOSCOPE_DATA"))
    else {
        return;
    };
    let (shell, msrs) = (
        Shell::default(),
        fs::canonicalize(data.join("msrs")).unwrap(),
    );
    shell.ok("thermoscope export --onnx street.onnx --size 640x480");
    let (mut jpegs, mut pngs) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(msrs.join("images/val")).unwrap() {
        let (file, name) = entry
            .map(|entry| (entry.path(), entry.file_name()))
            .unwrap();
        let (bytes, name) = (fs::read(file).unwrap(), name.into_string().unwrap());
        // JPEG decoders differ by a grey level, so boxes are compared on a copy as PNG.
        let frame = decode(&bytes).unwrap();
        let grey = |x, y| frame.value(x, y) / 255.0;
        let plane = thermoscope_vision::Plane::from_fn(frame.width(), frame.height(), grey);
        pngs.push(format!("{name}.png"));
        shell.write(&format!("{name}.png"), plane.encode_png());
        shell.write(&name, bytes);
        jpegs.push(name);
    }
    let (count, furthest) = compare(
        &in_rust(&shell, &pngs),
        &in_python(&shell, &python, 1, &pngs),
    );
    println!(
        "{count} boxes in {} pictures differ by at most {furthest:.4} px",
        pngs.len()
    );

    let found = jpegs.iter().zip(in_python(&shell, &python, 1, &jpegs));
    let results = found.flat_map(|(name, found)| {
        found.into_iter().map(|(class, score, rect)| {
            let bbox = [rect.x0, rect.y0, rect.width(), rect.height()];
            json!({"image_id": name.split('.').next(), "category_id": CLASSES[class], "score": score, "bbox": bbox})
        })
    });
    shell.write("results.json", Value::from_iter(results).to_string());
    let [onnx, stage_one, _] = ["--results results.json", "--stage-one", ""].map(|option| {
        let mut eval = shell.command(&format!("thermoscope eval --json - {option} --data"));
        let scores: Value =
            serde_json::from_slice(&eval.arg(&msrs).output().unwrap().stdout).unwrap();
        let map50 = 100.0 * scores["map50"].as_f64().unwrap();
        println!("mAP50 {map50:.1}: eval {option}");
        map50
    });
    assert!((onnx - stage_one).abs() < 1.0);
}

#[test]
fn export_replaces_only_an_export_and_names_what_it_cannot_do() {
    let shell = Shell::default();
    for size in ["64", "96x64"] {
        let said = shell
            .ok(&format!(
                "thermoscope export --onnx new/street.onnx --size {size}"
            ))
            .err;
        assert!(said.contains("car, person, bicycle"), "{said}");
    }
    let file = String::from_utf8_lossy_owned(shell.read("new/street.onnx"));
    for name in [
        "image",
        "boxes",
        "scores",
        "Conv",
        r#"["car","person","bicycle"]"#,
    ] {
        assert!(file.contains(name), "{name}");
    }
    shell.write("other.onnx", b"\x08\x08\x12\x07pytorch");
    shell.fails(
        "thermoscope export --onnx other.onnx",
        "other than an earlier export",
    );
    for size in ["650x512", "0", "8192"] {
        shell.fails(
            &format!("thermoscope export --onnx x.onnx --size {size}"),
            "multiples of 32",
        );
    }
    shell.ok("thermoscope dataset synth --out scenes --count 2");
    shell.ok("train --data scenes --out run --model pedestrian --narrow 16 --from random --steps 0 --val none --device cpu");
    shell.fails(
        "thermoscope export --onnx x.onnx --weights run",
        "only for the weights of `street`",
    );
    assert!(!shell.path("x.onnx").exists());
}
