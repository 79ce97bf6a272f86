//! The HTML reports of `train` and `eval`.

use std::fs;

use crate::{TRAIN, with_scenes};

const OF_SCORES: [&str; 5] = [
    "Best threshold",
    "Precision–recall curves",
    "Confusion matrix",
    "Worst misses",
    "Worst false alarms",
];

const OF_TRAINING: [&str; 3] = ["Losses", "An augmented batch", "Hardest examples"];

#[track_caller]
fn assert_shows(report: &str, parts: &[&str]) {
    for part in parts {
        assert!(report.contains(part), "{part}");
    }
    let links = report.matches("href=").count();
    assert_eq!(
        links,
        report.matches("href=\"data:image/png;base64,iVBOR").count()
    );
    assert!(
        !["src=", "url(", "<script", "NaN\""]
            .iter()
            .any(|part| report.contains(part))
    );
}

#[cfg(unix)]
#[test]
fn a_runs_report_has_every_part_and_names_stay_text() {
    let shell = with_scenes();
    for (folder, extension) in [("images", "png"), ("labels", "txt")] {
        for entry in fs::read_dir(shell.path("scenes").join(folder).join("train")).unwrap() {
            let file = entry.unwrap().path();
            let name = format!("<u>\"{}.{extension}", file.file_stem().unwrap().display());
            fs::rename(&file, file.with_file_name(name)).unwrap();
        }
    }
    shell.write("names.txt", "car = <script>&\n");
    shell.ok(&format!(
        "{TRAIN} --out <b> --steps 2 --classes person,<script>& --aliases names.txt"
    ));
    let report = shell.text("<b>/report.html");
    assert_shows(&report, &OF_TRAINING);
    assert_shows(&report, &OF_SCORES);
    assert_shows(
        &report,
        &[
            "AP over time",
            "&lt;script&gt;&amp;",
            "&lt;u&gt;&quot;scene",
            "class=\"marked\"",
        ],
    );
    assert!(!report.contains("<u>") && !report.contains("<b>"));
    shell.ok("train --resume <b>");
    assert!(shell.text("<b>/report.html") == report);
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_has_a_report_and_so_has_its_sequel() {
    let shell = with_scenes();
    let first = format!("{TRAIN} --out run --time 1h");
    for line in [&first, "train --resume run"] {
        let before = if line == first {
            0
        } else {
            crate::log(&shell, "run").len()
        };
        crate::interrupt(crate::start(&shell, line, "run", before + 1));
        let (report, steps) = (
            shell.text("run/report.html"),
            crate::log(&shell, "run").len(),
        );
        assert_shows(&report, &OF_TRAINING);
        assert_shows(&report, &OF_SCORES);
        assert_shows(&report, &[&format!("<dd>{steps}, 0% done")]);
    }
}

#[test]
fn eval_reports_its_own_figures_and_no_other_file_is_replaced() {
    let shell = with_scenes();
    let eval = "thermoscope eval --data scenes --json - --report";
    for _ in 0..2 {
        let map50 = shell.json(&format!("{eval} new/eval.html"))["map50"]
            .as_f64()
            .unwrap();
        let report = shell.text("new/eval.html");
        assert_shows(&report, &OF_SCORES);
        assert_shows(&report, &[&format!("<dd>{:.1}</dd>", 100.0 * map50)]);
    }
    shell.write("none.json", "[]");
    shell.ok(&format!("{eval} none.html --results none.json"));
    assert_shows(
        &shell.text("none.html"),
        &[", not found", "There are none."],
    );

    let own = "<!DOCTYPE html><p>My notes";
    shell.write("notes/report.html", own);
    shell.fails(
        &format!("{eval} notes/report.html"),
        "other than an earlier report",
    );
    shell.fails(&format!("{eval} notes"), "not a file");
    shell.fails(&format!("{TRAIN} --out notes"), "would replace");
    assert_eq!(shell.text("notes/report.html"), own);
}
