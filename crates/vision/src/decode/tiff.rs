//! TIFF, in the sample types that `image` does not read: floating point, signed and 32-bit.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, Rgb};
use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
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

    let colour = readable_colour(&mut decoder)?;
    let is_colour = !matches!(colour, ColorType::Gray(_) | ColorType::Multiband { .. });
    let planar = decoder.image_buffer_layout()?.planes > 1;
    // `tiff` 0.11 overruns its buffer on the bottom tiles of every plane but the first.
    let first_plane_only = planar && decoder.get_chunk_type() == ChunkType::Tile;
    if first_plane_only && is_colour {
        return Err(DecodeError::unsupported(
            "TIFF",
            "colour in separately tiled planes",
        ));
    }
    let channels = if first_plane_only {
        1
    } else {
        colour.num_samples().into()
    };

    let mut notes = Vec::new();
    if decoder.more_images() {
        notes.push("The file has several pages; the first page is used.".into());
    }
    // Extra samples of kind 1 or 2 are opacity.
    let masked =
        channels == 2 && matches!(decoder.get_tag_unsigned(Tag::ExtraSamples), Ok(1u16 | 2));
    if colour.num_samples() > 1 && !masked && (!is_colour || colour.bit_depth() > 16) {
        notes.push(format!(
            "The file has {} bands; the first band is used.",
            colour.num_samples()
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
    if first_plane_only {
        samples = decoder.read_image()?;
    } else {
        decoder.read_image_to_buffer(&mut samples)?;
    }
    let layout = Layout {
        width: width as usize,
        height: height as usize,
        channels,
        planar,
        hole,
        masked,
    };
    Ok(Picture {
        pixels: layout.pixels(samples, colour),
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        notes,
        jpeg: None,
    })
}

/// The kind of pixel, if it is one that is read and its samples fit in memory.
fn readable_colour(decoder: &mut Decoder<Cursor<&[u8]>>) -> Result<ColorType, DecodeError> {
    use ColorType::{Gray, Multiband, RGB, RGBA, YCbCr};
    let colour = decoder.colortype()?;
    if !matches!(
        colour,
        Gray(_) | Multiband { .. } | RGB(_) | RGBA(_) | YCbCr(8)
    ) {
        return Err(DecodeError::unsupported(
            "TIFF",
            format_args!("{colour:?} colour"),
        ));
    }
    let bits = colour.bit_depth();
    if !matches!(bits, 8 | 16 | 32 | 64) {
        return Err(DecodeError::unsupported(
            "TIFF",
            format_args!("{bits}-bit samples"),
        ));
    }
    // A tile can claim to be far wider than its picture, and is unpacked a row at a time.
    let samples: u16 = decoder
        .find_tag_unsigned(Tag::SamplesPerPixel)?
        .unwrap_or(1);
    let row = u64::from(decoder.chunk_dimensions().0) * u64::from(samples) * u64::from(bits / 8);
    if row.max(decoder.image_buffer_layout()?.complete_len as u64) > MAX_SAMPLE_BYTES {
        return Err(DecodeError::TooMuchMemory);
    }
    Ok(colour)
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
    /// Whether a second channel is zero where there is no measurement.
    masked: bool,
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
        let image = ImageBuffer::from_fn(self.width as u32, self.height as u32, |x, y| {
            let pixel = y as usize * self.width + x as usize;
            Rgb(to_rgb(std::array::from_fn(|channel| {
                samples[self.index(pixel, channel)]
            })))
        });
        Pixels::Image(image.into())
    }

    /// The first channel, with its holes filled.
    fn values<T: Copy>(&self, samples: Vec<T>, to_float: impl Fn(T) -> f32) -> Pixels {
        let value = |pixel: usize| {
            let channel = |channel| to_float(samples[self.index(pixel, channel)]);
            let value = channel(0);
            let is_hole = Some(value) == self.hole
                || value.abs() > LARGEST_MEASUREMENT
                || self.masked && channel(1) == 0.0;
            if is_hole { f32::NAN } else { value }
        };
        let values = (0..self.width * self.height).map(value).collect();
        Pixels::Values(Frame::from_f32(self.width, self.height, values))
    }

    fn index(&self, pixel: usize, channel: usize) -> usize {
        if self.planar {
            channel * self.width * self.height + pixel
        } else {
            pixel * self.channels + channel
        }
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
