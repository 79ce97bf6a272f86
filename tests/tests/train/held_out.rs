//! Validating on a dataset that has no validation split.

use thermoscope_tests::Shell;

use crate::{film, log, start, stored};

const TRAIN: &str = "train --data video --batch 2 --device cpu";

/// The numbers of the frames in one of a run's lists, in order.
fn frames(shell: &Shell, run: &str, list: &str) -> Vec<usize> {
    let survey = stored(shell, &format!("{run}/pictures.json"));
    let number = |path: &serde_json::Value| {
        let (_, name) = path.as_str()?.rsplit_once("frame")?;
        name.strip_suffix(".png")?.parse().ok()
    };
    let mut numbers: Vec<_> = survey[list]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(number)
        .collect();
    numbers.sort_unstable();
    numbers
}

#[test]
fn the_end_of_a_video_is_held_out_on_resuming_too_and_eval_tells_it_apart() {
    let shell = Shell::default();
    // Frame 38 repeats frame 5.
    film(&shell, (0..38).chain([5, 39]));
    let line = |run| format!("{TRAIN} --out {run} --steps 8 --save-every 2");
    let said = shell.ok(&line("whole")).err;
    assert!(
        said.contains("5 pictures are held out") && said.contains("32 pictures in an epoch"),
        "{said}"
    );
    assert_eq!(frames(&shell, "whole", "held_out"), [34, 35, 36, 37, 39]);
    assert_eq!(frames(&shell, "whole", "unused"), [32, 33, 38]);

    let mut child = start(&shell, &line("broken"), "broken", 3);
    child.kill().unwrap();
    child.wait().unwrap();
    shell.ok("train --resume broken");
    for file in ["last.safetensors", "best.safetensors", "pictures.json"] {
        assert!(
            shell.read(&format!("broken/{file}")) == shell.read(&format!("whole/{file}")),
            "{file}"
        );
    }

    let fair = shell.json("thermoscope eval --data ./video/ --weights whole --held-out --json -");
    assert_eq!(
        (&fair["frames"], &fair["map50"]),
        (&5.into(), &log(&shell, "whole")[7]["map50"])
    );
    let all = shell
        .ok("thermoscope eval --data video --weights whole/best.safetensors --report all.html");
    assert!(all.err.contains("`--held-out` scores the 5"), "{}", all.err);
    assert!(shell.text("all.html").contains("flatter"));
}

#[test]
fn nothing_is_held_out_of_a_still_scene_or_when_the_user_says_so() {
    let shell = Shell::default();
    film(&shell, [7; 24]);
    for (run, option, told) in [("still", "", true), ("none", "--val none", false)] {
        let said = shell
            .ok(&format!("{TRAIN} --out {run} --steps 1 {option}"))
            .err;
        assert!(said.contains("24 pictures in an epoch"), "{said}");
        assert_eq!(said.contains("too alike"), told, "{said}");
        assert!(!shell.path(run).join("best.safetensors").exists());
    }
    shell.fails(
        "thermoscope eval --data video --weights still --held-out",
        "not of a run that held",
    );
}
