//! Going on after a crash, Ctrl-C, a full disk or an upgrade.

use std::fs;

use thermoscope_tests::Shell;

use crate::{TRAIN, film, log, start, stored, with_scenes};

#[test]
fn a_killed_run_resumes_to_the_bits_of_an_unbroken_one() {
    assert_resumes("--seed 5");
    assert_resumes("--no-freeze-norms");
}

fn assert_resumes(options: &str) {
    let shell = with_scenes();
    let line = |run| format!("{TRAIN} --out {run} --steps 14 --save-every 3 --val none {options}");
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
    let child = start(
        &shell,
        &format!("{TRAIN} --out run --time 1h --val none"),
        "run",
        1,
    );
    let first = shell.read("run/last.safetensors");
    let second = shell.run("train --resume run");
    crate::interrupt(child);
    assert!(
        second.err.contains("another process is training"),
        "{}",
        second.err
    );
    assert!(shell.read("run/last.safetensors") != first);
}

/// Starts a run, and kills it after its checkpoint at step 2.
fn crash(shell: &Shell, line: &str, run: &str) {
    let mut child = start(shell, line, run, 3);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_last_checkpoint_whole() {
    let shell = with_scenes();
    let line = |run| format!("{TRAIN} --out {run} --steps 12 --save-every 2 --val none");
    shell.ok(&line("whole"));
    crash(&shell, &line("full"), "full");
    let state = shell.read("full/state.safetensors");
    // In blocks of 512 or 1,024 bytes: no room for the weights, and then none for the state.
    for (blocks, file) in [(100, "last.safetensors"), (12_000, "state.safetensors")] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" --resume full");
        let mut limited = std::process::Command::new("sh");
        limited
            .args(["-c", &script])
            .arg(shell.command("train").get_program());
        let ended = limited.current_dir(shell.path("")).output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert_eq!(ended.status.code(), Some(1), "{said}");
        assert!(
            said.contains(&format!("cannot write full/{file}")),
            "{said}"
        );
        assert!(shell.read("full/state.safetensors") == state);
        assert!(!shell.path(format!("full/{file}.partial")).exists());
        shell.ok("thermoscope eval --data scenes --weights full");
    }
    shell.ok("train --resume full");
    assert!(shell.read("full/last.safetensors") == shell.read("whole/last.safetensors"));
    assert_eq!(log(&shell, "full").len(), 12);
}

#[test]
fn a_run_of_format_version_1_goes_on_without_holding_pictures_out() {
    let shell = Shell::default();
    film(&shell, 0..24);
    let line = |run| {
        format!(
            "train --data video --batch 2 --device cpu --out {run} --steps 12 --save-every 2 --val none \
             --no-freeze-norms"
        )
    };
    shell.ok(&line("whole"));
    crash(&shell, &line("old"), "old");
    // As that version wrote them. Its state differs in the number, and says nothing of norms.
    let settings = r#"{"format_version": 1, "data": [{"path": PATH, "weight": null, "zoom": null}],
        "val": "splits", "full_depth": false, "model": null, "classes": null, "aliases": null,
        "from": null, "length": {"epochs": null, "steps": 12, "seconds": null}, "device": "cpu",
        "seed": 0, "batch": 2, "learning_rate": 0.0025, "save_every": 2, "ohem": true, "ilda": true}"#;
    let path = stored(&shell, "old/settings.json")["data"][0]["path"].to_string();
    let (mut state, mark) = (
        shell.read("old/state.safetensors"),
        br#"format_version\": "#,
    );
    let place = state.windows(mark.len()).position(|bytes| bytes == mark);
    state[place.unwrap() + mark.len()] = b'1';
    let newer = br#"\"norms\": false,"#;
    let place = state.windows(newer.len()).position(|bytes| bytes == newer);
    state[place.unwrap()..][..newer.len()].fill(b' ');
    shell.write("old/state.safetensors", state);
    fs::remove_file(shell.path("old/pictures.json")).unwrap();

    shell.write(
        "old/settings.json",
        settings.replace("PATH", &path).replace(": 1,", ": 99,"),
    );
    shell.fails("train --resume old", "format version 99");
    shell.write("old/settings.json", settings.replace("PATH", &path));
    shell.ok("train --resume old");
    assert!(shell.read("old/last.safetensors") == shell.read("whole/last.safetensors"));
    assert!(
        log(&shell, "old")
            .iter()
            .all(|line| line.get("map50").is_none())
    );
}

#[test]
fn resuming_decodes_the_pictures_again_only_if_they_have_changed() {
    let shell = with_scenes();
    shell.ok(&format!("{TRAIN} --out run --steps 1"));
    let name = "scenes/images/val/scene-00005.png";
    let date = fs::metadata(shell.path(name)).unwrap().modified().unwrap();
    shell.write(name, vec![0; shell.read(name).len()]);
    let file = fs::File::options()
        .write(true)
        .open(shell.path(name))
        .unwrap();
    file.set_modified(date + std::time::Duration::from_secs(9))
        .unwrap();
    shell.fails("train --resume run", "scene-00005.png");
    file.set_modified(date).unwrap();
    shell.ok("train --resume run");
}
