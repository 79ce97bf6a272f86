//! Checking, converting and augmenting datasets.

use thermoscope_dataset::{
    Classes, Dataset,
    commands::{AugmentOptions, augment, check, convert},
    ilda::Settings,
    output::{Export, Format, write_detections},
    synth,
};
use thermoscope_vision::Plane;

use crate::{
    CAR, assert_near,
    fixture::{FORMATS, Folder, voc},
};

/// The boxes of each split, without the pictures' paths.
fn boxes(folder: &Folder, dataset: &Dataset) -> [Vec<String>; 3] {
    [&dataset.train, &dataset.val, &dataset.test].map(|samples| {
        let described = folder.describe(samples).into_iter();
        let mut boxes: Vec<_> = described
            .map(|line| line.split_once(':').unwrap().1.to_string())
            .collect();
        boxes.sort();
        boxes
    })
}

#[test]
fn converting_moves_no_box_and_keeps_names_and_splits() {
    let fractional = voc("Truck")
        .replace(">11<", ">1<")
        .replace(">21<", ">21.37<");
    let folder = Folder::of(&[
        ("in/train/a/1.xml", &fractional),
        ("in/train/a/1.png", ""),
        ("in/train/b/1.xml", &voc("dog: &lt;stray&gt;")),
        ("in/train/b/1.png", ""),
        ("in/val/1.xml", &voc("person")),
        ("in/val/1.png", ""),
        ("in/test/2.xml", "<annotation/>"),
        ("in/test/2.png", ""),
    ]);
    let original = folder.open("in");
    let mut from = String::from("in");
    for (step, format) in [
        Format::Yolo,
        Format::Coco,
        Format::Voc,
        Format::Coco,
        Format::Yolo,
        Format::Voc,
    ]
    .into_iter()
    .enumerate()
    {
        let to = step.to_string();
        let report = convert(&folder.path(&from), &folder.path(&to), format, None).unwrap();
        let converted = folder.open(&to);
        assert_eq!(
            boxes(&folder, &converted),
            boxes(&folder, &original),
            "{report}"
        );
        assert_eq!(
            (&converted.summary.dropped, &converted.summary.aliased),
            (&original.summary.dropped, &original.summary.aliased)
        );
        assert!(
            report.losses.0.is_empty() && converted.summary.problems.is_empty(),
            "{}",
            converted.summary
        );
        from = to;
    }
}

#[test]
fn converting_reports_what_is_lost() {
    let with = |tag: &str| voc("car").replace("<bndbox>", &format!("<{tag}>1</{tag}><bndbox>"));
    let folder = Folder::of(&[
        ("in/a.xml", &with("difficult")),
        ("in/b.xml", &with("iscrowd")),
        ("in/c.xml", &voc("car").replace(">30<", ">130<")),
        ("in/a.png", ""),
        ("in/b.png", ""),
        ("in/c.png", ""),
    ]);
    let lost = FORMATS.map(|format| {
        let report = convert(
            &folder.path("in"),
            &folder.path(&format.to_string()),
            format,
            None,
        )
        .unwrap();
        report.losses.0.into_values().sum::<usize>()
    });
    assert_eq!(lost, [1, 1, 3]);
    assert_eq!(
        boxes(&folder, &folder.open("VOC")),
        boxes(&folder, &folder.open("in"))
    );
}

#[test]
fn nothing_is_written_over_inside_or_from_a_broken_dataset() {
    let folder = Folder::of(&[
        ("in/a.xml", &voc("car")),
        ("in/a.png", ""),
        ("taken/notes.txt", "mine"),
    ]);
    let refusal = |out: &str| {
        convert(&folder.path("in"), &folder.path(out), Format::Coco, None)
            .unwrap_err()
            .to_string()
    };
    assert!(
        refusal("in").contains("already exists") && refusal("taken").contains("already exists")
    );
    assert!(refusal("in/coco").contains("inside the dataset"));
    assert!(synth::write(&folder.path("taken"), 1, 0).is_err());
    assert!(write_detections(&folder.path("in/a.png"), Export::Csv, &[], &[]).is_err());
    folder.write("in/a.png", "not a picture");
    assert!(refusal("new").contains("a.png") && !folder.path("new").exists());
}

#[test]
fn checking_finds_bad_pictures_bad_labels_and_twins() {
    let sized = voc("car").replace(
        "<object>",
        "<size><width>640</width><height>512</height></size><object>",
    );
    let folder = Folder::of(&[
        ("train/a.xml", &sized),
        ("train/b.xml", &voc("car")),
        ("train/b.png", "not a picture"),
        ("train/c.xml", &voc("car").replace(">30<", ">wide<")),
        ("train/c.png", ""),
        ("val/twin.xml", &voc("car").replace(">60<", ">600<")),
        ("val/other.xml", &voc("person")),
    ]);
    let scene = |seed, gain: f32| {
        let frame = synth::scene(seed, 100, 80).0;
        Plane::from_fn(100, 80, |x, y| frame.value(x, y) * gain / 255.0).encode_png()
    };
    folder.write("train/a.png", scene(1, 1.0));
    folder.write("val/twin.png", scene(1, 0.8));
    folder.write("val/other.png", scene(2, 1.0));
    let report = check(&folder.path(""), &Classes::street()).unwrap();
    let places = report
        .summary
        .problems
        .iter()
        .map(|problem| folder.shorten(problem.file.display()));
    assert_eq!(
        places.collect::<Vec<_>>(),
        [
            "train/b.png",
            "train/c.xml",
            "train/a.xml",
            "val/twin.png",
            "val/twin.xml"
        ],
        "{report}"
    );
    assert_eq!(
        (report.sizes[CAR].counts, report.sizes[CAR].widths),
        ([1, 1, 0], Some([20.0; 3]))
    );
    assert!(!report.is_usable() && report.sheet.is_some());
}

#[test]
fn synthetic_datasets_open_with_both_splits() {
    let folder = Folder::of(&[]);
    synth::write(&folder.path("scenes"), 3, 9).unwrap();
    let dataset = folder.open("scenes");
    assert_eq!((dataset.train.len(), dataset.val.len()), (2, 1));
    assert!(!dataset.val[0].load().unwrap().1.objects.is_empty());
}

#[test]
fn augmenting_adds_only_to_the_training_split() {
    let centred = "0 0.5 0.5 0.3 0.3";
    let folder = Folder::of(&[
        ("in/classes.txt", "bicycle"),
        ("in/train/a.png", ""),
        ("in/train/a.txt", centred),
        ("in/val/b.png", ""),
        ("in/val/b.txt", centred),
    ]);
    let results = FORMATS.map(|format| {
        let options = AugmentOptions {
            format,
            seed: 5,
            settings: Settings::default(),
        };
        let report = augment(
            &folder.path("in"),
            &folder.path(&format.to_string()),
            &Classes::street(),
            &options,
        )
        .unwrap();
        assert_eq!(
            report.stages.each_ref().map(|counts| counts.pictures),
            [1, 2, 10]
        );
        let dataset = folder.open(&format.to_string());
        assert_eq!(
            (
                dataset.train.len(),
                dataset.val.len(),
                report.sheet.is_some()
            ),
            (10, 1, true)
        );
        dataset
            .train
            .iter()
            .map(|sample| sample.load().unwrap())
            .collect::<Vec<_>>()
    });
    for ((frame, labels), (same_frame, same_labels)) in results[0].iter().zip(&results[2]) {
        assert_eq!(frame, same_frame);
        assert_near(labels.objects[0].rect, same_labels.objects[0].rect, 0.001);
    }
}
