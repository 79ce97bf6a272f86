//! A worker's way from a file to a frame, and from a frame to pixels for the page.

use js_sys::{ArrayBuffer, Uint8Array};
use thermoscope_vision::{
    DecodeError, DecodeOptions, Frame, MAX_FILE_BYTES, ReadAs, RgbaImage, Shades, decode_with,
    preview,
};
use wasm_bindgen::Clamped;
use web_sys::{File, ImageData};

use crate::js::{describe, settle};
use crate::protocol::{Bitmap, OrRefused};
use crate::worker::scope;

/// A file's bytes. One that is over the limit is refused unread.
pub(crate) async fn read(file: &File) -> OrRefused<Vec<u8>> {
    let size = file.size() as u64;
    if size > MAX_FILE_BYTES {
        return Err(DecodeError::FileTooLarge(size).to_string());
    }
    let buffer: ArrayBuffer = settle(file.array_buffer())
        .await
        .map_err(|_| "it cannot be read; it may be a folder, or may have been moved")?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

pub(crate) fn decode(bytes: &[u8], read_as: ReadAs) -> OrRefused<Frame> {
    decode_with(bytes, &DecodeOptions { read_as }).map_err(|error| error.to_string())
}

/// The frame that was decoded from `bytes`, in these shades or else in its file's colours.
pub(crate) fn paint(bytes: &[u8], frame: &Frame, shades: Option<Shades>) -> OrRefused<RgbaImage> {
    match shades {
        Some(shades) => Ok(shades.paint(frame)),
        None => preview(bytes, frame).map_err(|error| error.to_string()),
    }
}

pub(crate) async fn to_bitmap(image: &RgbaImage) -> Result<Bitmap, String> {
    let bitmap = ImageData::new_with_u8_clamped_array(Clamped(image.as_raw()), image.width())
        .and_then(|pixels| scope().create_image_bitmap_with_image_data(&pixels));
    settle(bitmap.map_err(describe)?).await.map(Bitmap)
}
