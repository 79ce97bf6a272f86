//! Single files, as tools and people write them.

use proptest::prelude::*;
use thermoscope_dataset::formats::{
    Annotation, Fault, Kind, Units, coco, coco_results, kaist, voc, yolo, yolo_index,
};
use thermoscope_vision::Rect;

use crate::{assert_near, rect, seeded_cases};

fn names() -> Vec<String> {
    vec!["car".into(), "person".into()]
}

fn marks(annotation: &Annotation) -> Vec<(&str, Kind, Rect)> {
    annotation
        .marks
        .iter()
        .map(|mark| (mark.name.as_str(), mark.kind, mark.rect))
        .collect()
}

fn lines(faults: &[Fault]) -> Vec<usize> {
    faults.iter().filter_map(|fault| fault.line).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}"
        .encode_utf16()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect()
}

const VOC: &str = "<?xml version='1.0'?>\r
<Annotation><size><width>0</width><height>0</height></size>\r
<object><part><name>hand</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part>\r
<name> Fußgänger &amp; Co </name><bndbox><ymax>60</ymax><xmax>30,5</xmax><ymin>0</ymin><xmin>11.25</xmin></bndbox></object>\r
<segmented/><object><name><![CDATA[car]]></name><difficult>True</difficult>\r
<bndbox><xmin>5</xmin><ymin>5</ymin><xmax>5</xmax><ymax>5</ymax></bndbox></object></Annotation>";

#[test]
fn untidy_voc() {
    for bytes in [VOC.into(), format!("\u{feff}{VOC}").into(), utf16(VOC)] {
        let annotation = voc::parse(&bytes).unwrap().unwrap();
        let expected = [
            (
                "Fußgänger & Co",
                Kind::Object,
                Rect::new(10.25, 0.0, 30.5, 60.0),
            ),
            ("car", Kind::Difficult, rect([4, 4, 5, 5])),
        ];
        assert_eq!(marks(&annotation), expected);
        assert_eq!(annotation.units, Units::Pixels(None));
    }
    assert_eq!(voc::parse(b"<project/>"), Ok(None));
}

#[test]
fn voc_faults_have_lines() {
    let bad = VOC.replace("11.25", "left").replace("<ymax>5</ymax>", "");
    assert_eq!(lines(&voc::parse(bad.as_bytes()).unwrap_err()), [4, 6]);
    assert!(voc::parse(&VOC.as_bytes()[..VOC.find("<segmented").unwrap()]).is_err());
    let latin1: Vec<_> = VOC.chars().map(|c| c as u8).collect();
    assert!(
        voc::parse(&latin1).unwrap_err()[0]
            .message
            .contains("save the file as UTF-8")
    );
}

const COCO: &str = r#"{"categories": [{"id": 0, "name": "thermal-things"}, {"id": "1", "name": "person"}],
"images": [{"id": "a", "file_name": "x\\1.jpg", "width": 640.0, "height": "512"}, {"id": 0, "file_name": "2.jpg"}],
"annotations": [{"image_id": "a", "category_id": 1, "bbox": [1.5, 2, "3", 4], "iscrowd": null},
{"image_id": "0", "category_id": 1.0, "bbox": [0, 0, 9, 9], "iscrowd": true, "segmentation": {"counts": [1]}},
{"image_id": 0, "category_id": "1", "bbox": [0, 0, 1, 1]}]}"#;

#[test]
fn untidy_coco() {
    let file = coco::parse(COCO.as_bytes()).unwrap();
    let [first, second] = [0, 1].map(|index| &file.images[index].annotation);
    assert_eq!(
        (first.file_name.as_deref(), first.units),
        (Some("x/1.jpg"), Units::Pixels(Some((640, 512))))
    );
    assert_eq!(
        marks(first),
        [("person", Kind::Object, Rect::new(1.5, 2.0, 4.5, 6.0))]
    );
    assert_eq!(
        marks(second),
        [
            ("person", Kind::Crowd, rect([0, 0, 9, 9])),
            ("person", Kind::Object, rect([0, 0, 1, 1]))
        ]
    );
}

#[test]
fn coco_faults_have_lines() {
    let bad = COCO
        .replace("\"3\", 4", "3")
        .replace("1.0,", "5,")
        .replace("\"image_id\": 0,", "");
    assert_eq!(lines(&coco::parse(bad.as_bytes()).unwrap_err()), [3, 4, 5]);
    let deep = COCO.replace(
        "1.5",
        &format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)),
    );
    assert_eq!(lines(&coco::parse(deep.as_bytes()).unwrap_err()), [3]);
}

#[test]
fn yolo_lines_in_every_spelling() {
    let spellings = [
        "1 0.2 0.5 0.2 0.5",
        "\u{feff}1\t0.2\t0.5\t0.2\t0.5\r\n\r\n",
        "1,0.2,0.5,0.2,0.5\r,,,,\r",
        "1, 0.2, 0.5, 0.2, 0.5",
        "1;0,2;0,500;0,2;0,5",
        "1 0,2 0,5 0,2 0,5",
        "\"1\",\"0.2\",\"0.5\",\"0.2\",\"0.5\"",
        "# made by hand\n  1.0 2e-1 .5 +0.2 0.5  ",
        "1 0.2 0.5 0.2 0.5 0.93",
        "1 0.1 0.25 0.3 0.25 0.2 0.75",
    ];
    for bytes in spellings
        .map(Vec::from)
        .into_iter()
        .chain([utf16(spellings[0])])
    {
        let annotation = yolo::parse(&bytes, &names()).unwrap();
        assert_eq!(
            (annotation.marks.len(), annotation.marks[0].name.as_str()),
            (1, "person")
        );
        assert_near(
            annotation.marks[0].rect,
            Rect::new(0.1, 0.25, 0.3, 0.75),
            1e-6,
        );
    }
}

