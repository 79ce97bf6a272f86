//! From a file's bytes to a [`Frame`].

mod channels;
mod error;
mod jpeg;
mod options;
mod picture;
mod radiometric;
mod tiff;

use image::{DynamicImage, RgbaImage, buffer::ConvertBuffer};

pub use error::{DecodeError, MAX_FILE_BYTES, MAX_PIXELS};
pub use options::{DecodeOptions, ReadAs, UnknownReadAs};
pub use picture::is_picture;
use picture::{Picture, Pixels};

use crate::{Frame, Shades, flir};

/// Decodes a picture at full depth and turns it upright. The content decides the format and how
/// it is read; [`Frame::input`] tells what was decided.
pub fn decode(bytes: &[u8]) -> Result<Frame, DecodeError> {
    decode_with(bytes, &DecodeOptions::default())
}

/// [`decode`], with the user's overrides.
pub fn decode_with(bytes: &[u8], options: &DecodeOptions) -> Result<Frame, DecodeError> {
    let Picture {
        pixels,
        orientation,
        mut notes,
        jpeg,
    } = Picture::read(bytes)?;
    let visible = match pixels {
        Pixels::Image(image) => channels::to_frame(image, options.read_as),
        Pixels::Values(frame) => frame,
    };
    let mut frame = visible.turned(orientation);

    if let Some(jpeg) = jpeg.filter(|_| options.read_as == ReadAs::Auto) {
        match flir::read(jpeg.app1()) {
            Some(Ok(mut radiometry)) => {
                radiometry.raw = radiometry.raw.turned(orientation);
                frame = radiometric::to_frame(radiometry, &frame);
            }
            Some(Err(reason)) => notes.push(format!(
                "FLIR's raw data cannot be read ({reason}), so the preview is used, with no temperatures."
            )),
            None => notes.extend(jpeg.other_radiometric_maker().map(|maker| {
                format!("{maker}'s radiometric data is not read, so the preview is used, with no temperatures.")
            })),
        }
    }
    frame.input.notes.append(&mut notes);
    Ok(frame)
}

/// [`decode_with`] for a picture that is already pixels, such as a frame of a video.
///
/// # Panics
/// If it has no pixels.
pub fn decode_pixels(image: RgbaImage, options: &DecodeOptions) -> Frame {
    channels::to_frame(image.into(), options.read_as)
}

/// What a person should see of the file that `frame` was decoded from, in the frame's pixel grid:
/// the file's own colours where it has them, else the tone-mapped frame.
pub fn preview(bytes: &[u8], frame: &Frame) -> Result<RgbaImage, DecodeError> {
    if frame.shown_in_file_colours {
        let picture = Picture::read(bytes)?;
        if let Pixels::Image(image) = picture.pixels {
            // Detection ignores transparency, so nothing is hidden by it here either.
            let mut opaque = DynamicImage::from(image.into_rgb8());
            opaque.apply_orientation(picture.orientation);
            return Ok(opaque.into_rgb8().convert());
        }
    }
    Ok(Shades::Grey.paint(frame))
}
