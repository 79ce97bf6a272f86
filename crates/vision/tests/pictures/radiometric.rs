//! Radiometric JPEGs.

use thermoscope_vision::{
    DecodeOptions, Frame, InputKind, Palette, Plane, ReadAs, Rect, decode, decode_with, preview,
};

use crate::fixtures::{
    assert_alike, exif, grey, jpeg, negative, scene, seen, seen_as_grey, stored, with_segments,
};
use crate::flir_file::{CAMERA, Camera, Storage, celsius, raw_value, segments};

#[test]
fn raw_values_are_exact_in_every_storage_and_byte_order() {
    let sensor = scene(80, 60);
    let expected = Frame::from_u16(80, 60, Camera::counts(&sensor));
    for storage in [Storage::Plain, Storage::Png, Storage::SwappedPng] {
        for big_endian in [false, true] {
            let camera = Camera {
                storage,
                big_endian,
                ..CAMERA
            };
            let frame = decode(&camera.file(&sensor, &sensor)).unwrap();
            assert_eq!(frame.input().kind, InputKind::Radiometric, "{camera:?}");
            assert!(frame.radiometry().unwrap().raw == expected, "{camera:?}");
            assert!(seen(&frame) == seen(&expected), "{camera:?}");
        }
    }
}

#[test]
fn boxes_sit_on_a_larger_preview_and_give_the_temperatures_under_them() {
    let mut sensor = scene(80, 60);
    for (index, value) in [(0, 0.5), (1, 0.5), (80, 0.5), (81, 1.0)] {
        sensor.pixels[20 * 80 + 10 + index] = value;
    }
    let file = CAMERA.file(&sensor, &sensor.resize(sensor.bounds(), 320, 240));
    let frame = decode(&file).unwrap();
    assert_eq!((frame.width(), frame.height()), (320, 240));
    assert!(
        preview(&file, &frame).unwrap() == image::load_from_memory(&file).unwrap().into_rgba8()
    );
    assert_alike(
        &seen(&frame),
        &seen_as_grey(&scene(320, 240)),
        12.0,
        "enlarged",
    );

    let four = frame
        .temperature(&Rect::new(40.0, 80.0, 48.0, 88.0))
        .unwrap();
    assert!(
        (four.mean - 20.0).abs() < 0.01 && (four.max - 35.0).abs() < 0.01,
        "{four:?}"
    );
    let sliver = frame
        .temperature(&Rect::new(44.1, 84.1, 44.2, 84.2))
        .unwrap();
    assert_eq!((sliver.mean, sliver.max), (four.max, four.max));
    assert_eq!(frame.temperature(&Rect::new(400.0, 0.0, 410.0, 9.0)), None);
    assert_eq!(frame.temperature(&Rect::new(f32::NAN, 0.0, 9.0, 9.0)), None);
}

#[test]
fn a_black_hot_preview_still_matches() {
    let frame = decode(&CAMERA.file(&scene(80, 60), &negative(&scene(160, 120)))).unwrap();
    assert_eq!((frame.width(), frame.height()), (160, 120));
}

#[test]
fn the_raw_picture_is_shown_where_the_preview_has_another_view() {
    let sensor = scene(80, 60);
    let zoomed = |zoom: f32| {
        sensor.resize(
            Rect::from_centre(40.0, 30.0, 80.0 / zoom, 60.0 / zoom),
            320,
            240,
        )
    };
    let shifted = sensor.resize(sensor.bounds().translate(3.0, 2.0), 320, 240);
    for shown in [
        zoomed(2.0),
        zoomed(1.15),
        zoomed(0.8),
        shifted,
        scene(320, 180),
        Plane::filled(320, 240, 0.5),
    ] {
        let file = CAMERA.file(&sensor, &shown);
        let frame = decode(&file).unwrap();
        assert_eq!((frame.width(), frame.height()), (80, 60));
        assert!(frame.input().to_string().contains("raw 80×60 picture"));
        assert!(preview(&file, &frame).unwrap() == seen(&frame).to_rgba());
    }
}

#[test]
fn raw_data_turns_with_the_preview() {
    let upright = scene(80, 60);
    let on_its_side = stored(&upright, 6);
    let frame = decode(&with_segments(
        &CAMERA.file(&on_its_side, &on_its_side),
        &[exif(6)],
    ))
    .unwrap();
    let corner = frame.temperature(&Rect::new(79.0, 0.0, 80.0, 1.0)).unwrap();
    assert!((corner.mean - celsius(upright.pixels[79])).abs() < 0.01);
    assert!(frame.input().notes.is_empty());
}

#[test]
fn reflected_radiation_is_taken_away() {
    let frame = decode(
        &Camera {
            emissivity: 0.8,
            ..CAMERA
        }
        .file(&scene(16, 12), &scene(16, 12)),
    )
    .unwrap();
    let calibration = frame.radiometry().unwrap().calibration;
    let measured = calibration
        .celsius(0.8 * raw_value(37.0) + 0.2 * raw_value(20.0))
        .unwrap();
    assert!((measured - 37.0).abs() < 0.01, "{measured}");
    assert_eq!(calibration.celsius(0.0), None);
}

#[test]
fn unreadable_raw_data_falls_back_to_the_preview_and_says_why() {
    let plane = scene(80, 60);
    let shown = jpeg(&Palette::Iron.paint(&plane).into());
    let container = CAMERA.container(&plane);
    let mut huge = container.clone();
    huge[0x392..0x396].fill(0xFF);
    let cases = [
        (segments(&container)[1..].to_vec(), "segments are missing"),
        (segments(&container[..5000]), "cut short"),
        (segments(&huge), "size is impossible"),
        (
            segments(
                &Camera {
                    emissivity: f32::NAN,
                    ..CAMERA
                }
                .container(&plane),
            ),
            "gives no temperatures",
        ),
    ];
    for (segments, reason) in cases {
        let frame = decode(&with_segments(&shown, &segments)).unwrap();
        assert_eq!(frame.input().palette, Some(Palette::Iron));
        assert!(
            frame.input().to_string().contains(reason),
            "{}",
            frame.input()
        );
        assert_eq!(frame.temperature(&frame.bounds()), None);
    }
}

#[test]
fn the_user_can_ask_for_the_preview() {
    let file = CAMERA.file(&scene(80, 60), &scene(160, 120));
    let frame = decode_with(
        &file,
        &DecodeOptions {
            read_as: ReadAs::Preview,
        },
    )
    .unwrap();
    assert_eq!(
        (frame.input().palette, frame.radiometry()),
        (Some(Palette::Iron), None)
    );
}

#[test]
fn other_makers_files_use_the_preview_and_say_so() {
    let shown = jpeg(&grey(&scene(32, 24)));
    let make = |name: &str| (0xE1, [exif(1).1, name.into(), vec![0]].concat());
    let cases = [
        ("DJI", vec![make("DJI"), (0xE3, vec![7; 900])]),
        ("HIKMICRO", vec![make("HIKMICRO")]),
        ("InfiRay", vec![(0xE2, b"\x01\0\0\0IJPEG\0".to_vec())]),
    ];
    for (maker, segments) in cases {
        let message = decode(&with_segments(&shown, &segments))
            .unwrap()
            .input()
            .to_string();
        assert!(
            message.contains(maker) && message.contains("preview"),
            "{message}"
        );
    }
    let from_the_ordinary_lens = with_segments(&shown, &[make("DJI")]);
    assert!(
        decode(&from_the_ordinary_lens)
            .unwrap()
            .input()
            .notes
            .is_empty()
    );
}
