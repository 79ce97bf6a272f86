//! From a picture's channels to the one that a frame has.

use image::{DynamicImage, GenericImageView, Pixel};

use super::ReadAs;
use crate::colour::luma;
use crate::palette::{Colouring, Sample};
use crate::{Frame, InputKind};

/// Grey keeps its depth, false colour is undone, and other colour gives its brightness.
pub(super) fn to_frame(image: DynamicImage, read_as: ReadAs) -> Frame {
    if !image.color().has_color() {
        return brightness(image);
    }
    let (width, height) = image.dimensions();
    let sample = Sample::new(width, height, |x, y| image.get_pixel(x, y).to_rgb().0);
    let colouring = match (read_as, sample.recognise()) {
        (ReadAs::Grey, _) | (_, Colouring::Grey) => Colouring::Grey,
        (ReadAs::Palette(palette), _) => sample.assume(palette),
        (ReadAs::Auto | ReadAs::Preview, recognised) => recognised,
    };
    let mut frame = match colouring {
        Colouring::Palette(ramp) => {
            let levels = ramp.undo(image.into_rgb8().as_chunks().0);
            Frame::from_u8(width as usize, height as usize, levels)
        }
        Colouring::Grey | Colouring::Photo => brightness(image),
    };
    (frame.input.kind, frame.input.palette) = match colouring {
        Colouring::Grey => (InputKind::Grey, None),
        Colouring::Palette(ramp) => (InputKind::Palette, Some(ramp.palette)),
        Colouring::Photo => (InputKind::Photo, None),
    };
    frame.shown_in_file_colours = sample.has_colour();
    frame
}

fn brightness(image: DynamicImage) -> Frame {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let bytes = |values| Frame::from_u8(width, height, values);
    let words = |values| Frame::from_u16(width, height, values);
    match image {
        DynamicImage::ImageLuma8(grey) => bytes(grey.into_raw()),
        DynamicImage::ImageLuma16(grey) => words(grey.into_raw()),
        DynamicImage::ImageLumaA8(grey) => bytes(grey.pixels().map(|pixel| pixel[0]).collect()),
        DynamicImage::ImageLumaA16(grey) => words(grey.pixels().map(|pixel| pixel[0]).collect()),
        DynamicImage::ImageRgb8(rgb) => {
            bytes(lumas::<3, _>(&rgb).map(|value| value as u8).collect())
        }
        DynamicImage::ImageRgba8(rgba) => {
            bytes(lumas::<4, _>(&rgba).map(|value| value as u8).collect())
        }
        deep => words(
            lumas::<3, _>(&deep.into_rgb16())
                .map(|value| value as u16)
                .collect(),
        ),
    }
}

fn lumas<const CHANNELS: usize, T: Copy + Into<u32>>(samples: &[T]) -> impl Iterator<Item = u32> {
    let pixels = samples.as_chunks::<CHANNELS>().0.iter();
    pixels.map(|pixel| luma(pixel[0].into(), pixel[1].into(), pixel[2].into()))
}
