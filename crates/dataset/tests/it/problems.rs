//! What is refused, and what is only reported.

use std::fs::File;

use crate::fixture::{Folder, YOLO, coco, voc};

#[track_caller]
fn assert_says(text: &str, expected: &[&str]) {
    for part in expected {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[test]
fn every_problem_is_reported_at_once() {
    let folder = Folder::of(&[
        ("classes.txt", "car"),
        ("images/a.png", ""),
        ("images/b.png", ""),
        (
            "labels/a.txt",
            "0 0.5 0.5 0.1 0.1\n\n0 320 240 50 80\n7 0.5 0.5 0.1 0.1",
        ),
        ("labels/b.txt", "0 0.5 half 0.1 0.1"),
        ("labels/c.txt", YOLO),
    ]);
    let expected = [
        "labels/a.txt:3: 320 looks like pixels",
        "labels/a.txt:4: class 7",
        "labels/b.txt:1: `half`",
        "labels/c.txt: warning",
    ];
    assert_says(&folder.refusal(""), &expected);
}

#[test]
fn boxes_with_no_area_and_lone_files_are_warnings() {
    let folder = Folder::of(&[
        ("a.xml", &voc("car")),
        ("a.png", ""),
        ("b.xml", &voc("car").replace(">30<", ">10<")),
        ("b.png", ""),
        ("no picture.xml", &voc("car")),
        ("no label.png", ""),
        ("train.txt", "a\nb\ngone"),
    ]);
    let dataset = folder.open("");
    assert_eq!(
        folder.describe(&dataset.train),
        ["a.png: car 10 20 30 60", "b.png:"]
    );
    let expected = [
        "no area: 1",
        "b.xml:1: warning",
        "train.txt:3: warning",
        "no picture.xml: warning",
        "no label.png: warning",
    ];
    assert_says(&folder.shorten(&dataset.summary), &expected);
}

#[test]
fn no_box_at_all_gives_the_likely_reason() {
    let cases: [(&[(&str, &str)], &str); 6] = [
        (
            &[("a.xml", &voc("deer")), ("a.png", "")],
            "its names (deer 1) match none of the classes",
        ),
        (
            &[("a.json", &coco("gone.png", 1, "car"))],
            "no label has its picture",
        ),
        (
            &[
                ("data.yaml", "train: images\nnames: [car]"),
                ("images/a.png", ""),
            ],
            "label files are empty, or are not where",
        ),
        (&[("a.txt", YOLO), ("a.png", "")], "no class names"),
        (&[("a.png", "")], "no labels"),
        (&[], "no pictures"),
    ];
    for (files, reason) in cases {
        assert_says(&Folder::of(files).refusal(""), &[reason]);
    }
}

#[test]
fn ambiguity_is_never_settled_by_a_guess() {
    let (yaml, json) = ("train: images\nnames: [car]", coco("a.png", 1, "car"));
    let cases: [(&[(&str, &str)], &str); 4] = [
        (
            &[("a.xml", &voc("car")), ("a.png", ""), ("a.jpg", "")],
            "could belong to a.jpg or to a.png",
        ),
        (
            &[("one.json", &json), ("two.json", &json), ("a.png", "")],
            "and so does one.json",
        ),
        (
            &[("a/data.yaml", yaml), ("b/data.yaml", yaml)],
            "give the path of one",
        ),
        (
            &[
                ("classes.txt", "car"),
                ("labels/classes.txt", "bus"),
                ("a.txt", YOLO),
                ("a.png", ""),
            ],
            "lists other classes",
        ),
    ];
    for (files, reason) in cases {
        assert_says(&Folder::of(files).refusal(""), &[reason]);
    }
}

#[test]
fn a_second_format_is_pointed_out() {
    let folder = Folder::of(&[
        ("a.json", &coco("a.png", 1, "car")),
        ("xml/a.xml", &voc("person")),
        ("a.png", ""),
    ]);
    assert_says(
        &folder.shorten(folder.open("").summary),
        &["xml: warning: the COCO labels are read"],
    );
    assert_eq!(
        folder.describe(&folder.open("xml").train),
        ["a.png: person 10 20 30 60"]
    );
}

#[test]
fn files_past_the_limits_are_refused() {
    let folder = Folder::of(&[
        ("a.png", ""),
        ("b.png", ""),
        ("b.xml", &"<annotation>".repeat(10_000)),
    ]);
    File::create(folder.path("a.xml"))
        .unwrap()
        .set_len(5 << 20)
        .unwrap();
    assert_says(
        &folder.refusal(""),
        &[
            "a.xml: larger than the limit of 4 MiB",
            "b.xml:1: nested deeper than 64",
        ],
    );
}
