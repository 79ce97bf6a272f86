//! The second stage: pooling, and the fully connected layers.

use burn::tensor::Tensor;
use thermoscope_kernels::{Bins, Roi, Scale, join, ps_align, roi_align};

use super::{MultiscaleSettings, Pooling, WIDTH, linear, unit};
use crate::{
    inception::Inception,
    layers::Layers,
    plan::{ByClass, Conv, Layer, Plan},
};

const BINS: usize = 7;

/// Channels per bin that PSalign gives.
const SENSITIVE: usize = 10;

const HIDDEN: usize = 4096;

#[derive(Clone, Debug)]
pub(super) struct Head {
    inception: Option<Inception>,
    sensitive: Option<Layer>,
    /// MSP's 1×1 convolution of both pooled maps.
    mix: Option<Layer>,
    hidden: [Layer; 2],
    predict: Layer,
}

/// What regions are pooled from, at strides 16 and 8.
pub(super) type Maps = [Tensor<4>; 2];

impl Head {
    pub fn new(plan: &mut Plan, settings: &MultiscaleSettings, classes: usize) -> Self {
        let (width, hidden) = (WIDTH / settings.narrow, HIDDEN / settings.narrow);
        let (mut block, mut sensitive, mut mix) = (None, None, None);
        if let Pooling::MultiScale {
            inception,
            position_sensitive,
        } = settings.pooling
        {
            block = inception.then(|| Inception::new(plan, width, [unit, linear]));
            sensitive = position_sensitive
                .then(|| plan.add("msp.ps", unit(width, SENSITIVE * BINS * BINS)));
            mix = Some(plan.add(
                "msp.mix",
                unit(
                    width + if position_sensitive { SENSITIVE } else { width },
                    width,
                ),
            ));
        }
        let by_class = Some(ByClass {
            shared: 1,
            more_each: 4,
        });
        Self {
            inception: block,
            sensitive,
            mix,
            hidden: [
                ("pre_logits.fc1", width * BINS * BINS),
                ("pre_logits.fc2", hidden),
            ]
            .map(|(name, inputs)| plan.add_pretrained(name, name, unit(inputs, hidden).he())),
            predict: plan.add(
                "head.predict",
                Conv {
                    by_class,
                    ..linear(hidden, 5 * classes + 1)
                },
            ),
        }
    }

    pub fn maps(&self, layers: &Layers, [_, conv4, conv5]: &[Tensor<4>; 3]) -> Maps {
        let coarse = self
            .inception
            .iter()
            .fold(conv5.clone(), |map, block| block.forward(layers, map));
        [coarse, layers.run(self.sensitive.as_slice(), conv4.clone())]
    }

    /// `[rois, classes + 1 + 4 · classes]`: the logits of the classes and of the background, then
    /// each class's deltas. `dropout` is applied to each hidden layer's output.
    pub fn judge(
        &self,
        layers: &Layers,
        [coarse, fine]: &Maps,
        rois: &[Roi],
        mut dropout: impl FnMut(Tensor<4>) -> Tensor<4>,
    ) -> Tensor<2> {
        let bins = |stride| Bins {
            side: BINS,
            samples: 2,
            stride,
        };
        let mut pooled = roi_align(coarse.clone(), rois, bins(16.0));
        if let Some(mix) = self.mix {
            let align = if self.sensitive.is_some() {
                ps_align
            } else {
                roi_align
            };
            let both = [pooled, align(fine.clone(), rois, bins(8.0))];
            pooled = layers.run(&[mix], join(both.map(|bins| (bins, Scale::Same))));
        }
        let flat = pooled.reshape([1, 1, rois.len() as i32, -1]);
        let hidden = self
            .hidden
            .iter()
            .fold(flat, |rows, &layer| dropout(layers.run(&[layer], rows)));
        layers.run(&[self.predict], hidden).flatten(0, 2)
    }
}
