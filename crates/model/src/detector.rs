//! From a frame to its detections.

use std::str::FromStr;

use burn::tensor::Device;
use thermoscope_vision::{
    Curve, Detection, Frame, InputKind, Rect, merge_tiles, nms_per_class, tiles,
};

use crate::{
    DetectError, Layers, Network, SIZES,
    view::{Stopwatch, Timings, View, long_side},
    weights::{Description, Weights, WeightsError},
};

/// The score from which a detection is shown unless the user says otherwise.
pub const DEFAULT_THRESHOLD: f32 = 0.5;

/// No detection scores less than this.
pub const LOWEST_SCORE: f32 = 0.01;

/// In a picture, or in each of its tiles.
const MOST_DETECTIONS: usize = 100;

/// The small view reports only boxes longer than this share of the picture's long side.
const CLOSE_UP: f32 = 0.3;

/// A picture that is thinner than this after resizing has no room for an object.
const THINNEST: usize = 8;

/// A picture that would shrink more than this is a mosaic: no thermal sensor is that large.
const MOSAIC: usize = 4;

/// The side of the smallest tile.
const SMALLEST_TILE: usize = 128;

/// Whether a picture is also searched piece by piece, so that its small objects survive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tiling {
    /// If its detail is over four times the size asked for, and it is no colour photo. An
    /// enlarged picture has no more detail than it had before.
    #[default]
    Auto,
    /// Never.
    Off,
    /// In tiles of this many of the picture's pixels.
    Side(usize),
}

impl FromStr for Tiling {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.parse()) {
            ("auto", _) => Ok(Self::Auto),
            ("off", _) => Ok(Self::Off),
            (_, Ok(side @ SMALLEST_TILE..)) => Ok(Self::Side(side)),
            _ => Err(format!(
                "expected auto, off, or a side of at least {SMALLEST_TILE} pixels"
            )),
        }
    }
}

/// How to look at a picture.
#[derive(Clone, Debug)]
pub struct DetectOptions {
    /// The lowest score to report. Raising it saves time.
    pub threshold: f32,
    /// The length that the long side is resized to, if not what the weights say.
    pub size: Option<usize>,
    /// Whether to search tiles too.
    pub tiling: Tiling,
}

impl Default for DetectOptions {
    fn default() -> Self {
        Self {
            threshold: DEFAULT_THRESHOLD,
            size: None,
            tiling: Tiling::default(),
        }
    }
}

/// A trained network on a device. It can be shared between threads.
pub struct Detector {
    pub(crate) description: Description,
    pub(crate) network: Network,
    pub(crate) layers: Layers,
    device: Device,
    stage_one_alone: bool,
}

impl Detector {
    /// Loads the contents of a weights file.
    ///
    /// # Errors
    /// If the file is damaged, is not a detector's, or has a format version that is not known.
    pub fn from_bytes(weights: &[u8], device: &Device) -> Result<Self, WeightsError> {
        Ok(Self::new(Weights::from_bytes(weights)?, device))
    }

    /// Puts `weights` on `device`.
    pub fn new(weights: Weights, device: &Device) -> Self {
        let (description, device) = (
            weights.description.clone(),
            device.clone().without_autodiff(),
        );
        let network = description.build();
        let layers = Layers::for_inference(network.plan(), weights, &device);
        Self {
            description,
            network,
            layers,
            device,
            stage_one_alone: false,
        }
    }

    /// The detector that an exported ONNX file is: stage one of `street`, with no small view.
    ///
    /// # Errors
    /// If the weights are another network's.
    pub fn stage_one_alone(mut self) -> Result<Self, DetectError> {
        self.network.street()?;
        self.description.preprocessing.small_view = None;
        self.stage_one_alone = true;
        Ok(self)
    }

    /// The names that [`Detection::class`] indexes.
    pub fn classes(&self) -> &[String] {
        &self.description.classes
    }

    /// The objects in `frame`, best first, in its pixels.
    pub async fn detect(
        &self,
        frame: &Frame,
        options: &DetectOptions,
    ) -> Result<Vec<Detection>, DetectError> {
        self.detect_timed(frame, options, &mut Timings::default())
            .await
    }

    /// [`Self::detect`] for programs that may wait, which those in a browser may not.
    #[cfg(not(target_family = "wasm"))]
    pub fn detect_blocking(
        &self,
        frame: &Frame,
        options: &DetectOptions,
    ) -> Result<Vec<Detection>, DetectError> {
        crate::block_on(self.detect(frame, options))
    }

    /// [`Self::detect_blocking`] for the contents of a picture's file, of any kind that
    /// [`decode`](crate::decode) reads. Boxes are in the upright picture's pixels.
    ///
    /// # Errors
    /// If the picture cannot be read, the size asked for is out of range, or the device fails.
    #[cfg(not(target_family = "wasm"))]
    pub fn detect_bytes(
        &self,
        picture: &[u8],
        options: &DetectOptions,
    ) -> Result<Vec<Detection>, DetectError> {
        self.detect_blocking(&crate::decode(picture)?, options)
    }

