//! What the page and a worker say to each other. A worker gets one request at a time, and answers
//! each with one [`Reply`].

use js_sys::ArrayBuffer;
use serde::{Deserialize, Serialize};
use thermoscope_vision::{ReadAs, Rect, Temperature};
use web_sys::{File, ImageBitmap};

/// From the page to a worker.
#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// Comes first. Opens the device, checks it if it is a GPU, and builds the detector.
    Load {
        #[serde(with = "serde_wasm_bindgen::preserve")]
        weights: ArrayBuffer,
        /// The lowest score that the page may show.
        threshold: f32,
    },
    /// Runs the detector on a made-up frame of this size, and answers [`Reply::Timed`].
    Rehearse { width: usize, height: usize },
    /// Decodes a user's file and runs the detector on it.
    Detect(
        #[serde(with = "serde_wasm_bindgen::preserve")] File,
        Overrides,
    ),
}

/// The user's say in how a picture is understood.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Overrides {
    pub read_as: ReadAs,
    /// Whether a mosaic is also searched in tiles.
    pub tiles: bool,
}

/// From a worker to the page.
#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Loaded,
    /// How many milliseconds a rehearsal took.
    Timed(f64),
    Detected(Picture),
    /// The file is at fault, and the worker can go on.
    Refused(String),
    /// The worker or its device is at fault, and must not be used again.
    Failed(String),
}

/// A finished picture.
#[derive(Serialize, Deserialize)]
pub(crate) struct Picture {
    /// What to show. The boxes are in its pixels.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub bitmap: ImageBitmap,
    /// How the file was understood, in whole sentences.
    pub input: String,
    /// Best first.
    pub objects: Vec<Object>,
    /// From the file's bytes to all of the above.
    pub milliseconds: f64,
}

/// A detection, with all that the page says about it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Object {
    pub class: String,
    pub colour: [u8; 3],
    pub score: f32,
    pub rect: Rect,
    pub temperature: Option<Temperature>,
}
