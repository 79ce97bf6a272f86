//! The multiscale paper's network (Qu et al., Applied Sciences 9(3), 565, 2019): Faster R-CNN on
//! VGG16, with a two-level proposal network (DR) and multi-scale pooling (MSP).

mod anchors;
mod head;
#[cfg(feature = "train")]
mod loss;
mod proposer;
mod vgg;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use thermoscope_kernels::Roi;
use thermoscope_vision::Detection;

use crate::{
    DetectError, Input, Layers,
    deltas::HEAD,
    network::roi,
    plan::{Conv, Init, Plan},
    readback::read,
    scores::softmax,
    view::Stopwatch,
};
use head::Head;
use proposer::Proposer;
use vgg::Vgg;

/// Anchors that are kept before suppression, and proposals after it, at inference.
const PROPOSALS: [usize; 2] = [6000, 300];

const LOWEST_SCORE: f32 = 0.05;

/// Channels of conv5, and of most maps after it.
const WIDTH: usize = 512;

/// What can be chosen about the network. The default is the paper's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MultiscaleSettings {
    /// Whether proposals come from DR's two maps, or from conv5 alone.
    pub two_levels: bool,
    /// What the head reads.
    pub pooling: Pooling,
    /// The roots of the anchors' areas.
    pub anchors: Vec<f32>,
    /// Whether OHEM first drops proposals that overlap a harder one of the same label.
    pub ohem_nms: bool,
    /// Divides every width. ImageNet weights fit only 1.
    pub narrow: usize,
}

/// What the head reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pooling {
    /// RoI Align of conv5.
    Conv5,
    /// MSP: conv5 and conv4 together.
    MultiScale {
        /// Whether conv5 first goes through the inception block.
        inception: bool,
        /// Whether conv4 is read by PSalign, or by RoI Align.
        position_sensitive: bool,
    },
}

impl Default for MultiscaleSettings {
    fn default() -> Self {
        Self {
            two_levels: true,
            pooling: Pooling::MultiScale {
                inception: true,
                position_sensitive: true,
            },
            anchors: vec![64.0, 128.0, 256.0, 512.0],
            ohem_nms: false,
            narrow: 1,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Multiscale {
    settings: MultiscaleSettings,
    classes: usize,
    pub backbone: Vgg,
    proposer: Proposer,
    head: Head,
}

/// A 1×1 convolution with a bias, initialised as the paper does all that is not pretrained.
fn linear(inputs: usize, outputs: usize) -> Conv {
    Conv {
        init: Init::Xavier,
        ..Conv::linear(inputs, outputs)
    }
}

/// The same with a ReLU.
fn unit(inputs: usize, outputs: usize) -> Conv {
    linear(inputs, outputs).relu(true)
}

impl Multiscale {
    pub fn new(plan: &mut Plan, settings: &MultiscaleSettings, classes: usize) -> Self {
        Self {
            backbone: Vgg::new(plan, settings.narrow),
            proposer: Proposer::new(plan, settings),
            head: Head::new(plan, settings, classes),
            settings: settings.clone(),
            classes,
        }
    }

    pub fn outputs(&self, layers: &Layers, input: &Input, rois: &[Roi]) -> [Tensor<2>; 2] {
        let features = self.backbone.forward(layers, input.tensor.clone());
        let judged = self
            .head
            .judge(layers, &self.head.maps(layers, &features), rois, |hidden| {
                hidden
            });
        [
            self.proposer.forward(layers, &features).flatten(0, 1),
            judged,
        ]
    }

    pub async fn detect(
        &self,
        layers: &Layers,
        input: &Input,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Vec<Detection>, DetectError> {
        let features = self.backbone.forward(layers, input.tensor.clone());
        let scored = read([self.proposer.forward(layers, &features)]).await?;
        watch.lap(|timings| &mut timings.stage_one);
        let proposals = anchors::propose(
            &anchors::lay_out(&self.settings, input),
            &scored[0],
            &input.bounds[0],
            PROPOSALS,
        );
        let mut rois: Vec<_> = proposals.iter().map(|rect| roi(0, rect)).collect();
        rois.resize(PROPOSALS[1], Roi::default());
        let judged = read([self.head.judge(
            layers,
            &self.head.maps(layers, &features),
            &rois,
            |hidden| hidden,
        )])
        .await?;
        let rows = proposals.iter().zip(judged[0].chunks(5 * self.classes + 1));
        let found = rows.flat_map(|(proposal, row)| {
            let (logits, deltas) = row.split_at(self.classes + 1);
            let each = softmax(logits).zip(deltas.chunks(4)).enumerate();
            each.map(|(class, (score, deltas))| Detection {
                class,
                score,
                rect: HEAD.decode(proposal, deltas),
            })
        });
        Ok(found.filter(|found| found.score > LOWEST_SCORE).collect())
    }
}
