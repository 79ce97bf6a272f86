//! A tone-mapped grey picture.

use image::{DynamicImage, GrayImage, RgbaImage, buffer::ConvertBuffer};

use crate::Rect;
use crate::draw::png_bytes;
use crate::resample::resample;

/// A grey picture with values from 0 (black) to 1 (white).
#[derive(Clone, Debug, PartialEq)]
pub struct Plane {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// `[height, width]`.
    pub pixels: Vec<f32>,
}

impl Plane {
    /// A picture of one grey.
    pub fn filled(width: usize, height: usize, value: f32) -> Self {
        Self {
            width,
            height,
            pixels: vec![value; width * height],
        }
    }

    /// A picture whose pixel at column `x` of row `y` is `pixel(x, y)`.
    pub fn from_fn(
        width: usize,
        height: usize,
        mut pixel: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let pixels = (0..width * height)
            .map(|index| pixel(index % width, index / width))
            .collect();
        Self {
            width,
            height,
            pixels,
        }
    }

    /// The box that covers the whole picture.
    pub fn bounds(&self) -> Rect {
        Rect::from_size(self.width, self.height)
    }

    /// `region` at a new size: area averaging to shrink, bilinear to enlarge, a copy at 1:1.
    /// Where the region leaves the picture, the edge is repeated. The result is held to 0–1.
    pub fn resize(&self, region: Rect, width: usize, height: usize) -> Plane {
        let read = |first: usize, row: &mut [f32]| {
            row.copy_from_slice(&self.pixels[first..first + row.len()]);
        };
        resample((self.width, self.height), region, (width, height), &read).clamped()
    }

    /// Weights that sum to one can still round to just above it.
    pub(crate) fn clamped(mut self) -> Self {
        for pixel in &mut self.pixels {
            *pixel = pixel.clamp(0.0, 1.0);
        }
        self
    }

    /// The pixels, rounded to 8 bits.
    pub fn to_u8(&self) -> Vec<u8> {
        self.pixels
            .iter()
            .map(|pixel| (pixel * 255.0 + 0.5) as u8)
            .collect()
    }

    /// The picture in a form that [`draw`](crate::draw()) can paint on.
    pub fn to_rgba(&self) -> RgbaImage {
        // `DynamicImage` would go through floats, which takes a tenth of the page's time.
        GrayImage::from(self.to_image()).convert()
    }

    /// The picture as an 8-bit grey PNG file.
    ///
    /// # Panics
    /// If it has no pixels.
    pub fn encode_png(&self) -> Vec<u8> {
        png_bytes(&self.to_grey())
    }

    pub(crate) fn to_image(&self) -> DynamicImage {
        self.to_grey().into()
    }

    fn to_grey(&self) -> GrayImage {
        GrayImage::from_raw(self.width as u32, self.height as u32, self.to_u8())
            .expect("a plane holds width × height pixels")
    }
}