#[test]
fn yolo_clips_an_overshoot_and_refuses_the_rest() {
    let clipped = yolo::parse(b"0 0.75 0.5 0.51 1.002", &names()).unwrap();
    assert_near(clipped.marks[0].rect, Rect::new(0.495, 0.0, 1.0, 1.0), 1e-6);
    for bad in [
        "0 .5 .5 .5",
        "0,,.5,.5,.5,.9",
        "0 nan .5 .5 .5",
        "-1 .5 .5 .5 .5",
        "0.5 .5 .5 .5 1",
        "2 .5 .5 .5 .5",
        "0 20 20 8 8",
    ] {
        assert_eq!(
            lines(&yolo::parse(bad.as_bytes(), &names()).unwrap_err()),
            [1],
            "{bad}"
        );
    }
}

#[test]
fn yolo_names_as_a_list_or_a_map() {
    let names = |yaml: &str| yolo_index::parse(yaml.as_bytes()).map(|index| index.names);
    for yaml in [
        "names: [no, 7]",
        "names:\r\n- no\r\n- '7'",
        "names:\n  1: 7\n  0: no\ntest:",
        "names: {'0': 'no', '1': 7}",
    ] {
        assert_eq!(names(yaml).unwrap(), ["no", "7"], "{yaml}");
    }
    assert!(
        names("names: {1: car}").unwrap_err()[0]
            .message
            .contains("no class 0")
    );
    assert!(names(&format!("names: {}", "[".repeat(100_000))).is_err());
}

const KAIST: &str = "% bbGt version=3\r\nperson 1 2 3 4 1 0 0 0 0 0 0\r\n\r\n\
    People 1 2 3 4\r\ncyclist 1 2 3 4 0 0 0 0 0 1 0";

#[test]
fn kaist_crowds_and_flags() {
    let at = rect([1, 2, 4, 6]);
    let expected = [
        ("person", Kind::Object, at),
        ("person", Kind::Crowd, at),
        ("cyclist", Kind::Crowd, at),
    ];
    assert_eq!(marks(&kaist::parse(KAIST.as_bytes()).unwrap()), expected);
    assert_eq!(
        lines(&kaist::parse(b"person 1 2 3\nperson 1,024 2 3 4").unwrap_err()),
        [1, 2]
    );
}

const YOLO: &str = "1 0.2 0.5 0.2 0.5\n0 0.1 0.25 0.3 0.25 0.2 0.75\n1,.5,.5,1,1,0.9";

/// A sound file with a few pieces replaced by bytes that parsers trip over.
fn damaged(file: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let tokens = [
        "",
        " ",
        ",",
        ";",
        "\n",
        "\r",
        "-",
        "\"",
        "%",
        "nan",
        "inf",
        "1e38",
        "99999999999",
        "é",
        "<",
        "[",
        "&",
    ];
    let piece = prop_oneof![
        prop::sample::select(tokens.to_vec()).prop_map(Vec::from),
        prop::collection::vec(any::<u8>(), 0..6)
    ];
    prop::collection::vec((any::<prop::sample::Index>(), 0..5usize, piece), 1..5).prop_map(
        move |changes| {
            let mut bytes = Vec::from(file);
            for (at, length, piece) in changes {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..(at + length).min(bytes.len()), piece);
            }
            bytes
        },
    )
}

/// Either finite boxes, or a cause that fits on a line.
fn is_sound(result: Result<Vec<Annotation>, Vec<Fault>>) -> bool {
    match result {
        Ok(files) => files
            .iter()
            .flat_map(|file| &file.marks)
            .all(|mark| mark.rect.area().is_finite() && !mark.name.is_empty()),
        Err(faults) => !faults.is_empty() && faults.iter().all(|fault| fault.message.len() < 1000),
    }
}

proptest! {
    #![proptest_config(seeded_cases(4000))]

    #[test]
    fn fuzzed_yolo(bytes in damaged(YOLO)) {
        prop_assert!(is_sound(
            yolo::parse(&bytes, &names()).map(|file| vec![file])
        ));
    }

    #[test]
    fn fuzzed_kaist(bytes in damaged(KAIST)) {
        prop_assert!(is_sound(kaist::parse(&bytes).map(|file| vec![file])));
    }

    #[test]
    fn fuzzed_voc(bytes in damaged(VOC)) {
        prop_assert!(is_sound(voc::parse(&bytes).map(Vec::from_iter)));
    }

    #[test]
    fn fuzzed_coco(bytes in damaged(COCO)) {
        let images = coco::parse(&bytes).map(|file| {
            file.images
                .into_iter()
                .map(|image| image.annotation)
                .collect()
        });
        prop_assert!(is_sound(images) && coco_results::parse(&bytes).is_err());
    }
}
