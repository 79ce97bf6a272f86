//! One scene in every format, depth and orientation.

use image::{DynamicImage, ImageBuffer, ImageFormat, Luma};
use thermoscope_vision::{InputKind, Palette, Resave, ToneMap, decode, preview};

use crate::fixtures::{
    assert_alike, exif, grey, jpeg, negative, save, scene, seen, seen_as_grey, stored, values,
    with_segments,
};

#[test]
fn grey_is_the_same_in_every_lossless_format_and_channel_layout() {
    let image = grey(&scene(64, 48));
    let expected = decode(&save(&image, ImageFormat::Png)).unwrap();
    assert_eq!(values(&expected, 255.0).to_u8(), image.as_bytes());
    assert_eq!(expected.input().to_string(), "Grey picture.");

    let layouts = [
        image.to_rgb8().into(),
        image.to_rgba8().into(),
        image.to_luma_alpha8().into(),
        image,
    ];
    for format in [
        ImageFormat::Png,
        ImageFormat::Bmp,
        ImageFormat::WebP,
        ImageFormat::Pnm,
    ] {
        for layout in &layouts {
            assert!(
                decode(&save(layout, format)).unwrap() == expected,
                "{format:?} {:?}",
                layout.color()
            );
        }
    }
}

#[test]
fn grey_jpeg_is_grey_with_one_channel_or_three() {
    let plane = scene(64, 48);
    for image in [grey(&plane), grey(&plane).to_rgb8().into()] {
        let frame = decode(&jpeg(&image)).unwrap();
        assert_eq!(frame.input().kind, InputKind::Grey);
        assert_alike(&values(&frame, 255.0), &plane, 3.0, image.color());
    }
}

#[test]
fn sixteen_bits_are_kept_in_png_and_pgm() {
    let count = |x: u32, y: u32| (6000 + 40 * y + x) as u16;
    let image = DynamicImage::from(ImageBuffer::from_fn(40, 30, |x, y| Luma([count(x, y)])));
    let samples = image
        .to_luma16()
        .into_raw()
        .into_iter()
        .flat_map(u16::to_be_bytes);
    let pgm = b"P5 40 30 65535\n".iter().copied().chain(samples).collect();
    let layouts = [
        image.to_rgb16().into(),
        image.to_rgba16().into(),
        image.to_luma_alpha16().into(),
        image,
    ];
    for file in layouts
        .map(|layout| save(&layout, ImageFormat::Png))
        .into_iter()
        .chain([pgm])
    {
        let frame = decode(&file).unwrap();
        assert_eq!((frame.value(1, 0), frame.value(39, 29)), (6001.0, 7199.0));
        assert_eq!(frame.input().kind, InputKind::Grey);
    }
}

#[test]
fn all_eight_orientations_come_out_upright_in_frame_and_preview() {
    let upright = scene(64, 48);
    let expected = DynamicImage::from(Palette::Iron.paint(&upright));
    for orientation in 1..=8 {
        let image = Palette::Iron.paint(&stored(&upright, orientation)).into();
        let file = with_segments(&jpeg(&image), &[exif(orientation)]);
        let frame = decode(&file).unwrap();
        assert_alike(&values(&frame, 255.0), &upright, 3.0, orientation);

        let shown = preview(&file, &frame).unwrap();
        assert_eq!(shown.dimensions(), (64, 48));
        let error: usize = shown
            .iter()
            .zip(expected.to_rgba8().iter())
            .map(|(a, b)| usize::from(a.abs_diff(*b)))
            .sum();
        assert!(error < 5 * shown.len(), "orientation {orientation}");
    }
}

#[test]
fn grey_is_shown_tone_mapped() {
    let file = Resave::NarrowBand.encode(&scene(64, 48));
    let frame = decode(&file).unwrap();
    assert!(preview(&file, &frame).unwrap() == seen(&frame).to_rgba());
}

#[test]
fn every_resaved_form_shows_a_network_the_same_scene() {
    let plane = scene(320, 240);
    let white_hot = seen_as_grey(&plane);
    let original = decode(&plane.encode_png()).unwrap();
    let stretched = original.to_plane(
        &ToneMap {
            blend: 0.0,
            ..ToneMap::default()
        }
        .fit(&original),
    );
    for resave in Resave::ALL {
        let frame = decode(&resave.encode(&plane)).unwrap();
        let (expected, levels, palette) = match resave {
            Resave::BlackHot => (negative(&white_hot), 0.1, None),
            // It is not equalised again. The logo and the scale bar are part of the difference.
            Resave::FalseColour(palette) => (stretched.clone(), 9.0, Some(palette)),
            _ => (white_hot.clone(), 1.0, None),
        };
        assert_eq!(frame.input().palette, palette);
        assert_alike(&seen(&frame), &expected, levels, resave);
    }
}

#[test]
fn extreme_shapes_decode_and_view() {
    for (width, height) in [(1, 1), (8000, 8), (1, 700)] {
        for resave in [
            Resave::Turned,
            Resave::FloatCelsius,
            Resave::FalseColour(Palette::Jet),
        ] {
            let frame = decode(&resave.encode(&scene(width, height))).unwrap();
            assert_eq!((frame.width(), frame.height()), (width, height));
            let view = frame.view(&ToneMap::default().fit(&frame), frame.bounds(), 640, 2);
            assert!(view.pixels.iter().all(|pixel| (0.0..=1.0).contains(pixel)));
        }
    }
}
