//! From a frame to its detections.

use std::{ops::RangeInclusive, time::Duration};

use burn::tensor::{Device, Tensor};
use thermoscope_kernels::is_cpu;
use thermoscope_vision::{Curve, Detection, Frame, Rect, nms_per_class};
use web_time::Instant;

use crate::{
    layers::Layers,
    readback::{DetectError, read},
    street::{Proposal, StageOne, Street, detections},
    weights::{Description, Weights, WeightsError},
};

/// The score from which a detection is shown unless the user says otherwise.
pub const DEFAULT_THRESHOLD: f32 = 0.5;

/// No detection scores less than this.
pub const LOWEST_SCORE: f32 = 0.01;

/// The lengths that a picture's long side can be resized to.
pub const SIZES: RangeInclusive<usize> = 32..=4096;

const MOST_DETECTIONS: usize = 100;

/// Detections of a class that overlap more than this are one.
const OVERLAP: f32 = 0.55;

/// The most proposals of one view that stage two judges.
const PROPOSALS: usize = 128;

/// Stage two does not look at proposals that score less than this.
const LOWEST_PROPOSAL: f32 = 0.02;

/// The small view reports only boxes longer than this share of the picture's long side.
const CLOSE_UP: f32 = 0.3;

/// A picture that is thinner than this after resizing has no room for an object.
const THINNEST: usize = 8;

/// How to look at a picture.
#[derive(Clone, Debug)]
pub struct DetectOptions {
    /// The lowest score to report. Raising it saves time and only ever removes detections.
    pub threshold: f32,
    /// The length that the long side is resized to, if not the one that the weights name.
    pub size: Option<usize>,
}

impl Default for DetectOptions {
    fn default() -> Self {
        Self {
            threshold: DEFAULT_THRESHOLD,
            size: None,
        }
    }
}

/// Where the time for a picture went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    /// Tone mapping, resizing and normalising.
    pub prepare: Duration,
    /// The backbone, the maps and their heads.
    pub stage_one: Duration,
    /// Choosing proposals, pooling and judging them.
    pub stage_two: Duration,
    /// Decoding and suppression.
    pub finish: Duration,
}

/// A trained network on a device. It can be shared between threads.
pub struct Detector {
    description: Description,
    pub(crate) network: Street,
    pub(crate) layers: Layers,
    device: Device,
}

/// A region of a frame at one size.
struct View {
    input: Tensor<4>,
    region: Rect,
    /// The frame's pixels per pixel of the input, across and down.
    scale: (f32, f32),
    /// Boxes whose long side is shorter than this, in the input's pixels, are not its business.
    shortest: f32,
}

fn long_side(rect: &Rect) -> f32 {
    rect.width().max(rect.height())
}

impl Detector {
    /// Loads the contents of a weights file.
    pub fn from_bytes(weights: &[u8], device: &Device) -> Result<Self, WeightsError> {
        Ok(Self::new(&Weights::from_bytes(weights)?, device))
    }

    /// Puts `weights` on `device`.
    pub fn new(weights: &Weights, device: &Device) -> Self {
        let (network, device) = (
            weights.description.build(),
            device.clone().without_autodiff(),
        );
        let layers = Layers::for_inference(network.plan(), weights, &device);
        Self {
            description: weights.description.clone(),
            network,
            layers,
            device,
        }
    }

    /// The names that [`Detection::class`] indexes.
    pub fn classes(&self) -> &[String] {
        &self.description.classes
    }

    /// What the weights are for.
    pub fn description(&self) -> &Description {
        &self.description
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
        burn::tensor::read_sync(self.detect(frame, options))
    }

