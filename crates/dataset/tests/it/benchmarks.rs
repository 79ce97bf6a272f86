//! The layouts of FLIR's and KAIST's thermal benchmarks.

use thermoscope_dataset::Layout;

use crate::fixture::{Folder, coco, voc};

#[test]
fn flir_v1() {
    let folder = Folder::of(&[
        (
            "train/thermal_annotations.json",
            &coco("thermal_8_bit/FLIR_00001.jpeg", 91, "other vehicle"),
        ),
        ("train/thermal_8_bit/FLIR_00001.jpeg", ""),
        ("train/thermal_16_bit/FLIR_00001.tiff", ""),
        ("train/RGB/FLIR_00001.jpg", ""),
        (
            "val/thermal_annotations.json",
            &coco("thermal_8_bit/FLIR_08863.jpeg", 2, "bicycle"),
        ),
        ("val/thermal_16_bit/FLIR_08863.tiff", ""),
        ("val/RGB/FLIR_08863.jpg", ""),
        (
            "video/thermal_annotations.json",
            &coco("thermal_8_bit/FLIR_video_00001.jpeg", 1, "person"),
        ),
        ("video/thermal_8_bit/FLIR_video_00001.jpeg", ""),
    ]);
    let mut dataset = folder.open("");
    assert_eq!(dataset.summary.layout, Layout::FlirV1);
    assert_eq!(
        folder.describe(&dataset.train),
        ["train/thermal_8_bit/FLIR_00001.jpeg: car 10 20 30 60"]
    );
    assert_eq!(
        folder.describe(&dataset.val),
        ["val/thermal_16_bit/FLIR_08863.tiff: bicycle 10 20 30 60"]
    );
    dataset.use_full_depth();
    assert_eq!(
        dataset.train[0].image,
        folder.path("train/thermal_16_bit/FLIR_00001.tiff")
    );
}

#[test]
fn flir_v2() {
    let frame = "data/video-Gz-frame-000108-abc.jpg";
    let folder = Folder::of(&[
        ("images_thermal_train/coco.json", &coco(frame, 2, "bike")),
        ("images_thermal_train/index.json", r#"{"frames": []}"#),
        (&format!("images_thermal_train/{frame}"), ""),
        (
            "images_thermal_train/analyticsData/video-Gz-frame-000108-xyz.tiff",
            "",
        ),
        ("images_thermal_val/coco.json", &coco(frame, 4, "motor")),
        (&format!("images_thermal_val/{frame}"), ""),
        ("images_rgb_train/coco.json", &coco(frame, 3, "car")),
        (&format!("images_rgb_train/{frame}"), ""),
        ("video_thermal_test/coco.json", &coco(frame, 3, "car")),
        (&format!("video_thermal_test/{frame}"), ""),
    ]);
    let dataset = folder.open("");
    assert_eq!(dataset.summary.layout, Layout::FlirV2);
    assert_eq!(
        folder.describe(&dataset.train),
        [format!("images_thermal_train/{frame}: bicycle 10 20 30 60")]
    );
    assert_eq!(
        folder.describe(&dataset.val),
        [format!("images_thermal_val/{frame}:")]
    );
    let twin = folder.path("images_thermal_train/analyticsData/video-Gz-frame-000108-xyz.tiff");
    assert_eq!(
        (&dataset.train[0].full_depth, &dataset.val[0].full_depth),
        (&Some(twin), &None)
    );
}

#[test]
fn flir_aligned() {
    let folder = Folder::of(&[
        ("align_train.txt", "FLIR_00001_PreviewData"),
        ("align_validation.txt", "FLIR_08864_PreviewData"),
        ("Annotations/FLIR_00001_PreviewData.xml", &voc("car")),
        ("Annotations/FLIR_08864_PreviewData.xml", &voc("dog")),
        ("JPEGImages/FLIR_00001_PreviewData.jpeg", ""),
        ("JPEGImages/FLIR_00001_RGB.jpg", ""),
        ("JPEGImages/FLIR_08864_PreviewData.jpeg", ""),
        ("AnnotatedImages/FLIR_00001_PreviewData.jpeg", ""),
    ]);
    let dataset = folder.open("");
    assert_eq!(dataset.summary.layout, Layout::FlirAligned);
    assert_eq!(
        folder.describe(&dataset.train),
        ["JPEGImages/FLIR_00001_PreviewData.jpeg: car 10 20 30 60"]
    );
    assert_eq!(
        (
            dataset.val.len(),
            dataset.summary.dropped["dog"],
            dataset.summary.problems.len()
        ),
        (1, 1, 0)
    );
}

#[test]
fn kaist() {
    let folder = Folder::of(&[
        (
            "annotations/set00/V000/I00019.txt",
            "% bbGt version=3\ncyclist 10 20 20 40 0 0 0 0 0 0 0",
        ),
        (
            "annotations/set06_V000_I00019.txt",
            "% bbGt version=3\npeople 1 2 3 4 0 0 0 0 0 0 0\nperson? 5 5 5 5",
        ),
        ("images/set00/V000/lwir/I00019.jpg", ""),
        ("images/set00/V000/visible/I00019.jpg", ""),
        ("images/set06/V000/lwir/I00019.jpg", ""),
        ("images/set06/V001/lwir/I00019.jpg", ""),
    ]);
    let dataset = folder.open("");
    assert_eq!(dataset.summary.layout, Layout::Kaist);
    assert_eq!(
        folder.describe(&dataset.train),
        ["images/set00/V000/lwir/I00019.jpg: person 10 20 30 60"]
    );
    assert_eq!(
        folder.describe(dataset.evaluation()),
        ["images/set06/V000/lwir/I00019.jpg: crowd 1 2 4 6, crowd 5 5 10 10"]
    );
}
