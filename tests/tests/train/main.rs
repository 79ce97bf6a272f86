//! `train`, from the command line.

mod held_out;
mod recovery;
mod report;
mod runs;
mod settings;

use std::{process::Stdio, time::Duration};

use serde_json::Value;
use thermoscope_dataset::synth;
use thermoscope_tests::Shell;
use thermoscope_vision::ToneMap;

const TRAIN: &str = "train --data scenes --batch 2 --device cpu";

fn with_scenes() -> Shell {
    let shell = Shell::default();
    shell.ok("thermoscope dataset synth --out scenes --count 6");
    shell
}

fn log(shell: &Shell, run: &str) -> Vec<Value> {
    shell
        .text(&format!("{run}/log.jsonl"))
        .lines()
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

fn stored(shell: &Shell, file: &str) -> Value {
    serde_json::from_slice(&shell.read(file)).unwrap()
}

/// Writes a YOLO dataset with no split, `video`, whose frames show these synthetic scenes.
fn film(shell: &Shell, scenes: impl IntoIterator<Item = u64>) {
    shell.write("video/classes.txt", "car\nperson\nbicycle\n");
    for (number, scene) in scenes.into_iter().enumerate() {
        let (frame, labels) = synth::scene(scene, 320, 256);
        let picture = frame.to_plane(&ToneMap::default().fit(&frame));
        let lines = labels.objects.iter().map(|object| {
            let rect = object.rect.scale(1.0 / 320.0, 1.0 / 256.0);
            let (x, y) = rect.centre();
            format!(
                "{} {x} {y} {} {}\n",
                object.class,
                rect.width(),
                rect.height()
            )
        });
        shell.write(
            &format!("video/images/frame{number}.png"),
            picture.encode_png(),
        );
        shell.write(
            &format!("video/labels/frame{number}.txt"),
            lines.collect::<String>(),
        );
    }
}

/// Presses Ctrl-C, and expects the program to end as it then should.
#[cfg(unix)]
fn interrupt(mut child: std::process::Child) {
    let kill = ["-c", &format!("kill -INT {}", child.id())];
    assert!(
        std::process::Command::new("sh")
            .args(kill)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