    /// [`Self::detect`], adding the time of each stage to `timings`.
    pub async fn detect_timed(
        &self,
        frame: &Frame,
        options: &DetectOptions,
        timings: &mut Timings,
    ) -> Result<Vec<Detection>, DetectError> {
        let mut clock = Instant::now();
        let mut lap = |total: &mut Duration| {
            *total += std::mem::replace(&mut clock, Instant::now()).elapsed()
        };
        let preprocessing = &self.description.preprocessing;
        let size = options.size.unwrap_or(preprocessing.long_side);
        if !SIZES.contains(&size) {
            return Err(DetectError::Size(size));
        }
        if frame.is_constant() {
            return Ok(Vec::new());
        }
        let threshold = options.threshold.max(LOWEST_SCORE);
        let curve = preprocessing.tone_map.fit(frame);
        let whole = Rect::new(0.0, 0.0, frame.width() as f32, frame.height() as f32);
        let views: Vec<View> = [(size, 0.0), (preprocessing.small_side, CLOSE_UP)]
            .into_iter()
            .filter_map(|(size, shortest)| self.view(frame, &curve, whole, size, shortest))
            .collect();
        if views.is_empty() {
            return Ok(Vec::new());
        }
        lap(&mut timings.prepare);

        let ones: Vec<StageOne> = views
            .iter()
            .map(|view| self.network.stage_one(&self.layers, view.input.clone()))
            .collect();
        let cells = read(ones.iter().map(|one| one.outputs.clone())).await?;
        lap(&mut timings.stage_one);

        let (mut proposed, mut outputs) = (Vec::new(), Vec::new());
        for ((view, one), cells) in views.iter().zip(&ones).zip(&cells) {
            let proposals = view.proposals(one, cells, threshold);
            if !proposals.is_empty() {
                let mut rois: Vec<_> = proposals.iter().map(Proposal::roi).collect();
                if !is_cpu(&self.device) {
                    // One shape, so that a GPU compiles stage two once.
                    rois.resize(PROPOSALS, Default::default());
                }
                outputs.push(self.network.stage_two(&self.layers, one, &rois));
                proposed.push((view, proposals));
            }
        }
        let judged = if outputs.is_empty() {
            Vec::new()
        } else {
            read(outputs).await?
        };
        lap(&mut timings.stage_two);

        let mut found = Vec::new();
        for ((view, proposals), judged) in proposed.into_iter().zip(&judged) {
            let rows = proposals
                .into_iter()
                .zip(judged.chunks(self.classes().len() + 5));
            let all = rows.flat_map(|(proposal, row)| detections(proposal, row));
            found.extend(
                all.filter(|found| found.score >= threshold)
                    .filter_map(|found| view.place(found)),
            );
        }
        let found = nms_per_class(found, OVERLAP, MOST_DETECTIONS);
        lap(&mut timings.finish);
        Ok(found)
    }

    fn view(
        &self,
        frame: &Frame,
        curve: &Curve,
        region: Rect,
        size: usize,
        shortest: f32,
    ) -> Option<View> {
        let zoom = size as f32 / long_side(&region);
        let [width, height] =
            [region.width(), region.height()].map(|side| (side * zoom).round() as usize);
        (width.min(height) >= THINNEST).then(|| View {
            input: self
                .description
                .preprocessing
                .tensor(&[frame.view(curve, region, width, height)], &self.device),
            region,
            scale: (
                region.width() / width as f32,
                region.height() / height as f32,
            ),
            shortest: shortest * size as f32,
        })
    }
}

impl View {
    /// The proposals that could end as detections of this view.
    fn proposals<'a>(&self, one: &StageOne, cells: &'a [f32], threshold: f32) -> Vec<Proposal<'a>> {
        // A final score is at most the root of stage one's, and stage two changes sizes little.
        let floor = threshold.powi(2).max(LOWEST_PROPOSAL);
        let all = one
            .cells(cells)
            .flat_map(|cells| cells.proposals(PROPOSALS, floor));
        all.filter(|proposal| long_side(&proposal.rect) > self.shortest / 1.5)
            .collect()
    }

    /// Moves a detection from the input's pixels to the frame's, if it is this view's to report.
    fn place(&self, found: Detection) -> Option<Detection> {
        let rect = found
            .rect
            .scale(self.scale.0, self.scale.1)
            .clip(self.region.width(), self.region.height());
        let wanted = rect.area() > 0.0 && long_side(&rect) > self.shortest * self.scale.0;
        wanted.then(|| Detection {
            rect: rect.translate(self.region.x0, self.region.y0),
            ..found
        })
    }
}
