//! What the page and its workers say to each other.
//!
//! A worker gets one request at a time, and answers each with a `Result`. `Ok` holds what the
//! request names. `Err` says why the worker or its device must not be used again.

#![allow(missing_docs, reason = "only the binaries of this crate see these")]

use js_sys::ArrayBuffer;
use serde::{Deserialize, Serialize};
use serde_wasm_bindgen::preserve;
use thermoscope_vision::{Detection, Input, ReadAs, Rect, Shades, Temperature};
use web_sys::{Blob, File, ImageBitmap};

/// An `Err` here is the file's fault, and the worker can go on.
pub type OrRefused<T> = Result<T, String>;

/// To a detector worker.
#[derive(Serialize, Deserialize)]
pub enum DetectorRequest {
    /// Comes first. Opens the device, checks it if it is a GPU, and builds the detector from these
    /// weights. Gives the names of its classes.
    Load(#[serde(with = "preserve")] ArrayBuffer),
    /// Runs the detector on a made-up frame of this size. Gives the milliseconds.
    Rehearse { width: usize, height: usize },
    /// Gives `OrRefused<Seen>`.
    Detect(Source, Overrides, Option<Shades>),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Source {
    File(#[serde(with = "preserve")] File),
    /// Of a video.
    Frame(#[serde(with = "preserve")] ImageBitmap),
}

/// The user's say in how a picture is understood and searched.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Overrides {
    pub read_as: ReadAs,
    /// The long side that the network sees, if not its usual one.
    pub size: Option<usize>,
    /// Whether a mosaic is also searched in tiles.
    pub tiles: bool,
}

/// A picture that the detector has been over.
#[derive(Serialize, Deserialize)]
pub struct Seen {
    pub picture: Bitmap,
    pub findings: Findings,
    /// From the file's bytes to the above.
    pub milliseconds: f64,
}

/// Pixels to show. Whoever is done with them closes them.
#[derive(Serialize, Deserialize)]
pub struct Bitmap(#[serde(with = "preserve")] pub ImageBitmap);

#[derive(Clone, Serialize, Deserialize)]
pub struct Findings {
    pub width: usize,
    pub height: usize,
    pub input: Input,
    /// Best first, down to the lowest score.
    pub objects: Vec<Object>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Object {
    pub found: Detection,
    pub temperature: Option<Temperature>,
}

/// To the files worker. Pictures are known by the page's ids for them.
#[derive(Serialize, Deserialize)]
pub enum FilesRequest {
    /// Gives `OrRefused<Bitmap>`, with at most this long side if there is one.
    Paint(Subject, Option<u32>),
    /// Gives the `Option<Reading>` at this column and row.
    Probe(Subject, usize, usize),
    /// Gives `OrRefused<Download>`: a PNG with these boxes, of these classes.
    Draw(Subject, Vec<Detection>, Vec<String>),
    /// Holds label files until the next `Pair`.
    AddLabels(Vec<Arrival>),
    /// Gives [`Paired`]: what the held files say of the pictures at these paths.
    Pair(Vec<(u32, String)>),
    /// Gives a [`Marking`] of a labelled picture, for these classes.
    Mark(u32, Findings, Vec<String>),
    /// Gives the [`Scores`] of these marked pictures, for so many classes.
    Score(Vec<u32>, usize),
    /// Holds pictures' paths and findings until the next `Export`.
    AddFindings(Vec<(String, Findings)>),
    /// Gives a [`Download`], for these classes.
    Export(Format, Vec<String>),
}

/// A picture, and how to show it. Without shades it has its file's colours.
#[derive(Serialize, Deserialize)]
pub struct Subject {
    pub id: u32,
    #[serde(with = "preserve")]
    pub file: File,
    pub read_as: ReadAs,
    pub shades: Option<Shades>,
}

/// What one pixel holds.
#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub value: f32,
    pub celsius: Option<f32>,
}

/// A user's file, with its path from the folder that they gave.
#[derive(Clone, Serialize, Deserialize)]
pub struct Arrival {
    #[serde(with = "preserve")]
    pub file: File,
    pub path: String,
}

#[derive(Serialize, Deserialize)]
pub struct Paired {
    pub labelled: Vec<u32>,
    /// The first few.
    pub problems: Vec<String>,
}

/// A picture's detections against its labels. It holds for any threshold.
#[derive(Serialize, Deserialize)]
pub struct Marking {
    /// One for each of the findings' objects.
    pub verdicts: Vec<Verdict>,
    pub truths: Vec<Truth>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Hit,
    FalseAlarm,
    /// On a difficult object, or in a region to ignore.
    Excused,
}

/// A labelled object that ought to be found.
#[derive(Serialize, Deserialize)]
pub struct Truth {
    pub class: usize,
    pub rect: Rect,
    /// The score of the detection that hit it.
    pub found_at: Option<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct Scores {
    pub classes: Vec<ClassScore>,
    pub mean: ClassScore,
    /// What was odd about the labels.
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct ClassScore {
    pub objects: usize,
    pub ap50: Option<f64>,
    pub ap50_95: Option<f64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Format {
    Json,
    Csv,
    Coco,
    Voc,
    Yolo,
}

#[derive(Serialize, Deserialize)]
pub struct Download(#[serde(with = "preserve")] pub Blob);
