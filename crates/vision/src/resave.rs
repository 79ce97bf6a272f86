//! One picture saved again in each of the ways that thermal pictures arrive, to measure what
//! those ways cost a detector.

use std::io::Cursor;

use embedded_graphics::prelude::Point;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{DynamicImage, ImageBuffer, ImageEncoder, Luma, RgbImage, imageops};
use tiff::encoder::{TiffEncoder, colortype::Gray32Float};

use crate::colour::{from_ycbcr, to_ycbcr};
use crate::draw::{Canvas, IN_MEMORY, png_bytes};
use crate::{Palette, Plane};

/// One pixel in this many is dead, hot or missing.
const FAULT_SPACING: usize = 4001;
const JPEG_QUALITY: u8 = 85;
/// EXIF data whose one tag says "turn a quarter clockwise to view".
const TURN_CLOCKWISE: &[u8] = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";

/// A way to save a grey picture. Boxes on the original fit every decoded result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resave {
    /// 8-bit PNG: the control, which loses only what tone-mapping twice does.
    Grey,
    /// 16-bit PNG with values from 6,000 to 8,300, and dead and hot pixels.
    NarrowBand,
    /// 32-bit floating-point TIFF from −5 to 37 °C, with NaN holes.
    FloatCelsius,
    /// 8-bit PNG stored on its side, with an EXIF orientation.
    Turned,
    /// 8-bit PNG in which hot is dark.
    BlackHot,
    /// JPEG in a palette, with half-resolution chroma, a logo and a scale bar.
    FalseColour(Palette),
}

impl Resave {
    /// Every way, the control first.
    pub const ALL: [Resave; 5 + Palette::ALL.len()] = {
        let mut all = [Self::Grey; 5 + Palette::ALL.len()];
        (all[1], all[2], all[3], all[4]) = (
            Self::NarrowBand,
            Self::FloatCelsius,
            Self::Turned,
            Self::BlackHot,
        );
        let mut index = 0;
        while index < Palette::ALL.len() {
            all[5 + index] = Self::FalseColour(Palette::ALL[index]);
            index += 1;
        }
        all
    };

    /// A name that suits a table or a folder.
    pub fn name(self) -> &'static str {
        match self {
            Self::Grey => "grey",
            Self::NarrowBand => "narrow-16-bit",
            Self::FloatCelsius => "float-celsius",
            Self::Turned => "exif-turned",
            Self::BlackHot => "black-hot",
            Self::FalseColour(palette) => palette.name(),
        }
    }

    /// The extension of the files that [`Resave::encode`] makes.
    pub fn extension(self) -> &'static str {
        match self {
            Self::FloatCelsius => "tiff",
            Self::FalseColour(_) => "jpg",
            Self::Grey | Self::NarrowBand | Self::Turned | Self::BlackHot => "png",
        }
    }

    /// The file's bytes.
    ///
    /// # Panics
    /// If the plane has no pixels, or is saved as JPEG with a side over 65,535.
    pub fn encode(self, plane: &Plane) -> Vec<u8> {
        let (width, height) = (plane.width as u32, plane.height as u32);
        // Each pixel, and the number of its fault if it has one.
        let pixels = plane.pixels.iter().enumerate().map(|(index, &value)| {
            (
                value,
                (index % FAULT_SPACING == FAULT_SPACING / 2).then_some(index / FAULT_SPACING),
            )
        });
        let mut file = Cursor::new(Vec::new());
        match self {
            Self::Grey => return plane.encode_png(),
            Self::BlackHot => {
                let pixels = plane.pixels.iter().map(|value| 1.0 - value).collect();
                return Plane { pixels, ..*plane }.encode_png();
            }
            Self::NarrowBand => {
                let counts = pixels.map(|(value, fault)| {
                    fault.map_or((6000.5 + 2300.0 * value) as u16, |fault| {
                        [0, u16::MAX][fault % 2]
                    })
                });
                let image = ImageBuffer::<Luma<u16>, _>::from_raw(width, height, counts.collect());
                return png_bytes(&image.expect("there is one count for each pixel"));
            }
            Self::FloatCelsius => {
                let celsius: Vec<f32> = pixels
                    .map(|(value, fault)| fault.map_or(42.0 * value - 5.0, |_| f32::NAN))
                    .collect();
                TiffEncoder::new(&mut file)
                    .and_then(|mut tiff| tiff.write_image::<Gray32Float>(width, height, &celsius))
                    .expect(IN_MEMORY);
            }
            Self::Turned => {
                let mut encoder = PngEncoder::new(&mut file);
                encoder
                    .set_exif_metadata(TURN_CLOCKWISE.to_vec())
                    .expect("PNG can hold EXIF");
                plane
                    .to_image()
                    .rotate270()
                    .write_with_encoder(encoder)
                    .expect(IN_MEMORY);
            }
            Self::FalseColour(palette) => {
                let encoder = JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY);
                halve_chroma(&camera_screen(plane, palette))
                    .write_with_encoder(encoder)
                    .expect(IN_MEMORY);
            }
        }
        file.into_inner()
    }
}

/// The plane in false colour, with a logo at the top left and a scale bar at the right.
fn camera_screen(plane: &Plane, palette: Palette) -> RgbImage {
    let (bar_width, bar_height) = (plane.width.div_ceil(60), plane.height.div_ceil(2));
    let bar = Plane::from_fn(bar_width, bar_height, |_, y| {
        1.0 - y as f32 / bar_height as f32
    });
    let mut screen = palette.paint(plane);
    let left = plane.width as i64 - 2 * bar_width as i64;
    imageops::replace(
        &mut screen,
        &palette.paint(&bar),
        left,
        plane.height as i64 / 4,
    );

    let mut screen = DynamicImage::from(screen).into_rgba8();
    Canvas::new(&mut screen).label("THERMAL 21.5°C", Point::new(4, 4), [255; 3]);
    DynamicImage::from(screen).into_rgb8()
}

/// Cameras keep one chroma value for each 2×2 block, and `image`'s encoder would keep four.
fn halve_chroma(image: &RgbImage) -> RgbImage {
    let at = |x: u32, y: u32| {
        to_ycbcr(
            image
                .get_pixel(x.min(image.width() - 1), y.min(image.height() - 1))
                .0,
        )
    };
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let block = [
            at(x & !1, y & !1),
            at(x | 1, y & !1),
            at(x & !1, y | 1),
            at(x | 1, y | 1),
        ];
        let mean = |axis: usize| block.iter().map(|colour| colour[axis]).sum::<f32>() / 4.0;
        from_ycbcr([at(x, y)[0], mean(1), mean(2)]).into()
    })
}
