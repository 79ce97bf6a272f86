//! Many labelled pictures on one page, for checking a dataset by eye.

use embedded_graphics::prelude::Point;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x4;
use fast_image_resize::{ResizeOptions, Resizer};
use image::{Rgba, RgbaImage, imageops};

use crate::draw::Canvas;
use crate::{Detection, class_colour};

/// The longest side of a thumbnail.
const SIDE: u32 = 320;
const GAP: u32 = 4;
const LEGEND_HEIGHT: u32 = 20;
const BACKGROUND: Rgba<u8> = Rgba([32, 32, 32, 255]);

/// A small copy of a picture, with its boxes and a caption drawn on it.
#[derive(Clone, Debug)]
pub struct Thumbnail(RgbaImage);

impl Thumbnail {
    /// `boxes` are in `image`'s pixels. Their colours tell their classes; scores are not shown.
    pub fn new(image: &RgbaImage, boxes: &[Detection], caption: &str) -> Self {
        let zoom = SIDE as f32 / image.width().max(image.height()).max(1) as f32;
        let side = |side: u32| ((side as f32 * zoom).round() as u32).max(1);
        let mut small = resize(image, side(image.width()), side(image.height()));
        let mut canvas = Canvas::new(&mut small);
        for found in boxes {
            canvas.outline(&Detection {
                rect: found.rect.scale(zoom, zoom),
                ..*found
            });
        }
        canvas.label(caption, Point::zero(), [255; 3]);
        Self(small)
    }
}

fn resize(image: &RgbaImage, width: u32, height: u32) -> RgbaImage {
    const FITS: &str = "an RGBA picture has four bytes for each pixel";
    let mut resized = RgbaImage::new(width, height);
    let source =
        TypedImageRef::<U8x4>::from_buffer(image.width(), image.height(), image).expect(FITS);
    let mut target = TypedImage::from_buffer(width, height, &mut resized).expect(FITS);
    let options = ResizeOptions::new().use_alpha(false);
    Resizer::new()
        .resize_typed(&source, &mut target, &options)
        .expect("nothing is cropped");
    resized
}

/// The thumbnails in a roughly square grid, under a legend of the classes' colours.
pub fn contact_sheet(thumbnails: &[Thumbnail], classes: &[String]) -> RgbaImage {
    let count = thumbnails.len().max(1) as u32;
    let columns = (count as f32).sqrt().ceil() as u32;
    let tallest = thumbnails
        .iter()
        .map(|thumbnail| thumbnail.0.height())
        .max()
        .unwrap_or(0);
    let (cell_width, cell_height) = (SIDE + GAP, tallest + GAP);
    let (width, height) = (
        GAP + columns * cell_width,
        LEGEND_HEIGHT + count.div_ceil(columns) * cell_height,
    );

    let mut legend = RgbaImage::from_pixel(width, LEGEND_HEIGHT, BACKGROUND);
    let mut canvas = Canvas::unzoomed(&mut legend);
    let mut left = GAP;
    for (class, name) in classes.iter().enumerate() {
        left += canvas.label(name, Point::new(left as i32, 3), class_colour(class)) + GAP;
    }

    let mut sheet = RgbaImage::from_pixel(width, height, BACKGROUND);
    imageops::replace(&mut sheet, &legend, 0, 0);
    for (index, thumbnail) in (0..).zip(thumbnails) {
        let (left, top) = (
            GAP + index % columns * cell_width,
            LEGEND_HEIGHT + index / columns * cell_height,
        );
        imageops::replace(&mut sheet, &thumbnail.0, left.into(), top.into());
    }
    sheet
}
