//! Writing our detections, and scoring another detector's.

use std::fs;

use thermoscope_dataset::{
    formats::{coco, voc, yolo},
    metrics::evaluate,
    output::{Detected, Export, write_detections},
};
use thermoscope_vision::{Detection, Rect};

use crate::{
    assert_near,
    fixture::{self, FORMATS, Folder, YOLO},
    rect,
};

#[test]
fn detections_are_written_in_every_format() {
    let (folder, names) = (Folder::of(&[]), ["=SUM(1,2)".to_string()]);
    let found = Detection {
        class: 0,
        score: 0.5,
        rect: rect([10, 20, 30, 60]),
    };
    let picture = |path: &str, detections| Detected {
        image: path.into(),
        width: 100,
        height: 80,
        detections,
    };
    let pictures = [
        picture("in/a/1.png", vec![found]),
        picture("in/b/1.png", vec![]),
    ];
    let write = |path: &str, export| {
        write_detections(&folder.path(path), export, &pictures, &names).unwrap()
    };
    FORMATS
        .into_iter()
        .for_each(|format| write(&format.to_string(), Export::Labels(format)));
    write("table.csv", Export::Csv);

    let read = |path: &str| fs::read(folder.path(path)).unwrap();
    assert_eq!(
        voc::parse(&read("VOC/a_1.xml")).unwrap().unwrap().marks[0].rect,
        found.rect
    );
    assert_eq!(
        coco::parse(&read("COCO")).unwrap().images[1]
            .annotation
            .file_name
            .as_deref(),
        Some("b/1.png")
    );
    assert_near(
        yolo::parse(&read("YOLO/a_1.txt"), &names).unwrap().marks[0].rect,
        Rect::new(0.1, 0.25, 0.3, 0.75),
        1e-6,
    );
    assert_eq!(read("YOLO/b_1.txt"), b"");
    let table = "image,width,height,class,score,x0,y0,x1,y1\n\
        in/a/1.png,100,80,\"'=SUM(1,2)\",0.5000,10,20,30,60\n\
        in/b/1.png,100,80,,,,,,\n";
    assert_eq!(String::from_utf8(read("table.csv")).unwrap(), table);
}

#[test]
fn another_detectors_results_are_scored() {
    let folder = Folder::of(&[
        ("coco/a.json", &fixture::coco("1.png", 3, "truck")),
        ("coco/1.png", ""),
        ("yolo/classes.txt", "car"),
        ("yolo/0042.png", ""),
        ("yolo/0042.txt", YOLO),
    ]);
    let score = |dataset: &str, image: &str, category: &str| {
        let record = format!(
            r#"[{{"image_id": {image}, "category_id": {category},
            "bbox": [10, 20, 20, 40], "score": 0.9}}]"#
        );
        folder.write("results.json", record);
        folder
            .open(dataset)
            .with_results(&folder.path("results.json"))
            .ok()
            .map(|frames| evaluate(&frames, 3).map50)
    };
    assert_eq!(
        [
            score("coco", "0", "3"),
            score("yolo", "42", "0"),
            score("yolo", "\"0042\"", "\"Car\"")
        ],
        [Some(1.0); 3]
    );
    assert_eq!(
        [score("coco", "1", "3"), score("coco", "0", "1")],
        [None; 2]
    );
}
