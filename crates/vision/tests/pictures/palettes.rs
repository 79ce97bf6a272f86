//! False colour, and what must not be taken for it.

use image::{DynamicImage, ImageFormat, Rgb, RgbImage, imageops};
use thermoscope_vision::{
    DecodeOptions, Frame, InputKind, Palette, Plane, ReadAs, Resave, decode, decode_with,
};

use crate::fixtures::{assert_alike, grey, jpeg, negative, noise, save, scene, values};

fn png(image: RgbImage) -> Vec<u8> {
    save(&image.into(), ImageFormat::Png)
}

fn read_as(file: &[u8], name: &str) -> Frame {
    decode_with(
        file,
        &DecodeOptions {
            read_as: name.parse().unwrap(),
        },
    )
    .unwrap()
}

/// Sky, a brick wall, grass and a road, under uneven light.
fn photo() -> RgbImage {
    let surfaces = [
        [135, 180, 235],
        [170, 90, 70],
        [80, 130, 60],
        [120, 115, 110],
    ];
    let light = scene(160, 120);
    RgbImage::from_fn(160, 120, |x, y| {
        let light = 0.5 + 0.6 * light.pixels[(y * 160 + x) as usize];
        Rgb(surfaces[y as usize / 30].map(|channel: u8| (f32::from(channel) * light) as u8))
    })
}

#[test]
fn every_level_of_every_palette_comes_back() {
    let ramp = Plane::from_fn(256, 8, |x, _| x as f32 / 255.0);
    for palette in Palette::ALL {
        let frame = decode(&png(palette.paint(&ramp))).unwrap();
        assert_eq!(
            (frame.input().kind, frame.input().palette),
            (InputKind::Palette, Some(palette))
        );
        assert!(frame.input().to_string().contains(palette.name()));
        assert_alike(&values(&frame, 255.0), &ramp, 0.6, palette);
        let worst = (0..256)
            .map(|x| (frame.value(x, 0) - x as f32).abs())
            .fold(0.0, f32::max);
        assert!(worst <= 5.0, "{palette}: one level is off by {worst}");
    }
}

#[test]
fn a_noisy_sensor_is_still_recognised_after_compression() {
    let mut plane = scene(240, 180);
    for (index, pixel) in plane.pixels.iter_mut().enumerate() {
        *pixel = 0.85 * *pixel + 0.15 * noise(index, 7);
    }
    for palette in Palette::ALL {
        let frame = decode(&Resave::FalseColour(palette).encode(&plane)).unwrap();
        assert_eq!(frame.input().palette, Some(palette));
    }
}

#[test]
fn a_reversed_palette_comes_out_black_hot() {
    let reversed = negative(&scene(96, 72));
    let frame = decode(&jpeg(&Palette::Turbo.paint(&reversed).into())).unwrap();
    assert_alike(&values(&frame, 255.0), &reversed, 3.0, "turbo");
}

#[test]
fn a_coloured_logo_leaves_a_grey_picture_grey() {
    let mut image = grey(&scene(160, 120)).into_rgb8();
    imageops::replace(
        &mut image,
        &RgbImage::from_pixel(50, 20, Rgb([220, 20, 20])),
        4,
        4,
    );
    assert_eq!(decode(&png(image)).unwrap().input().kind, InputKind::Grey);
}

#[test]
fn a_photo_gives_its_brightness_and_is_said_not_to_look_thermal() {
    let frame = decode(&png(photo())).unwrap();
    assert_eq!(
        (frame.input().kind, frame.input().palette),
        (InputKind::Photo, None)
    );
    assert!(frame.input().to_string().contains("does not look thermal"));
    let [red, green, blue] = photo().get_pixel(9, 9).0.map(f32::from);
    assert_eq!(
        frame.value(9, 9),
        (0.299 * red + 0.587 * green + 0.114 * blue).round()
    );
}

#[test]
fn random_colours_fit_no_palette() {
    let speckle = |x: u32, y: u32| {
        Rgb([0, 1, 2].map(|c| (255.0 * noise(3 * x as usize + c, y as usize)) as u8))
    };
    assert_eq!(
        decode(&png(RgbImage::from_fn(96, 72, speckle)))
            .unwrap()
            .input()
            .kind,
        InputKind::Photo
    );
}

#[test]
fn the_user_can_override_the_palette() {
    let image = DynamicImage::from(Palette::Jet.paint(&scene(96, 72)));
    let file = save(&image, ImageFormat::Png);
    assert_eq!(
        read_as(&file, "preview").input().palette,
        Some(Palette::Jet)
    );
    assert_eq!(
        read_as(&file, "Turbo").input().palette,
        Some(Palette::Turbo)
    );
    assert_eq!(read_as(&file, "gray").input().kind, InputKind::Grey);
    assert_eq!(
        read_as(&png(photo()), "iron").input().palette,
        Some(Palette::Iron)
    );

    let plain = png(grey(&scene(96, 72)).into_rgb8());
    assert!(read_as(&plain, "jet") == decode(&plain).unwrap());
}

#[test]
fn names_parse_back_and_a_wrong_one_lists_them() {
    assert!(ReadAs::all().all(|choice| choice.to_string().parse() == Ok(choice)));
    let message = "iorn".parse::<ReadAs>().unwrap_err().to_string();
    assert!(
        message.starts_with("`iorn` is not one of auto, preview, grey, iron,"),
        "{message}"
    );
}
