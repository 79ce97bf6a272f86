//! `street`, the default model: both papers' ideas on a backbone that is small enough for a page.

mod alone;
#[cfg(feature = "train")]
mod assign;
mod backbone;
mod cells;
mod decode;
#[cfg(feature = "train")]
mod loss;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use thermoscope_kernels::{Bins, Roi, Scale, Window, join, roi_align};

use crate::{
    Input, Layers,
    gates::Gates,
    inception::Inception,
    plan::{ByClass, Conv, Layer, Plan},
};
use backbone::{Backbone, WIDTHS};
use cells::Cells;

/// Input pixels per cell of the fine and of the coarse map.
const STRIDES: [usize; 2] = [8, 16];

/// Bins along each side of a pooled region.
const BINS: usize = 7;

/// Channels per bin that RoI Align and PSalign give.
const POOLED: [usize; 2] = [24, 5];

/// The width of stage two's fully connected layers.
const HIDDEN: usize = 256;

/// What can be chosen about the default model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StreetSettings {
    /// Channels of the maps after the backbone.
    pub width: usize,
}

impl Default for StreetSettings {
    fn default() -> Self {
        Self { width: 96 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Street {
    classes: usize,
    pub backbone: Backbone,
    top: Vec<Layer>,
    gates: Gates,
    fine: Vec<Layer>,
    coarse: Vec<Layer>,
    heads: [Vec<Layer>; 2],
    inception: Inception,
    roi_map: Layer,
    ps_map: Layer,
    judge: [Layer; 3],
}

/// What stage one makes of a batch.
struct StageOne {
    fine: Tensor<4>,
    coarse: Tensor<4>,
    /// `[pictures, cells, classes + 4]`: logits, then the distances to the left, top, right and
    /// bottom edges before their softplus. The fine map's cells come first.
    outputs: Tensor<3>,
}

impl StageOne {
    /// Each picture's cells, given the values of `outputs`.
    fn cells<'a>(&self, values: &'a [f32]) -> impl Iterator<Item = Cells<'a>> + use<'a> {
        let ([_, rows, columns, _], [_, cells, channels]) = (self.fine.dims(), self.outputs.dims());
        let size = [columns, rows].map(|side| side * STRIDES[0]);
        values
            .chunks(cells * channels)
            .map(move |values| Cells::new(values, size, channels - 4))
    }
}

/// A bare depthwise convolution and a 1×1 unit.
fn separable(plan: &mut Plan, name: &str, width: usize, window: Window) -> [Layer; 2] {
    [
        plan.add(format!("{name}.depthwise"), Conv::bare(1, width, window)),
        plan.add(format!("{name}.pointwise"), Conv::unit(width, width)),
    ]
}

impl Street {
    pub fn new(plan: &mut Plan, settings: &StreetSettings, classes: usize) -> Self {
        let (width, backbone) = (settings.width, Backbone::new(plan));
        let [top, fine, coarse] = [
            ("top", WIDTHS[2] + WIDTHS[3], Window::square(5)),
            (
                "fine",
                WIDTHS[0] + WIDTHS[1] + width,
                Window {
                    dilation: 2,
                    ..Window::square(3)
                },
            ),
            ("coarse", 2 * width, Window::square(5)),
        ]
        .map(|(name, inputs, window)| {
            let mut layers = vec![plan.add(format!("{name}.join"), Conv::unit(inputs, width))];
            layers.extend(separable(plan, name, width, window));
            layers
        });
        let heads = ["fine", "coarse"].map(|name| {
            let block = |index| {
                separable(
                    plan,
                    &format!("{name}.head.{index}"),
                    width,
                    Window::square(3),
                )
            };
            let mut layers: Vec<Layer> = (0..2).flat_map(block).collect();
            let bias = [vec![-4.6; classes], vec![2.0; 4]].concat();
            layers.push(plan.add(
                format!("{name}.head.predict"),
                Conv::prediction(width, bias).by_class(ByClass::sharing(4)),
            ));
            layers
        });
        let pooled = (POOLED[0] + POOLED[1]) * BINS * BINS;
        Self {
            gates: Gates::new(plan, "top.gates", width, 8),
            inception: Inception::new(plan, width, [Conv::unit, Conv::linear]),
            roi_map: plan.add("pool.roi", Conv::unit(width, POOLED[0])),
            ps_map: plan.add("pool.ps", Conv::unit(width, POOLED[1] * BINS * BINS)),
            judge: [
                plan.add("judge.0", Conv::linear(pooled, HIDDEN).relu(true)),
                plan.add("judge.1", Conv::linear(HIDDEN, HIDDEN).relu(true)),
                plan.add(
                    "judge.predict",
                    Conv::prediction(HIDDEN, vec![0.0; classes + 5]).by_class(ByClass::sharing(5)),
                ),
            ],
            classes,
            backbone,
            top,
            fine,
            coarse,
            heads,
        }
    }

    pub fn outputs(&self, layers: &Layers, input: &Input, rois: &[Roi]) -> [Tensor<2>; 2] {
        let one = self.stage_one(layers, input);
        [
            one.outputs.clone().flatten(0, 1),
            self.stage_two(layers, &one, rois),
        ]
    }

    fn stage_one(&self, layers: &Layers, input: &Input) -> StageOne {
        use Scale::{Double, Half, Same};

        let [c2, c3, c4, c5] = self.backbone.forward(layers, input.tensor.clone());
        let top = layers.run(&self.top, join([(c4, Same), (c5, Double)]));
        let attention = self.gates.forward(layers, top.clone());
        let top = attention.gated * attention.spatial + top;
        let fine = layers.run(
            &self.fine,
            join([(c2, Half), (c3, Same), (top.clone(), Double)]),
        );
        let coarse = layers.run(&self.coarse, join([(fine.clone(), Half), (top, Same)]));
        let outputs = (self.heads.iter().zip([&fine, &coarse]))
            .map(|(head, map)| layers.run(head, map.clone()).flatten(1, 2));
        StageOne {
            outputs: Tensor::cat(outputs.collect(), 1),
            fine,
            coarse,
        }
    }

    /// `[rois, classes + 5]`: a logit for each class and for the background, then four deltas.
    fn stage_two(&self, layers: &Layers, one: &StageOne, rois: &[Roi]) -> Tensor<2> {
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
        layers
            .run(&self.judge, join(pooled))
            .reshape([rois.len(), self.classes + 5])
    }
}
