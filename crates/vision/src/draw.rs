//! Boxes and labels on a picture.

use std::io::Cursor;

use embedded_graphics::mono_font::{MonoFont, MonoTextStyle, iso_8859_1};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Baseline, Text};
use image::codecs::png::PngEncoder;
use image::{ImageBuffer, PixelWithColorType, Rgba, RgbaImage};

use crate::Detection;

/// Okabe and Ito's colours, which stay apart under every common colour blindness. Their black and
/// dark blue are left out, because labels are written in black.
const CLASS_COLOURS: [[u8; 3]; 6] = [
    [230, 159, 0],
    [86, 180, 233],
    [240, 228, 66],
    [0, 158, 115],
    [204, 121, 167],
    [213, 94, 0],
];

/// Why encoding cannot fail.
pub(crate) const IN_MEMORY: &str = "a picture with pixels can be written to memory";

/// The colour of a class's boxes, as red, green and blue. Black text is readable on each.
pub fn class_colour(class: usize) -> [u8; 3] {
    CLASS_COLOURS[class % CLASS_COLOURS.len()]
}

/// Draws each detection's box, with its class and score. Lines and text grow with the picture,
/// and better detections are drawn over worse ones.
pub fn draw(image: &mut RgbaImage, detections: &[Detection], classes: &[String]) {
    let mut canvas = Canvas::new(image);
    let mut order: Vec<&Detection> = detections
        .iter()
        .filter(|found| found.rect.is_finite())
        .collect();
    order.sort_by(|a, b| a.score.total_cmp(&b.score));
    for found in &order {
        canvas.outline(found);
    }
    for found in &order {
        let name = classes
            .get(found.class)
            .cloned()
            .unwrap_or_else(|| found.class.to_string());
        let corner =
            canvas.corners(found).0 - Point::new(0, canvas.font.character_size.height as i32);
        canvas.label(
            &format!("{name} {:.2}", found.score),
            corner,
            class_colour(found.class),
        );
    }
}

/// The picture as a PNG file.
///
/// # Panics
/// If it has no pixels.
pub fn encode_png(image: &RgbaImage) -> Vec<u8> {
    png_bytes(image)
}

pub(crate) fn png_bytes<P: PixelWithColorType>(image: &ImageBuffer<P, Vec<P::Subpixel>>) -> Vec<u8>
where
    [P::Subpixel]: image::EncodableLayout,
{
    let mut file = Cursor::new(Vec::new());
    image
        .write_with_encoder(PngEncoder::new(&mut file))
        .expect(IN_MEMORY);
    file.into_inner()
}

/// A picture to paint on, in dots of `zoom` × `zoom` pixels.
pub(crate) struct Canvas<'a> {
    image: &'a mut RgbaImage,
    zoom: u32,
    font: &'static MonoFont<'static>,
    stroke: u32,
}

impl<'a> Canvas<'a> {
    pub(crate) fn new(image: &'a mut RgbaImage) -> Self {
        let side = image.width().max(image.height());
        let (font, stroke) = match side {
            ..200 => (&iso_8859_1::FONT_5X8, 1),
            200..480 => (&iso_8859_1::FONT_6X10, 1),
            _ => (&iso_8859_1::FONT_7X13_BOLD, 2),
        };
        Self {
            image,
            zoom: (side / 800).max(1),
            font,
            stroke,
        }
    }

    /// For a strip that is long without being large.
    pub(crate) fn unzoomed(image: &'a mut RgbaImage) -> Self {
        Self {
            zoom: 1,
            ..Self::new(image)
        }
    }

    /// The first and last dots of a detection's box.
    fn corners(&self, found: &Detection) -> (Point, Point) {
        let rect = found
            .rect
            .clip(self.image.width() as f32, self.image.height() as f32);
        let dot = |edge: f32| (edge / self.zoom as f32).round() as i32;
        let first = Point::new(dot(rect.x0), dot(rect.y0));
        (
            first,
            Point::new(dot(rect.x1) - 1, dot(rect.y1) - 1).component_max(first),
        )
    }

    pub(crate) fn outline(&mut self, found: &Detection) {
        let (first, last) = self.corners(found);
        let [red, green, blue] = class_colour(found.class);
        let style = PrimitiveStyle::with_stroke(Rgb888::new(red, green, blue), self.stroke);
        let Ok(()) = Rectangle::with_corners(first, last)
            .into_styled(style)
            .draw(self);
    }

    /// Writes black text on a coloured tag, as near to `corner` as fits in the picture.
    /// Returns the tag's width.
    pub(crate) fn label(&mut self, text: &str, corner: Point, [red, green, blue]: [u8; 3]) -> u32 {
        let style = MonoTextStyle::new(self.font, Rgb888::BLACK);
        let text = Text::with_baseline(text, Point::new(1, 0), style, Baseline::Top);
        let size = text.bounding_box().size + Size::new(2, 0);
        let furthest = Point::zero() + self.size() - size;
        let corner = corner.component_min(furthest).component_max(Point::zero());
        let Ok(()) = self.fill_solid(&Rectangle::new(corner, size), Rgb888::new(red, green, blue));
        let Ok(_) = text.translate(corner).draw(self);
        size.width
    }
}

impl OriginDimensions for Canvas<'_> {
    fn size(&self) -> Size {
        Size::new(self.image.width(), self.image.height()) / self.zoom
    }
}

impl DrawTarget for Canvas<'_> {
    type Color = Rgb888;
    type Error = !;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, dots: I) -> Result<(), !> {
        let (inside, zoom) = (self.bounding_box(), self.zoom);
        for Pixel(dot, colour) in dots.into_iter().filter(|dot| inside.contains(dot.0)) {
            let pixel = Rgba([colour.r(), colour.g(), colour.b(), 255]);
            for offset in 0..zoom * zoom {
                let (x, y) = (
                    dot.x as u32 * zoom + offset % zoom,
                    dot.y as u32 * zoom + offset / zoom,
                );
                self.image.put_pixel(x, y, pixel);
            }
        }
        Ok(())
    }
}
