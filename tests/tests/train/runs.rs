//! What a run leaves, and what it refuses.

use crate::{TRAIN, log, with_scenes};

#[test]
fn a_run_logs_validates_and_leaves_weights_that_detect_and_eval_load() {
    let shell = with_scenes();
    let said = shell
        .ok(&format!(
            "{TRAIN} --out run --epochs 1 --classes person,Car"
        ))
        .err;
    assert!(
        said.contains("Training on cpu")
            && said.contains("pictures/s")
            && said.contains("step 2: mAP50"),
        "{said}"
    );
    let lines = log(&shell, "run");
    assert_eq!(
        lines
            .iter()
            .map(|line| line["pixels"].as_u64().unwrap())
            .collect::<Vec<_>>(),
        [1, 2].map(|step| step * 2 * 320 * 256)
    );
    assert!(lines.is_sorted_by_key(|line| line["train_seconds"].as_f64().unwrap()));
    let scores =
        shell.json("thermoscope eval --data scenes --weights run/last.safetensors --json -");
    assert_eq!(
        (&scores["map50"], &scores["class_names"]),
        (&lines[1]["map50"], &serde_json::json!(["person", "Car"]))
    );
    assert!(shell.read("run/best.safetensors") == shell.read("run/last.safetensors"));

    let before = shell.read("run/last.safetensors");
    shell.fails(
        &format!("{TRAIN} --out run --steps 1"),
        "holds a run already",
    );
    shell.ok("train --resume run");
    assert!(shell.read("run/last.safetensors") == before && log(&shell, "run").len() == 2);
}

#[test]
fn the_seed_ohem_and_ilda_each_change_the_run() {
    let shell = with_scenes();
    let mut results = Vec::new();
    for (run, option) in ["", "--seed 1", "--no-ohem", "--no-ilda"]
        .iter()
        .enumerate()
    {
        shell.ok(&format!(
            "{TRAIN} --out {run} --steps 6 --val none {option}"
        ));
        let weights = shell.read(&format!("{run}/last.safetensors"));
        assert!(!results.contains(&weights), "{option}");
        results.push(weights);
    }
}

#[test]
fn each_papers_network_trains_and_loads_from_its_file_alone() {
    let shell = with_scenes();
    for (model, classes) in [("multiscale", 3), ("faster-rcnn", 3), ("pedestrian", 1)] {
        shell.ok(&format!("train --data scenes --out {model} --model {model} --narrow 16 --from random --steps 1 --device cpu --val none"));
        assert_eq!(log(&shell, model)[0]["pixels"], 750 * 600);
        let scores = shell.json(&format!(
            "thermoscope eval --data scenes --weights {model}/last.safetensors --json -"
        ));
        assert_eq!(scores["class_names"].as_array().unwrap().len(), classes);
    }
    shell.ok("train --data scenes --out more --from multiscale --classes person --steps 1 --device cpu --val none");
    assert_eq!(log(&shell, "more")[0]["learning_rate"], 0.001);
    shell.fails(
        "train --data scenes --out other --from multiscale --model street --device cpu",
        "for another network",
    );
}

#[test]
fn mistakes_are_named_before_anything_is_written() {
    let shell = with_scenes();
    shell.write("empty/readme.md", "");
    shell.write("junk.safetensors", "junk");
    for (options, cause) in [
        ("--data nowhere", "nowhere"),
        ("--data empty", "empty"),
        ("--data scenes:0", "weight"),
        ("--data scenes --time 90", "unit"),
        (
            "--data scenes --from junk.safetensors",
            "junk.safetensors: not a whole safetensors file",
        ),
        ("--data scenes --classes zebra", "no box"),
        ("--data scenes --classes car,CAR", "a name of its own"),
        ("--data scenes --no-dr", "another --model"),
    ] {
        shell.fails(&format!("train --out run --device cpu {options}"), cause);
    }
    assert_eq!(
        shell
            .fails(
                "train --out run --data scenes --device cuda",
                "no CUDA device"
            )
            .err
            .lines()
            .count(),
        1
    );
    shell.fails("train --resume empty", "holds no run");
    let picture = std::fs::read_dir(shell.path("scenes/images/train"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    std::fs::write(
        picture.path(),
        &std::fs::read(picture.path()).unwrap()[..999],
    )
    .unwrap();
    shell.fails(
        &format!("{TRAIN} --out run"),
        picture.file_name().to_str().unwrap(),
    );
    assert!(!shell.path("run").exists());
}
