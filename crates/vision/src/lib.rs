//! Boxes and pictures: everything between a file's bytes and a network's input, and between
//! detections and a drawing of them. Nothing here touches the file system.
//!
//! ```
//! use thermoscope_vision::{Frame, ToneMap};
//!
//! let frame = Frame::from_u16(2, 2, vec![6000, 6100, 7000, 8300]);
//! let curve = ToneMap::default().fit(&frame);
//! let plane = frame.view(&curve, frame.bounds(), 64, 64);
//! assert!(plane.pixels.iter().all(|value| (0.0..=1.0).contains(value)));
//! ```

mod colour;
mod decode;
mod detail;
mod detection;
mod draw;
mod flir;
mod frame;
mod input;
mod palette;
mod plane;
mod rect;
mod resample;
mod resave;
mod shades;
mod sheet;
mod tiling;
mod tone;

pub use decode::{
    DecodeError, DecodeOptions, MAX_FILE_BYTES, MAX_PIXELS, ReadAs, UnknownReadAs, decode,
    decode_pixels, decode_with, is_picture, preview,
};
pub use detection::{Detection, nms, nms_per_class};
pub use draw::{class_colour, draw, encode_png};
pub use flir::{Calibration, Radiometry};
pub use frame::{Frame, Temperature};
pub use image::{RgbImage, RgbaImage};
pub use input::{Input, InputKind};
pub use palette::Palette;
pub use plane::Plane;
pub use rect::Rect;
pub use resave::Resave;
pub use shades::Shades;
pub use sheet::{Thumbnail, contact_sheet};
pub use tiling::{merge_tiles, tiles};
pub use tone::{Curve, ToneMap};
