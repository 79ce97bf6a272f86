//! From a file's bytes to a [`Frame`].

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageReader, RgbaImage};

use crate::{Frame, ToneMap};

/// The most pixels that a picture may have.
pub const MAX_PIXELS: u64 = 100_000_000;
/// The largest file that is decoded.
pub const MAX_FILE_BYTES: u64 = 512 << 20;

/// Why a file gave no picture, in one line. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The decoder could not make sense of the file.
    #[error("not a readable picture: {0}")]
    Damaged(String),
}

/// The user's overrides of what [`decode`] works out by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct DecodeOptions {}

/// Decodes a picture at full depth and turns it upright. The content decides the format.
pub fn decode(bytes: &[u8]) -> Result<Frame, DecodeError> {
    decode_with(bytes, &DecodeOptions::default())
}

/// [`decode`], with the user's overrides.
pub fn decode_with(bytes: &[u8], _options: &DecodeOptions) -> Result<Frame, DecodeError> {
    let image = read(bytes).map_err(|error| DecodeError::Damaged(error.to_string()))?;
    let (width, height) = (image.width() as usize, image.height() as usize);
    Ok(match image {
        DynamicImage::ImageLuma16(grey) => Frame::from_u16(width, height, grey.into_raw()),
        other => Frame::from_u8(width, height, other.into_luma8().into_raw()),
    })
}

/// What a person should see of the file that `frame` came from, in the frame's pixel grid.
pub fn preview(_bytes: &[u8], frame: &Frame) -> Result<RgbaImage, DecodeError> {
    Ok(frame.to_plane(&ToneMap::default().fit(frame)).to_rgba())
}

fn read(bytes: &[u8]) -> image::ImageResult<DynamicImage> {
    let mut decoder = ImageReader::new(Cursor::new(bytes))
        .with_guessed_format()?
        .into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}
