//! `train`, from the command line.

use std::{process::Stdio, time::Duration};

use serde_json::Value;
use thermoscope_tests::Shell;

const TRAIN: &str = "train --data scenes --batch 2 --device cpu";

fn with_scenes() -> Shell {
    let shell = Shell::default();
    shell.ok("thermoscope dataset synth --out scenes --count 6");
    shell
}

fn log(shell: &Shell, run: &str) -> Vec<Value> {
    let text = String::from_utf8(shell.read(&format!("{run}/log.jsonl"))).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Starts a long enough run, and returns once it has logged `steps`.
fn start(shell: &Shell, line: &str, run: &str, steps: usize) -> std::process::Child {
    let mut child = shell.command(line).stderr(Stdio::null()).spawn().unwrap();
    let logged = || {
        std::fs::read_to_string(shell.path(run).join("log.jsonl"))
            .map_or(0, |log| log.lines().count())
    };
    while logged() < steps && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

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
fn a_killed_run_resumes_to_the_bits_of_an_unbroken_one() {
    let shell = with_scenes();
    let line = |run| format!("{TRAIN} --out {run} --steps 14 --save-every 3 --val none --seed 5");
    shell.ok(&line("whole"));
    for (line, steps) in [
        (line("broken"), 1),
        ("train --resume broken".into(), 4),
        ("train --resume broken".into(), 9),
    ] {
        let mut child = start(&shell, &line, "broken", steps);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    shell.ok("train --resume broken");
    assert!(shell.read("broken/last.safetensors") == shell.read("whole/last.safetensors"));
    let losses = |run| {
        log(&shell, run)
            .iter()
            .map(|line| line["loss"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(losses("broken"), losses("whole"));
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_and_a_second_trainer_is_kept_out() {
    let shell = with_scenes();
    let mut child = start(
        &shell,
        &format!("{TRAIN} --out run --time 1h --val none"),
        "run",
        1,
    );
    let first = shell.read("run/last.safetensors");
    let second = shell.run("train --resume run");
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(
        second.err.contains("another process is training"),
        "{}",
        second.err
    );
    assert!(shell.read("run/last.safetensors") != first);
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
