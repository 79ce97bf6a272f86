//! The choice of networks, and what all of them can be asked.

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use thermoscope_kernels::Roi;
use thermoscope_vision::{Detection, Rect};

use crate::{
    DetectError, Layers, Plan, Preprocessing,
    input::Input,
    multiscale::{Multiscale, MultiscaleSettings},
    pedestrian::{Pedestrian, PedestrianSettings},
    street::{Street, StreetSettings},
    view::{Stopwatch, View},
};

/// A network and its settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "model", rename_all = "kebab-case")]
pub enum Architecture {
    /// The default model.
    Street(StreetSettings),
    /// The multiscale paper's network, or with its parts switched off, Faster R-CNN.
    Multiscale(MultiscaleSettings),
    /// The pedestrian paper's network.
    Pedestrian(PedestrianSettings),
}

impl Default for Architecture {
    fn default() -> Self {
        Self::Street(StreetSettings::default())
    }
}

impl Architecture {
    /// The repository on Hugging Face that holds its backbone's ImageNet weights.
    pub fn backbone(&self) -> &'static str {
        match self {
            Self::Street(_) => "timm/mobilenetv4_conv_small.e2400_r224_in1k",
            Self::Multiscale(_) => "timm/vgg16.tv_in1k",
            Self::Pedestrian(_) => "timm/resnet50.a1_in1k",
        }
    }

    /// What that backbone and the network's recipe expect.
    pub(crate) fn preprocessing(&self) -> Preprocessing {
        match self {
            Self::Street(_) => Preprocessing::street(),
            Self::Multiscale(_) | Self::Pedestrian(_) => Preprocessing::paper(),
        }
    }

    /// What is wrong with the settings, if anything.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let narrow = |by: usize| {
            (![1, 2, 4, 8, 16].contains(&by))
                .then_some("a network can be narrowed by 1, 2, 4, 8 or 16")
        };
        match self {
            Self::Street(street) => (!(8..=1024).contains(&street.width))
                .then_some("the width must be 8 to 1024")
                .or((!(1..=6).contains(&street.last_blocks))
                    .then_some("the last stage has 1 to 6 blocks")),
            Self::Multiscale(multiscale) => {
                let sides = &multiscale.anchors;
                let usable = (1..=16).contains(&sides.len())
                    && sides.iter().all(|side| (1.0..=4096.0).contains(side));
                narrow(multiscale.narrow)
                    .or((!usable)
                        .then_some("there must be 1 to 16 anchor sides, of 1 to 4096 pixels"))
            }
            Self::Pedestrian(pedestrian) => narrow(pedestrian.narrow),
        }
    }

    pub(crate) fn build(&self, classes: usize) -> Network {
        let mut plan = Plan::default();
        let body = match self {
            Self::Street(settings) => {
                Body::Street(Box::new(Street::new(&mut plan, settings, classes)))
            }
            Self::Multiscale(settings) => {
                Body::Multiscale(Box::new(Multiscale::new(&mut plan, settings, classes)))
            }
            Self::Pedestrian(settings) => {
                Body::Pedestrian(Box::new(Pedestrian::new(&mut plan, settings, classes)))
            }
        };
        Network { plan, body }
    }
}

/// The structure of a network. Its values are in [`Layers`].
#[derive(Clone, Debug)]
pub struct Network {
    plan: Plan,
    body: Body,
}

#[derive(Clone, Debug)]
enum Body {
    Street(Box<Street>),
    Multiscale(Box<Multiscale>),
    Pedestrian(Box<Pedestrian>),
}

/// Evaluates the expression with `$network` bound to whichever network this is.
macro_rules! each {
    ($self:ident, |$network:ident| $call:expr) => {
        match &$self.body {
            Body::Street($network) => $call,
            Body::Multiscale($network) => $call,
            Body::Pedestrian($network) => $call,
        }
    };
}

impl Network {
    /// Its layers.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Makes every batch norm keep its statistics in training, folded into its convolution.
    pub fn freeze_norms(&mut self) {
        self.plan.freeze_norms();
    }

    /// The maps that the backbone hands on, finest first.
    pub fn features(&self, layers: &Layers, input: &Input) -> Vec<Tensor<4>> {
        each!(self, |network| network
            .backbone
            .forward(layers, input.tensor.clone())
            .into())
    }

    /// Pictures are padded to a multiple of this, the backbone's largest stride.
    pub fn stride(&self) -> usize {
        if matches!(self.body, Body::Multiscale(_)) {
            16
        } else {
            32
        }
    }

    pub(crate) fn street(&self) -> Result<&Street, DetectError> {
        match &self.body {
            Body::Street(network) => Ok(network),
            _ => Err(DetectError::NotStreet),
        }
    }

    /// Detections of a class that overlap more than this are one.
    pub(crate) fn overlap(&self) -> f32 {
        match self.body {
            Body::Street(_) => 0.55,
            Body::Multiscale(_) => 0.3,
            Body::Pedestrian(_) => 0.5,
        }
    }

    /// What each view holds, in its input's pixels and before suppression. It may leave out what
    /// scores under `threshold`.
    pub(crate) async fn detect(
        &self,
        layers: &Layers,
        views: &[View],
        threshold: f32,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Vec<Vec<Detection>>, DetectError> {
        let mut found = Vec::new();
        match &self.body {
            Body::Street(network) => return network.detect(layers, views, threshold, watch).await,
            Body::Multiscale(network) => {
                for view in views {
                    found.push(network.detect(layers, &view.input, watch).await?);
                }
            }
            Body::Pedestrian(network) => {
                for view in views {
                    found.push(network.detect(layers, &view.input, watch).await?);
                }
            }
        }
        Ok(found)
    }

    /// The raw outputs of every layer that predicts, with `rois` in place of proposals.
    pub(crate) fn outputs(&self, layers: &Layers, input: &Input, rois: &[Roi]) -> [Tensor<2>; 2] {
        each!(self, |network| network.outputs(layers, input, rois))
    }

    /// The loss of a batch.
    #[cfg(feature = "train")]
    pub async fn loss(
        &self,
        layers: &Layers,
        batch: &crate::Batch<'_>,
        rng: &mut impl rand::Rng,
    ) -> Result<crate::Loss, DetectError> {
        each!(self, |network| network.loss(layers, batch, rng).await)
    }
}

pub(crate) fn roi(picture: usize, rect: &Rect) -> Roi {
    Roi {
        picture,
        corners: [rect.x0, rect.y0, rect.x1, rect.y1],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_networks_have_their_published_sizes() {
        let millions = |architecture: Architecture, backbone_only: bool| {
            let network = architecture.build(3);
            let counted = network
                .plan()
                .tensors()
                .filter(|spec| spec.role.is_learned() && (spec.is_pretrained() || !backbone_only));
            (counted.map(|spec| spec.len()).sum::<usize>() as f64 / 1e5).round() / 10.0
        };
        let multiscale = Architecture::Multiscale(MultiscaleSettings::default());
        assert_eq!(millions(Architecture::default(), false), 1.8);
        assert_eq!(millions(multiscale.clone(), false).round(), 148.0);
        // VGG16 and ResNet-50, without their classifiers.
        assert_eq!(millions(multiscale, true), 134.3);
        assert_eq!(
            millions(
                Architecture::Pedestrian(PedestrianSettings::default()),
                true
            ),
            23.5
        );
    }
}
