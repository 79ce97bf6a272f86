//! `street`, the default model: both papers' ideas on a backbone that is small enough for a page.

mod alone;
#[cfg(feature = "train")]
mod assign;
mod backbone;
mod cells;
mod decode;
mod judge;
#[cfg(feature = "train")]
mod loss;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};
use thermoscope_kernels::{Roi, Scale, Window, join};

use crate::{
    Input, Layers,
    gates::Gates,
    plan::{ByClass, Conv, Layer, Plan},
};
use backbone::{Backbone, WIDTHS};
use cells::Cells;
use judge::Judge;

/// Input pixels per cell of the fine and of the coarse map.
const STRIDES: [usize; 2] = [8, 16];

/// What can be chosen about the default model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StreetSettings {
    /// Channels of the maps after the backbone.
    pub width: usize,
    /// Blocks of the backbone's last stage, of the 6 that ImageNet's has.
    #[serde(default = "all_blocks", skip_serializing_if = "is_all_blocks")]
    pub last_blocks: usize,
    /// Whether the top map goes through the attention gates.
    #[serde(default = "present", skip_serializing_if = "Clone::clone")]
    pub gates: bool,
    /// Whether a second stage judges the proposals.
    #[serde(default = "present", skip_serializing_if = "Clone::clone")]
    pub stage_two: bool,
}

// What a file means if it does not say.
fn all_blocks() -> usize {
    6
}

fn is_all_blocks(blocks: &usize) -> bool {
    *blocks == all_blocks()
}

fn present() -> bool {
    true
}

impl Default for StreetSettings {
    fn default() -> Self {
        Self {
            width: 96,
            last_blocks: 6,
            gates: true,
            stage_two: true,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Street {
    classes: usize,
    pub backbone: Backbone,
    top: Vec<Layer>,
    gates: Option<Gates>,
    fine: Vec<Layer>,
    coarse: Vec<Layer>,
    heads: [Vec<Layer>; 2],
    judge: Option<Judge>,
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
        let (width, backbone) = (settings.width, Backbone::new(plan, settings.last_blocks));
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

        Self {
            gates: settings
                .gates
                .then(|| Gates::new(plan, "top.gates", width, 8)),
            judge: settings.stage_two.then(|| Judge::new(plan, width, classes)),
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
        let cells = one.outputs.clone().flatten(0, 1);
        let judged = self
            .judge
            .as_ref()
            .map(|judge| judge.forward(layers, &one, rois));
        [cells.clone(), judged.unwrap_or(cells)]
    }

    fn stage_one(&self, layers: &Layers, input: &Input) -> StageOne {
        use Scale::{Double, Half, Same};

        let [c2, c3, c4, c5] = self.backbone.forward(layers, input.tensor.clone());
        let mut top = layers.run(&self.top, join([(c4, Same), (c5, Double)]));
        if let Some(gates) = &self.gates {
            let attention = gates.forward(layers, top.clone());
            top = attention.gated * attention.spatial + top;
        }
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_names_only_the_parts_that_it_lacks() {
        let whole = StreetSettings {
            width: 96,
            last_blocks: 6,
            gates: true,
            stage_two: true,
        };
        let bare = StreetSettings {
            last_blocks: 3,
            gates: false,
            ..whole
        };
        for (text, settings) in [
            (r#"{"width":96}"#, whole),
            (r#"{"width":96,"last_blocks":3,"gates":false}"#, bare),
        ] {
            assert_eq!(serde_json::to_string(&settings).unwrap(), text);
            assert_eq!(serde_json::from_str(text).ok(), Some(settings));
        }
    }
}
