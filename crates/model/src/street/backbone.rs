//! MobileNetV4-Conv-Small, on one channel and without its classifier.

use burn::tensor::Tensor;
use thermoscope_kernels::Window;

use crate::{
    layers::Layers,
    plan::{Conv, Layer, Plan},
};

/// Channels of the four maps that it gives, at strides 4 to 32.
pub(super) const WIDTHS: [usize; 4] = [32, 64, 96, 128];

/// Inverted bottlenecks of the last two stages: the sides of the depthwise convolutions before
/// and after the expansion (0 for none), and the expansion's width. Each stage's first has stride 2.
const BOTTLENECKS: [[(usize, usize, usize); 6]; 2] = [
    [
        (5, 5, 192),
        (0, 3, 192),
        (0, 3, 192),
        (0, 3, 192),
        (0, 3, 192),
        (3, 0, 384),
    ],
    [
        (3, 3, 576),
        (5, 5, 512),
        (0, 5, 512),
        (0, 5, 384),
        (0, 3, 512),
        (0, 3, 512),
    ],
];

#[derive(Clone, Debug)]
struct Block {
    body: Vec<Layer>,
    last: Layer,
    residual: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Backbone {
    stages: [Vec<Block>; 4],
}

/// Adds a layer that timm keeps under `path` as `conv` and `norm`.
fn add(plan: &mut Plan, path: &str, [conv, norm]: [&str; 2], layer: Conv) -> Layer {
    plan.add_pretrained(&format!("{path}{conv}"), &format!("{path}{norm}"), layer)
}

fn strided(side: usize, stride: usize) -> Window {
    Window {
        stride,
        ..Window::square(side)
    }
}

impl Block {
    /// A strided 3×3 unit and a 1×1 unit.
    fn plain(plan: &mut Plan, stage: usize, [inputs, middle, outputs]: [usize; 3]) -> Self {
        let mut unit = |index, conv| {
            add(
                plan,
                &format!("blocks.{stage}.{index}."),
                ["conv", "bn1"],
                conv,
            )
        };
        Self {
            body: vec![unit(0, Conv::unit(inputs, middle).window(strided(3, 2)))],
            last: unit(1, Conv::unit(middle, outputs)),
            residual: false,
        }
    }

    fn bottleneck(plan: &mut Plan, stage: usize, index: usize) -> Self {
        let (before, after, expanded) = BOTTLENECKS[stage - 2][index];
        let (inputs, stride) = if index == 0 {
            (WIDTHS[stage - 1], 2)
        } else {
            (WIDTHS[stage], 1)
        };
        let mut unit = |part, conv| {
            add(
                plan,
                &format!("blocks.{stage}.{index}.{part}."),
                ["conv", "bn"],
                conv,
            )
        };
        let mut body = Vec::new();
        if before > 0 {
            body.push(unit(
                "dw_start",
                Conv::unit(1, inputs).window(strided(before, 1)).relu(false),
            ));
        }
        body.push(unit("pw_exp", Conv::unit(inputs, expanded)));
        if after > 0 {
            body.push(unit(
                "dw_mid",
                Conv::unit(1, expanded).window(strided(after, stride)),
            ));
        }
        let last = unit("pw_proj", Conv::unit(expanded, WIDTHS[stage]).relu(false));
        Self {
            body,
            last,
            residual: index > 0,
        }
    }

    fn forward(&self, layers: &Layers, map: Tensor<4>) -> Tensor<4> {
        let residual = self.residual.then(|| map.clone());
        layers.run_adding(self.last, layers.run(&self.body, map), residual)
    }
}

impl Backbone {
    pub fn new(plan: &mut Plan, last_blocks: usize) -> Self {
        let stem = add(
            plan,
            "",
            ["conv_stem", "bn1"],
            Conv::unit(1, 32).window(strided(3, 2)),
        );
        let mut first = Block::plain(plan, 0, [32, 32, WIDTHS[0]]);
        first.body.insert(0, stem);
        let second = Block::plain(plan, 1, [WIDTHS[0], 96, WIDTHS[1]]);
        let [third, fourth] = [(2, 6), (3, last_blocks)].map(|(stage, blocks)| {
            (0..blocks)
                .map(|index| Block::bottleneck(plan, stage, index))
                .collect()
        });
        Self {
            stages: [vec![first], vec![second], third, fourth],
        }
    }

    pub fn forward(&self, layers: &Layers, mut map: Tensor<4>) -> [Tensor<4>; 4] {
        self.stages.each_ref().map(|blocks| {
            for block in blocks {
                map = block.forward(layers, map.clone());
            }
            map.clone()
        })
    }
}
