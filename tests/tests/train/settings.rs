//! Settings from a TOML file, and completions.

use serde_json::json;
use thermoscope_tests::Shell;

use crate::{log, stored, with_scenes};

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
