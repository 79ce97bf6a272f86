//! Stage two: multi-scale pooling of each proposal, and the layers that judge it.

use burn::tensor::Tensor;
use thermoscope_kernels::{Bins, Roi, Scale, join, roi_align};

use super::{STRIDES, StageOne};
use crate::{
    Layers,
    inception::Inception,
    plan::{ByClass, Conv, Layer, Plan},
};

/// Bins along each side of a pooled region.
const BINS: usize = 7;

/// Channels per bin that RoI Align and PSalign give.
const POOLED: [usize; 2] = [24, 5];

/// The width of the fully connected layers.
const HIDDEN: usize = 256;

#[derive(Clone, Debug)]
pub(super) struct Judge {
    inception: Inception,
    roi_map: Layer,
    ps_map: Layer,
    layers: [Layer; 3],
}

impl Judge {
    pub fn new(plan: &mut Plan, width: usize, classes: usize) -> Self {
        let pooled = (POOLED[0] + POOLED[1]) * BINS * BINS;
        Self {
            inception: Inception::new(plan, width, [Conv::unit, Conv::linear]),
            roi_map: plan.add("pool.roi", Conv::unit(width, POOLED[0])),
            ps_map: plan.add("pool.ps", Conv::unit(width, POOLED[1] * BINS * BINS)),
            layers: [
                plan.add("judge.0", Conv::linear(pooled, HIDDEN).relu(true)),
                plan.add("judge.1", Conv::linear(HIDDEN, HIDDEN).relu(true)),
                plan.add(
                    "judge.predict",
                    Conv::prediction(HIDDEN, vec![0.0; classes + 5]).by_class(ByClass::sharing(5)),
                ),
            ],
        }
    }

    /// `[rois, classes + 5]`: a logit for each class and for the background, then four deltas.
    pub fn forward(&self, layers: &Layers, one: &StageOne, rois: &[Roi]) -> Tensor<2> {
        let [fine, coarse] = STRIDES.map(|stride| Bins {
            side: BINS,
            samples: 1,
            stride: stride as f32,
        });
        let context = self.inception.forward(layers, one.coarse.clone());
        let pooled = [
            roi_align(layers.run(&[self.roi_map], context), rois, coarse),
            layers.ps_align(self.ps_map, one.fine.clone(), rois, fine),
        ];
        let pooled = pooled.map(|bins| (bins.reshape([1, 1, rois.len() as i32, -1]), Scale::Same));
        layers.run(&self.layers, join(pooled)).flatten(0, 2)
    }
}
