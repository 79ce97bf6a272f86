//! Files from real cameras, in `THERMOSCOPE_DATA` and in `inputs/` beside it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use thermoscope_vision::{
    DecodeOptions, Frame, InputKind, Palette, Plane, ReadAs, Rect, Resave, decode, decode_with,
};

use crate::fixtures::{assert_alike, seen, values};

/// The files in a folder of the data, in order; none if there is no data.
fn files(folder: &str) -> Vec<PathBuf> {
    let Some(data) = env::var_os("THERMOSCOPE_DATA") else {
        return Vec::new();
    };
    let entries = fs::read_dir(Path::new(&data).join(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty(), "{folder} is empty");
    files.sort();
    files
}

fn radiometric_files() -> Vec<PathBuf> {
    files("../inputs/radiometric")
}

fn exiftool(arguments: &[&str], file: &Path) -> Vec<u8> {
    let output = Command::new("exiftool").args(arguments).arg(file).output();
    output
        .expect("these tests need exiftool (Debian: libimage-exiftool-perl)")
        .stdout
}

#[test]
fn raw_values_and_planck_constants_equal_exiftools() {
    for path in radiometric_files() {
        let frame = decode(&fs::read(&path).unwrap()).unwrap();
        let radiometry = frame.radiometry().unwrap();

        // exiftool hands a PNG over as it is stored, and these cameras swap its bytes.
        let extracted = exiftool(&["-b", "-RawThermalImage"], &path);
        let mut expected = values(&decode(&extracted).unwrap(), 1.0);
        if extracted.starts_with(b"\x89PNG") {
            expected
                .pixels
                .iter_mut()
                .for_each(|value| *value = (*value as u16).swap_bytes().into());
        }
        assert!(values(&radiometry.raw, 1.0) == expected, "{path:?}");

        let tags = [
            "-n",
            "-s3",
            "-PlanckR1",
            "-PlanckR2",
            "-PlanckB",
            "-PlanckF",
            "-PlanckO",
            "-FLIR:Emissivity",
        ];
        let printed = String::from_utf8(exiftool(&tags, &path)).unwrap();
        let expected: Vec<f32> = printed.lines().map(|line| line.parse().unwrap()).collect();
        let own = radiometry.calibration;
        let constants = [
            own.planck_r1,
            own.planck_r2,
            own.planck_b,
            own.planck_f,
            own.planck_o as f32,
            own.emissivity,
        ];
        assert_eq!(expected, constants, "{path:?}");
    }
}

#[test]
fn raw_data_is_laid_over_each_preview() {
    for path in radiometric_files() {
        let frame = decode(&fs::read(&path).unwrap()).unwrap();
        let (width, height) = image::image_dimensions(&path).unwrap();
        assert_eq!(
            frame.bounds(),
            Rect::from_size(width as usize, height as usize),
            "{path:?}"
        );
        assert!(frame.input().notes.is_empty(), "{path:?}");
    }
}

#[test]
fn temperatures_agree_with_the_spot_meter_that_the_camera_drew() {
    let readings = [
        ("Aqua_Tower", -7.2),
        ("IRWaterCooler", 20.3),
        ("Fussbodenheizung", 21.1),
        ("moving_car", 6.2),
    ];
    for path in radiometric_files() {
        let Some((_, reading)) = readings
            .iter()
            .find(|(name, _)| path.to_string_lossy().contains(name))
        else {
            continue;
        };
        let frame = decode(&fs::read(&path).unwrap()).unwrap();
        let (x, y) = frame.bounds().centre();
        let spot = frame
            .temperature(&Rect::from_centre(x, y, 3.0, 3.0))
            .unwrap();
        assert!((spot.mean - reading).abs() < 0.6, "{path:?}: {spot:?}");
    }
}

#[test]
fn each_previews_palette_is_the_one_that_its_camera_names() {
    // The picture of the tower is an ordinary photograph with a thermal inset.
    for path in radiometric_files()
        .iter()
        .filter(|path| !path.to_string_lossy().contains("Aqua_Tower"))
    {
        let options = DecodeOptions {
            read_as: ReadAs::Preview,
        };
        let frame = decode_with(&fs::read(path).unwrap(), &options).unwrap();
        let named = String::from_utf8(exiftool(&["-b", "-PaletteName"], path)).unwrap();
        let named = named.to_lowercase().replace(' ', "-");
        assert_eq!(
            frame.input().palette.map(Palette::name),
            Some(named.as_str()),
            "{path:?}"
        );
    }
}

#[test]
fn phone_camera_pictures_are_recognised() {
    for path in ["train", "valid", "test"]
        .iter()
        .flat_map(|split| files(&format!("roboflow/{split}/images")))
    {
        let frame = decode(&fs::read(&path).unwrap()).unwrap();
        assert_eq!(frame.input().palette, Some(Palette::Spectra), "{path:?}");
    }
}

#[test]
fn street_frames_come_back_from_every_palette() {
    // Clear of the logo and the scale bar.
    let middle = |plane: &Plane| plane.resize(Rect::new(0.0, 32.0, 608.0, 480.0), 608, 448);
    for path in files("msrs/images/val").iter().step_by(48) {
        let original = decode(&fs::read(path).unwrap()).unwrap();
        assert_eq!(original.input().kind, InputKind::Grey);
        let plane = seen(&original);
        for palette in Palette::ALL {
            let frame = decode(&Resave::FalseColour(palette).encode(&plane)).unwrap();
            assert_eq!(frame.input().palette, Some(palette), "{path:?}");
            assert_alike(
                &middle(&values(&frame, 255.0)),
                &middle(&plane),
                8.0,
                (path, palette),
            );
        }
    }
}

#[test]
fn only_frames_that_were_enlarged_look_so() {
    for folder in ["msrs/images/train", "hit-uav/JPEGImages"] {
        let all = files(folder);
        for path in all.iter().step_by(all.len() / 12 + 1) {
            let frame = decode(&fs::read(path).unwrap()).unwrap();
            assert!(!frame.looks_enlarged(1), "{path:?}");
            let large = values(&frame, 255.0).resize(frame.bounds(), 3200, 2400);
            let large = Frame::from_u8(3200, 2400, large.to_u8());
            assert!(large.looks_enlarged(1), "{path:?}");
        }
    }
}
