//! Boxes, labels and contact sheets.

use image::Rgba;
use thermoscope_vision::{
    Detection, Plane, Rect, RgbaImage, Thumbnail, class_colour, contact_sheet, draw, encode_png,
};

fn blank(width: usize, height: usize) -> RgbaImage {
    Plane::filled(width, height, 0.5).to_rgba()
}

fn colour(class: usize) -> Rgba<u8> {
    let [red, green, blue] = class_colour(class);
    Rgba([red, green, blue, 255])
}

fn count(image: &RgbaImage, wanted: Rgba<u8>) -> usize {
    image.pixels().filter(|pixel| **pixel == wanted).count()
}

fn drawn(width: usize, height: usize, rect: Rect) -> RgbaImage {
    let mut image = blank(width, height);
    draw(
        &mut image,
        &[Detection {
            class: 1,
            score: 0.87,
            rect,
        }],
        &["person".into(), "vélo".into()],
    );
    image
}

const INK: Rgba<u8> = Rgba([0, 0, 0, 255]);

#[test]
fn a_box_is_outlined_on_its_own_outermost_pixels() {
    let image = drawn(320, 240, Rect::new(100.0, 80.0, 140.0, 200.0));
    let is_marked = |x, y| *image.get_pixel(x, y) == colour(1);
    assert_eq!(
        (0..320).filter(|&x| is_marked(x, 150)).collect::<Vec<_>>(),
        [100, 139]
    );
    assert!(is_marked(120, 199) && !is_marked(120, 200));
}

#[test]
fn labels_stay_whole_in_a_corner_and_grow_with_the_picture() {
    let ink = |side, rect| count(&drawn(side, side, rect), INK);
    let middle = Rect::new(200.0, 200.0, 300.0, 300.0);
    assert!(ink(640, middle) > 50);
    assert_eq!(
        ink(640, Rect::new(630.0, -20.0, 700.0, 90.0)),
        ink(640, middle)
    );
    assert_eq!(ink(1600, middle), 4 * ink(640, middle));
}

#[test]
fn wild_boxes_are_clipped_or_passed_over() {
    assert_eq!(
        drawn(1, 1, Rect::new(-1e30, -1e30, 1e30, 1e30)).get_pixel(0, 0),
        &colour(1)
    );
    assert_eq!(drawn(9, 9, Rect::new(f32::NAN, 0.0, 5.0, 5.0)), blank(9, 9));
}

#[test]
fn a_drawing_survives_png() {
    let image = drawn(64, 48, Rect::new(9.0, 20.0, 30.0, 40.0));
    assert!(
        image::load_from_memory(&encode_png(&image))
            .unwrap()
            .into_rgba8()
            == image
    );
}

#[test]
fn a_contact_sheet_shows_every_pictures_boxes() {
    let thumbnail = |(class, (width, height)): (usize, (usize, usize))| {
        let rect = Rect::from_size(width, height).scale(0.9, 0.9);
        Thumbnail::new(
            &blank(width, height),
            &[Detection {
                class,
                score: 1.0,
                rect,
            }],
            "frame.png",
        )
    };
    let thumbnails: Vec<_> = [(640, 480), (80, 60), (100, 400)]
        .into_iter()
        .enumerate()
        .map(thumbnail)
        .collect();
    let sheet = contact_sheet(&thumbnails, &[]);
    assert!((0..3).all(|class| count(&sheet, colour(class)) > 500));
    assert!(count(&contact_sheet(&[], &["car".into()]), colour(0)) > 50);
}