    /// The tiles that `frame` is searched in, besides as a whole.
    pub fn tiles(&self, frame: &Frame, options: &DetectOptions) -> Vec<Rect> {
        let square = Rect::new(0.0, 0.0, 1.0, 1.0);
        let [size, _] = self.description.preprocessing.size(&square, options.size);
        let (size, length) = (size.max(SMALLEST_TILE), frame.width().max(frame.height()));
        let side = match options.tiling {
            Tiling::Auto if frame.input().kind != InputKind::Photo => (0..)
                .map(|halvings| 1 << halvings)
                .take_while(|grain| length > MOSAIC * size * grain)
                .find(|&grain| !frame.looks_enlarged(grain))
                .map(|grain| size * grain),
            Tiling::Side(side) if length > side => Some(side.max(SMALLEST_TILE)),
            _ => None,
        };
        side.map_or_else(Vec::new, |side| tiles(frame.width(), frame.height(), side))
    }

    /// [`Self::detect`], adding the time of each stage to `timings`.
    pub async fn detect_timed(
        &self,
        frame: &Frame,
        options: &DetectOptions,
        timings: &mut Timings,
    ) -> Result<Vec<Detection>, DetectError> {
        if let Some(size) = options.size.filter(|size| !SIZES.contains(size)) {
            return Err(DetectError::Size(size));
        }
        let mut watch = Stopwatch::new(timings);
        if frame.is_constant() {
            return Ok(Vec::new());
        }
        let preprocessing = &self.description.preprocessing;
        let (curve, tiles) = (
            preprocessing.tone_map.fit(frame),
            self.tiles(frame, options),
        );
        let threshold = options.threshold.max(LOWEST_SCORE);
        let view = |region, size, share| self.view(frame, &curve, region, size, share);
        let small = preprocessing
            .small_view
            .and_then(|size| view(frame.bounds(), Some(size), CLOSE_UP));
        let views = view(frame.bounds(), options.size, 0.0)
            .into_iter()
            .chain(small)
            .collect();
        let whole = self.search(views, threshold, &mut watch).await?;
        if tiles.is_empty() {
            return Ok(whole);
        }
        let mut parts = vec![(frame.bounds(), whole)];
        for tile in tiles {
            let views = Vec::from_iter(view(tile, options.size, 0.0));
            parts.push((tile, self.search(views, threshold, &mut watch).await?));
        }
        let found = merge_tiles(
            &parts,
            self.network.overlap(),
            MOST_DETECTIONS * parts.len(),
        );
        watch.lap(|timings| &mut timings.finish);
        Ok(found)
    }

    /// What some views of one region find together.
    async fn search(
        &self,
        views: Vec<View>,
        threshold: f32,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Vec<Detection>, DetectError> {
        watch.lap(|timings| &mut timings.prepare);
        let (network, layers) = (&self.network, &self.layers);
        let found = match self.stage_one_alone {
            true => (network.street()?.detect_alone(layers, &views, threshold)).await?,
            false => network.detect(layers, &views, threshold, watch).await?,
        };
        watch.lap(|timings| &mut timings.stage_two);
        let placed = views.iter().zip(found).flat_map(|(view, found)| {
            found
                .into_iter()
                .filter(|found| found.score >= threshold)
                .filter_map(|found| view.place(found))
        });
        let found = nms_per_class(placed.collect(), self.network.overlap(), MOST_DETECTIONS);
        watch.lap(|timings| &mut timings.finish);
        Ok(found)
    }

    /// `region` for boxes longer than `share` of it; nothing if it is a sliver or blank.
    fn view(
        &self,
        frame: &Frame,
        curve: &Curve,
        region: Rect,
        size: Option<usize>,
        share: f32,
    ) -> Option<View> {
        let preprocessing = &self.description.preprocessing;
        let [width, height] = preprocessing.size(&region, size);
        if width.min(height) < THINNEST || region.width().min(region.height()) <= THINNEST as f32 {
            return None;
        }
        let plane = frame.view(curve, region, width, height);
        plane
            .pixels
            .iter()
            .any(|grey| (grey - plane.pixels[0]).abs() > 1e-4)
            .then(|| View {
                shortest: share * long_side(&plane.bounds()),
                input: preprocessing.input(&[plane], self.network.stride(), &self.device),
                region,
            })
    }
}

#[cfg(all(test, feature = "builtin", feature = "train"))]
mod tests {
    use thermoscope_dataset::synth;
    use thermoscope_vision::ToneMap;

    use super::*;

    #[test]
    fn a_files_bytes_become_detections_or_an_error() {
        let detector = Detector::from_bytes(crate::BUILTIN_WEIGHTS, &Device::flex()).unwrap();
        let (frame, labels) = synth::scene(3, 640, 512);
        let file = frame.to_plane(&ToneMap::default().fit(&frame)).encode_png();
        let detect = |bytes| detector.detect_bytes(bytes, &DetectOptions::default());
        let best = detect(&file).unwrap()[0];
        let mut objects = labels.objects.iter();
        assert!(
            objects.any(|object| object.class == best.class && object.rect.iou(&best.rect) > 0.5)
        );
        std::assert_matches!(detect(&file[..99]), Err(DetectError::Picture(_)));
    }
}
