//! Damaged files give a frame or an error, and never a panic. `THERMOSCOPE_MUTATIONS` sets how
//! many are tried.

use image::ImageFormat;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::Config;
use thermoscope_vision::{Palette, Resave, ToneMap, decode};

use crate::fixtures::{grey, jpeg, save, scene, seeded, with_segments};
use crate::flir_file::{CAMERA, Camera, Storage, segments};
use crate::tiff_files::tiled_planes;

fn config() -> Config {
    seeded(std::env::var("THERMOSCOPE_MUTATIONS").map_or(1500, |count| count.parse().unwrap()))
}

/// One of `files`, with a few runs of bytes overwritten, and sometimes its end cut off.
fn mutated(files: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), select(vec![0, 1, 0x7F, 0x80, 0xFF])];
    let edits = prop::collection::vec((any::<Index>(), byte, 1usize..5), 1..8);
    (
        select(files),
        edits,
        prop::option::weighted(0.1, any::<Index>()),
    )
        .prop_map(|(mut file, edits, cut)| {
            for (place, byte, run) in edits {
                let at = place.index(file.len());
                file.iter_mut()
                    .skip(at)
                    .take(run)
                    .for_each(|old| *old = byte);
            }
            file.truncate(cut.map_or(usize::MAX, |cut| 1 + cut.index(file.len())));
            file
        })
}

fn containers() -> Vec<Vec<u8>> {
    let cameras = [
        CAMERA,
        Camera {
            storage: Storage::SwappedPng,
            big_endian: true,
            ..CAMERA
        },
    ];
    cameras
        .map(|camera| camera.container(&scene(8, 6)))
        .to_vec()
}

fn whole_files() -> Vec<Vec<u8>> {
    let plane = scene(8, 6);
    let resaved = [
        Resave::NarrowBand,
        Resave::FloatCelsius,
        Resave::Turned,
        Resave::FalseColour(Palette::Jet),
    ];
    let others = [ImageFormat::Bmp, ImageFormat::Pnm, ImageFormat::WebP]
        .map(|format| save(&grey(&plane), format));
    let files = resaved
        .map(|resave| resave.encode(&plane))
        .into_iter()
        .chain(others);
    files
        .chain([CAMERA.file(&plane, &plane), tiled_planes(1)])
        .collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damaged_raw_data_never_costs_the_picture(container in mutated(containers())) {
        let frame = decode(&with_segments(&jpeg(&grey(&scene(8, 6))), &segments(&container))).unwrap();
        prop_assert!(frame.width() * frame.height() <= container.len().max(48));
        match frame.temperature(&frame.bounds()) {
            Some(found) => prop_assert!(found.mean.is_finite() && found.mean <= found.max),
            None => prop_assert!(frame.input().to_string().contains("cannot be read")),
        }
    }

    #[test]
    fn a_damaged_file_gives_a_usable_frame_or_one_line(file in mutated(whole_files())) {
        match decode(&file) {
            Ok(frame) => {
                let view = frame.view(&ToneMap::default().fit(&frame), frame.bounds(), 4, 4);
                prop_assert!(view.pixels.iter().all(|pixel| (0.0..=1.0).contains(pixel)));
            }
            Err(error) => prop_assert_eq!(error.to_string().lines().count(), 1),
        }
    }
}
