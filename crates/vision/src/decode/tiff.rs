//! TIFF, in the sample types that `image` does not read: floating point, signed and 32-bit.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, Rgb};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::DecodeError;
use super::error::{MAX_SAMPLE_BYTES, check_size};
use super::picture::{Picture, Pixels};
use crate::Frame;
use crate::colour::from_ycbcr;

/// Mapping software marks holes with the largest float of either sign.
const LARGEST_MEASUREMENT: f32 = 1e30;

pub(super) fn read(bytes: &[u8]) -> Result<Picture<'static>, DecodeError> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = MAX_SAMPLE_BYTES as usize;
    limits.intermediate_buffer_size = MAX_SAMPLE_BYTES as usize;
    let mut decoder = Decoder::new(Cursor::new(bytes))?.with_limits(limits);
    let (width, height) = decoder.dimensions()?;
    check_size("TIFF", width, height)?;

    let colour = decoder.colortype()?;
    let readable = matches!(
        colour,
        ColorType::Gray(_)
            | ColorType::Multiband { .. }
            | ColorType::RGB(_)
            | ColorType::RGBA(_)
            | ColorType::YCbCr(8)
    );
    if !readable || !matches!(colour.bit_depth(), 8 | 16 | 32 | 64) {
        return Err(DecodeError::unsupported("TIFF", format_args!("{colour:?}")));
    }
    if decoder.image_buffer_layout()?.complete_len as u64 > MAX_SAMPLE_BYTES {
        return Err(DecodeError::TooMuchMemory);
    }

    let mut notes = Vec::new();
    if decoder.more_images() {
        notes.push("The file has several pages; the first page is used.".into());
    }
    if let ColorType::Multiband { num_samples, .. } = colour {
        notes.push(format!(
            "The file has {num_samples} bands; the first band is used."
        ));
    }
    let orientation = decoder
        .get_tag_unsigned(Tag::Orientation)
        .ok()
        .and_then(Orientation::from_exif);
    let hole = decoder
        .get_tag_ascii_string(Tag::GdalNodata)
        .ok()
        .and_then(|text| text.trim().parse().ok());

    let mut samples = DecodingResult::U8(Vec::new());
    let planar = decoder.read_image_to_buffer(&mut samples)?.planes > 1;
    let layout = Layout {
        width: width as usize,
        height: height as usize,
        channels: colour.num_samples().into(),
        planar,
        hole,
    };
    Ok(Picture {
        pixels: layout.pixels(samples, colour),
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        notes,
        jpeg: None,
    })
}

/// How a buffer of samples is arranged.
struct Layout {
    width: usize,
    height: usize,
    channels: usize,
    /// Whether each channel is stored whole, in turn.
    planar: bool,
    /// The value that stands for no measurement.
    hole: Option<f32>,
}

impl Layout {
    fn pixels(&self, samples: DecodingResult, colour: ColorType) -> Pixels {
        use DecodingResult::*;
        let is_rgb = matches!(colour, ColorType::RGB(_) | ColorType::RGBA(_));
        let is_plain = self.channels == 1 && self.hole.is_none();
        match samples {
            U8(samples) if colour == ColorType::YCbCr(8) => {
                self.image(&samples, |[luma, cb, cr]| {
                    from_ycbcr([luma.into(), f32::from(cb) - 128.0, f32::from(cr) - 128.0])
                })
            }
            U8(samples) if is_rgb => self.image(&samples, |rgb| rgb),
            U16(samples) if is_rgb => self.image(&samples, |rgb| rgb),
            U8(samples) if is_plain => {
                Pixels::Values(Frame::from_u8(self.width, self.height, samples))
            }
            U16(samples) if is_plain => {
                Pixels::Values(Frame::from_u16(self.width, self.height, samples))
            }
            U8(samples) => self.values(samples, f32::from),
            U16(samples) => self.values(samples, f32::from),
            U32(samples) => self.values(samples, |value| value as f32),
            U64(samples) => self.values(samples, |value| value as f32),
            I8(samples) => self.values(samples, f32::from),
            I16(samples) => self.values(samples, f32::from),
            I32(samples) => self.values(samples, |value| value as f32),
            I64(samples) => self.values(samples, |value| value as f32),
            F16(samples) => self.values(samples, f32::from),
            F32(samples) => self.values(samples, |value| value),
            F64(samples) => self.values(samples, |value| value as f32),
        }
    }

    fn image<T: image::Primitive>(&self, samples: &[T], to_rgb: impl Fn([T; 3]) -> [T; 3]) -> Pixels
    where
        Rgb<T>: image::Pixel<Subpixel = T>,
        DynamicImage: From<ImageBuffer<Rgb<T>, Vec<T>>>,
    {
        let (pixel_step, channel_step) = if self.planar {
            (1, self.width * self.height)
        } else {
            (self.channels, 1)
        };
        let image = ImageBuffer::from_fn(self.width as u32, self.height as u32, |x, y| {
            let first = (y as usize * self.width + x as usize) * pixel_step;
            Rgb(to_rgb(std::array::from_fn(|channel| {
                samples[first + channel * channel_step]
            })))
        });
        Pixels::Image(image.into())
    }

    /// The first channel, with its holes filled.
    fn values<T: Copy>(&self, mut samples: Vec<T>, to_float: impl Fn(T) -> f32) -> Pixels {
        let count = self.width * self.height;
        if !self.planar {
            (0..count).for_each(|pixel| samples[pixel] = samples[pixel * self.channels]);
        }
        samples.truncate(count);
        let mark = |value: f32| {
            if Some(value) == self.hole || value.abs() > LARGEST_MEASUREMENT {
                f32::NAN
            } else {
                value
            }
        };
        let values = samples.into_iter().map(to_float).map(mark).collect();
        Pixels::Values(Frame::from_f32(self.width, self.height, values))
    }
}

impl From<TiffError> for DecodeError {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => Self::from_io("TIFF", &error),
            TiffError::LimitsExceeded => Self::TooMuchMemory,
            TiffError::UnsupportedError(feature) => Self::unsupported("TIFF", feature),
            TiffError::FormatError(reason) => Self::damaged("TIFF", reason),
            other => Self::damaged("TIFF", other),
        }
    }
}
