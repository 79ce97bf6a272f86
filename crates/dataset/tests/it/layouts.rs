//! Each way of laying a dataset out gives the right pictures, splits and boxes.

use crate::fixture::{Folder, YOLO, coco, voc};

#[test]
fn voc_pairs_by_stem_and_follows_its_lists() {
    let stale = voc("Truck").replace("<object>", "<filename>b.jpg</filename><object>");
    let folder = Folder::of(&[
        ("Annotations/a.1.xml", &stale),
        ("Annotations/b.xml", &voc("person")),
        ("Annotations/Straße 3.xml", &voc("bike")),
        ("JPEGImages/a.1.jpg", ""),
        ("JPEGImages/b.JPG", ""),
        ("JPEGImages/Straße 3.png", ""),
        ("SegmentationClass/b.png", ""),
        ("ImageSets/Main/trainval.txt", "\u{feff}a.1\r\n\r\nb\r\n"),
        ("ImageSets/Main/val.txt", "b.jpg"),
        ("ImageSets/Main/test.txt", "Straße 3"),
        ("ImageSets/Main/car_val.txt", "a.1 -1"),
    ]);
    for path in ["", "Annotations"] {
        let dataset = folder.open(path);
        assert_eq!(
            folder.describe(&dataset.train),
            ["JPEGImages/a.1.jpg: car 10 20 30 60"]
        );
        assert_eq!(
            folder.describe(&dataset.val),
            ["JPEGImages/b.JPG: person 10 20 30 60"]
        );
        assert_eq!(
            folder.describe(&dataset.test),
            ["JPEGImages/Straße 3.png: bicycle 10 20 30 60"]
        );
        assert_eq!(dataset.summary.problems, []);
    }
    assert_eq!(
        folder.open("ImageSets/Main/val.txt").evaluation(),
        folder.open("").val
    );
}

#[test]
fn voc_beside_its_pictures_takes_splits_from_folders() {
    let folder = Folder::of(&[
        ("train/1.xml", &voc("car")),
        ("train/1.png", ""),
        ("test/1.xml", &voc("person")),
        ("test/1.png", ""),
    ]);
    let dataset = folder.open("");
    assert_eq!(
        folder.describe(&dataset.train),
        ["train/1.png: car 10 20 30 60"]
    );
    assert_eq!(
        folder.describe(dataset.evaluation()),
        ["test/1.png: person 10 20 30 60"]
    );
}

#[test]
fn the_thermal_one_of_a_pair_is_taken() {
    let folder = Folder::of(&[
        ("Annotations/1.xml", &voc("car")),
        ("infrared/train/1.jpg", ""),
        ("visible/train/1.jpg", ""),
        ("Annotations/2.xml", &voc("car")),
        ("visible/train/2.jpg", ""),
    ]);
    assert_eq!(
        folder.describe(&folder.open("").train),
        ["infrared/train/1.jpg: car 10 20 30 60"]
    );
}

#[test]
fn coco_finds_pictures_from_the_json_or_by_split() {
    let folder = Folder::of(&[
        (
            "annotations/instances_train2017.json",
            &coco("1.jpg", 3, "car"),
        ),
        (
            "annotations/instances_val2017.json",
            &coco(r"C:\\work\\val2017\\1.jpg", 3, "person"),
        ),
        (
            "annotations/captions_val2017.json",
            r#"{"images": [{"file_name": "1.jpg"}]}"#,
        ),
        ("train2017/1.jpg", ""),
        ("val2017/1.jpg", ""),
    ]);
    let dataset = folder.open("");
    assert_eq!(
        folder.describe(&dataset.train),
        ["train2017/1.jpg: car 10 20 30 60"]
    );
    assert_eq!(
        folder.describe(&dataset.val),
        ["val2017/1.jpg: person 10 20 30 60"]
    );
    assert_eq!(
        folder
            .open("annotations/instances_train2017.json")
            .evaluation(),
        dataset.train
    );
}

#[test]
fn a_file_of_everything_does_not_leak_into_training() {
    let both = coco("1.jpg", 1, "car").replacen("[{", r#"[{"id": 9, "file_name": "2.jpg"}, {"#, 1);
    let folder = Folder::of(&[
        ("all.json", &both),
        ("val.json", &coco("2.jpg", 1, "car")),
        ("1.jpg", ""),
        ("2.jpg", ""),
    ]);
    assert_eq!(
        folder.describe(&folder.open("").train),
        ["1.jpg: car 10 20 30 60"]
    );
}

#[test]
fn yolo_as_roboflow_exports_it() {
    let folder = Folder::of(&[
        (
            "set/data.yaml",
            "train: ../train/images\nval: ../valid/images\nnames: ['Person', 'dog']",
        ),
        ("set/train/images/a.jpg", ""),
        (
            "set/train/labels/a.txt",
            &format!("{YOLO}{YOLO}1 0.5 0.5 0.1 0.1"),
        ),
        ("set/train/images/b.jpg", ""),
        ("set/valid/images/b.jpg", ""),
        ("set/valid/labels/b.txt", YOLO),
        ("set/test/images/c.jpg", ""),
        ("set/test/labels/c.txt", YOLO),
        ("train/images/of another dataset.jpg", ""),
    ]);
    let dataset = folder.open("set");
    assert_eq!(
        folder.describe(&dataset.train),
        [
            "set/train/images/a.jpg: person 10 20 30 60",
            "set/train/images/b.jpg:"
        ]
    );
    assert_eq!((dataset.val.len(), dataset.test.len()), (1, 1));
    assert_eq!(
        (dataset.summary.repeated, dataset.summary.dropped["dog"]),
        (1, 1)
    );
    assert_eq!(folder.open("set/valid").evaluation(), dataset.val);
}

#[test]
fn yolo_that_has_moved_or_lists_its_pictures() {
    let folder = Folder::of(&[
        (
            "thermal.yml",
            "path: /content/old\ntrain: [D:\\old\\images\\train]\nval: val.txt\nnames:\n  0: car",
        ),
        ("val.txt", "./images/other/b.png\n"),
        ("images/train/a.png", ""),
        ("labels/train/a.txt", YOLO),
        ("images/other/b.png", ""),
        ("images/other/unlisted.png", ""),
        ("labels/other/b.txt", YOLO),
    ]);
    let dataset = folder.open("thermal.yml");
    assert_eq!(
        folder.describe(&dataset.train),
        ["images/train/a.png: car 10 20 30 60"]
    );
    assert_eq!(
        folder.describe(&dataset.val),
        ["images/other/b.png: car 10 20 30 60"]
    );
}

#[test]
fn yolo_with_a_class_list_among_stray_files() {
    let folder = Folder::of(&[
        ("classes.txt", "\u{feff}Bike\r\n\r\n"),
        ("a.png", ""),
        ("a.txt", YOLO),
        ("._a.png", "junk"),
        ("._a.txt", "junk"),
        (".DS_Store", "junk"),
        ("Thumbs.db", "junk"),
        ("__MACOSX/a.xml", "junk"),
        ("notes.json", "{}"),
    ]);
    let dataset = folder.open("");
    assert_eq!(
        folder.describe(dataset.evaluation()),
        ["a.png: bicycle 10 20 30 60"]
    );
    assert_eq!(dataset.summary.problems, []);
}
