//! A file's pixels as it stores them, whatever its format.

use std::error::Error;
use std::io::Cursor;

use image::error::UnsupportedErrorKind;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::error::{MAX_SAMPLE_BYTES, check_size};
use super::jpeg::Jpeg;
use super::{DecodeError, MAX_FILE_BYTES, tiff};
use crate::Frame;

/// A file's pixels, not yet upright.
pub(super) struct Picture<'a> {
    pub(super) pixels: Pixels,
    pub(super) orientation: Orientation,
    /// What the user should know about the file.
    pub(super) notes: Vec<String>,
    /// Its segments, if it is a JPEG.
    pub(super) jpeg: Option<Jpeg<'a>>,
}

pub(super) enum Pixels {
    /// Channels whose meaning is still to be worked out.
    Image(DynamicImage),
    /// One channel of measurements.
    Values(Frame),
}

impl<'a> Picture<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(DecodeError::FileTooLarge(bytes.len() as u64));
        }
        let (format, name) = sniff(bytes)?;
        if format == ImageFormat::Tiff {
            return tiff::read(bytes);
        }
        if format == ImageFormat::WebP && is_short_riff(bytes) {
            return Err(DecodeError::Truncated(name));
        }
        let explain = |error| explain(name, error);
        let jpeg = (format == ImageFormat::Jpeg)
            .then(|| Jpeg::split(bytes))
            .transpose()?;

        let mut limits = Limits::default();
        limits.max_alloc = Some(MAX_SAMPLE_BYTES);
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.limits(limits);
        let mut decoder = reader.into_decoder().map_err(explain)?;
        let (width, height) = decoder.dimensions();
        check_size(name, width, height)?;
        if decoder.total_bytes() > MAX_SAMPLE_BYTES {
            return Err(DecodeError::TooMuchMemory);
        }
        jpeg.iter()
            .try_for_each(|jpeg| jpeg.check_whole(width, height))?;

        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let pixels = Pixels::Image(DynamicImage::from_decoder(decoder).map_err(explain)?);
        Ok(Self {
            pixels,
            orientation,
            notes: Vec::new(),
            jpeg,
        })
    }
}

/// The format that the first bytes announce, and its name.
fn sniff(bytes: &[u8]) -> Result<(ImageFormat, &'static str), DecodeError> {
    let unsupported = |what: &str| Err(DecodeError::Unsupported(what.into()));
    match image::guess_format(bytes) {
        Ok(format @ ImageFormat::Jpeg) => Ok((format, "JPEG")),
        Ok(format @ ImageFormat::Png) => Ok((format, "PNG")),
        Ok(format @ ImageFormat::Tiff) => Ok((format, "TIFF")),
        Ok(format @ ImageFormat::WebP) => Ok((format, "WebP")),
        Ok(format @ ImageFormat::Bmp) => Ok((format, "BMP")),
        Ok(format @ ImageFormat::Pnm) => Ok((format, "PGM or PPM")),
        Ok(other) => unsupported(&format!("{other:?}").to_uppercase()),
        Err(_) => match bytes {
            [] => Err(DecodeError::Empty),
            [b'I', b'I', b'+', 0, ..] | [b'M', b'M', 0, b'+', ..] => {
                Ok((ImageFormat::Tiff, "TIFF"))
            }
            [_, _, _, _, b'f', b't', b'y', b'p', brand @ ..] => match brand {
                [b'h', b'e', ..] | [b'm', b'i' | b's', b'f', b'1', ..] => unsupported("HEIC"),
                _ => unsupported("video"),
            },
            [0x1A, 0x45, 0xDF, 0xA3, ..] => unsupported("video"),
            [b'F', b'F', b'F', 0, ..] => unsupported("FLIR's FFF or SEQ format"),
            [b'%', b'P', b'D', b'F', ..] => unsupported("PDF"),
            _ => Err(DecodeError::NotAPicture),
        },
    }
}

/// Whether a file's first bytes are those of a still picture, even one that cannot be decoded.
pub fn is_picture(start: &[u8]) -> bool {
    match sniff(start) {
        // Text can begin like these.
        Ok((format, _)) => !matches!(format, ImageFormat::Pnm | ImageFormat::Bmp),
        Err(DecodeError::Unsupported(name)) => ["HEIC", "AVIF", "GIF"].contains(&name.as_str()),
        Err(_) => false,
    }
}

/// Whether a WebP file is shorter than it says. Its decoder would call that corruption.
fn is_short_riff(bytes: &[u8]) -> bool {
    match *bytes {
        [_, _, _, _, a, b, c, d, ref rest @ ..] => {
            rest.len() < u32::from_le_bytes([a, b, c, d]) as usize
        }
        _ => true,
    }
}

fn explain(format: &'static str, error: ImageError) -> DecodeError {
    match error {
        ImageError::IoError(error) => DecodeError::from_io(format, &error),
        ImageError::Limits(_) => DecodeError::TooMuchMemory,
        ImageError::Unsupported(error) => match error.kind() {
            UnsupportedErrorKind::GenericFeature(feature) => {
                DecodeError::unsupported(format, feature)
            }
            _ => DecodeError::unsupported(format, error),
        },
        // The source is the cause alone, without a second mention of the format.
        other => DecodeError::damaged(format, other.source().unwrap_or(&other)),
    }
}
