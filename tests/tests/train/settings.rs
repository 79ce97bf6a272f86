//! Settings from a TOML file, and completions.

use std::collections::HashSet;

use safetensors::SafeTensors;
use serde_json::json;
use thermoscope_tests::Shell;

use crate::{TRAIN, log, stored, with_scenes};

#[test]
fn a_files_paths_start_from_it_and_options_override_it() {
    let shell = with_scenes();
    shell.write("plans/names.txt", "car = vehicle\n");
    let text = "\u{feff}data = ['../scenes:2']\r\nout = 'run'\r\nclasses = ['vehicle']\r\n\
        aliases = 'names.txt'\r\nval = 'none'\r\nfrom = 'builtin'\r\ndevice = 'cpu'\r\nbatch = 1\r\n\
        seed = 4\r\nlearning-rate = 0.001\r\nohem = false\r\nilda = false\r\nsteps = 1\r\ntime = '1h'";
    shell.write("plans/night.toml", text);
    shell.ok("train --settings plans/night.toml");
    shell.ok("train --settings plans/night.toml --out other --seed 0 --batch 2 --ohem --epochs 1");
    let chosen = |run: &str| {
        let settings = stored(&shell, &format!("{run}/settings.json"));
        json!(
            ["seed", "batch", "learning_rate", "ohem", "ilda", "length"].map(|key| &settings[key])
        )
    };
    assert_eq!(
        chosen("plans/run"),
        json!([4, 1, 0.001, false, false, {"epochs": null, "steps": 1, "seconds": 3600.0}])
    );
    assert_eq!(
        chosen("other"),
        json!([0, 2, 0.001, true, false, {"epochs": 1, "steps": null, "seconds": null}])
    );
    assert_eq!(log(&shell, "other").len(), 2);
}

#[test]
fn each_choice_about_street_changes_what_is_learnt() {
    let shell = with_scenes();
    shell.write("mosaics.toml", "[recipe]\nmosaic-chance = 1");
    let choices = [
        "",
        "--no-gates",
        "--no-stage-two",
        "--last-blocks 2",
        "--settings mosaics.toml",
    ];
    let learnt = choices.iter().enumerate().map(|(run, choice)| {
        shell.ok(&format!(
            "{TRAIN} --out {run} --from random --steps 1 --val none {choice}"
        ));
        shell.ok(&format!("thermoscope eval --data scenes --weights {run}"));
        shell.read(&format!("{run}/last.safetensors"))
    });
    assert_eq!(learnt.collect::<HashSet<_>>().len(), choices.len());
}

#[test]
fn a_detectors_statistics_are_kept_unless_asked_and_untrained_ones_are_measured() {
    let shell = with_scenes();
    let builtin = include_bytes!("../../../crates/model/weights/street.safetensors");
    shell.write("own.safetensors", builtin);
    shell.write("live.toml", "freeze-norms = false");
    let cases = [
        ("", true),
        ("--from own.safetensors", true),
        ("--no-freeze-norms", false),
        ("--settings live.toml", false),
        ("--settings live.toml --freeze-norms", true),
        ("--from random", false),
    ];
    for (run, (options, frozen)) in cases.into_iter().enumerate() {
        shell.ok(&format!(
            "{TRAIN} --out {run} --steps 1 --val none {options}"
        ));
        let last = shell.read(&format!("{run}/last.safetensors"));
        let [first, last] =
            [&builtin[..], &last].map(|file| SafeTensors::deserialize(file).unwrap());
        let kept = ["mean", "variance", "scale"].map(|role| {
            let name = format!("fine.join.{role}");
            last.tensor(&name).unwrap() == first.tensor(&name).unwrap()
        });
        assert_eq!(kept, [frozen, frozen, false], "{options}");
        let rate = &stored(&shell, &format!("{run}/settings.json"))["learning_rate"];
        assert_eq!(rate, if frozen { 0.001 } else { 0.0025 }, "{options}");
    }
}

#[test]
fn a_mistake_in_the_file_is_named() {
    let shell = with_scenes();
    for (text, cause) in [
        ("lerning-rate = 0.1", "unknown field `lerning-rate`"),
        ("[train]\nsteps = 1", "unknown field `train`"),
        ("steps = 'many'", "line 2"),
        ("time = 90", "unit"),
        ("model = 'yolo'", "`faster-rcnn`"),
        ("batch = 0", "1 to 1024"),
        ("dr = false", "another --model"),
        ("model = 'pedestrian'\nlast-blocks = 2", "another --model"),
        ("last-blocks = 7\nfrom = 'random'", "1 to 6"),
        ("[recipe]\nmosaic-chance = 2", "0 to 1"),
    ] {
        shell.write("bad.toml", format!("data = 'scenes'\n{text}"));
        shell.fails("train --settings bad.toml --out run", cause);
    }
    shell.fails("train --settings absent.toml", "absent.toml");
    shell.fails("train --out run", "--data");
    shell.fails("train --data scenes", "--out");
    assert!(!shell.path("run").exists());
}

#[test]
fn both_programs_complete_their_options() {
    let shell = Shell::default();
    for name in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            shell
                .ok(&format!("train --completions {name}"))
                .out
                .contains("save-every")
        );
        assert!(
            shell
                .ok(&format!("thermoscope completions {name}"))
                .out
                .contains("held-out")
        );
    }
}
