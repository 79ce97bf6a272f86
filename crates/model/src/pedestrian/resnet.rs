//! ResNet-50 without its classifier, with the paper's attention block at the end of each stage.

use burn::tensor::{Tensor, module::max_pool2d, ops::MaxPoolOptions};
use thermoscope_kernels::Window;

use super::PedestrianSettings;
use crate::{
    gates::Gates,
    layers::Layers,
    plan::{Conv, Init, Layer, Offset, Plan},
};

/// Each stage's bottlenecks and channels.
pub(super) const STAGES: [(usize, usize); 4] = [(3, 256), (4, 512), (6, 1024), (3, 2048)];

/// A stage's last bottlenecks, which are its attention block's trunk.
const TRUNK: usize = 2;

const REDUCTION: usize = 16;

#[derive(Clone, Debug)]
struct Bottleneck {
    body: [Layer; 3],
    projection: Option<Layer>,
}

#[derive(Clone, Debug)]
struct Stage {
    bottlenecks: Vec<Bottleneck>,
    attention: Option<(Bottleneck, Gates)>,
}

#[derive(Clone, Debug)]
pub(crate) struct ResNet {
    stem: Layer,
    stages: [Stage; 4],
}

fn unit(inputs: usize, outputs: usize, side: usize, stride: usize) -> Conv {
    Conv {
        offset: Offset::FrozenNorm,
        ..Conv::unit(inputs, outputs)
            .window(Window {
                stride,
                ..Window::square(side)
            })
            .he()
    }
}

impl Bottleneck {
    /// `add` is given the names that timm has for a layer's convolution and batch norm.
    fn new(
        inputs: usize,
        outputs: usize,
        stride: usize,
        mut add: impl FnMut([&str; 2], Conv) -> Layer,
    ) -> Self {
        let inner = outputs / 4;
        Self {
            body: [
                add(["conv1", "bn1"], unit(inputs, inner, 1, 1)),
                add(["conv2", "bn2"], unit(inner, inner, 3, stride)),
                // A small start, or sixteen sums with no live batch norm would overflow.
                add(
                    ["conv3", "bn3"],
                    Conv {
                        init: Init::FanIn(0.5),
                        ..unit(inner, outputs, 1, 1)
                    },
                ),
            ],
            projection: (inputs != outputs).then(|| {
                add(
                    ["downsample.0", "downsample.1"],
                    unit(inputs, outputs, 1, stride).relu(false),
                )
            }),
        }
    }

    fn forward(&self, layers: &Layers, map: Tensor<4>) -> Tensor<4> {
        let shortcut = layers.run(self.projection.as_slice(), map.clone());
        layers.run_adding(
            self.body[2],
            layers.run(&self.body[..2], map),
            Some(shortcut),
        )
    }
}

impl Stage {
    fn forward(&self, layers: &Layers, map: Tensor<4>) -> Tensor<4> {
        let through = |bottlenecks: &[Bottleneck], map| {
            bottlenecks
                .iter()
                .fold(map, |map, block| block.forward(layers, map))
        };
        let (before, trunk) = self.bottlenecks.split_at(self.bottlenecks.len() - TRUNK);
        let map = through(before, map);
        let trunk = through(trunk, map.clone());
        let Some((branch, gates)) = &self.attention else {
            return trunk;
        };
        let attention = gates.forward(layers, branch.forward(layers, map));
        trunk.clone() * attention.channel * attention.spatial + trunk
    }
}

impl ResNet {
    pub fn new(plan: &mut Plan, settings: &PedestrianSettings) -> Self {
        let mut inputs = 64 / settings.narrow;
        let stem = plan.add_pretrained("conv1", "bn1", unit(3, inputs, 7, 2));
        let stages = std::array::from_fn(|stage| {
            let (depth, width) = (STAGES[stage].0, STAGES[stage].1 / settings.narrow);
            let bottlenecks = (0..depth).map(|index| {
                let (path, stride) = (
                    format!("layer{}.{index}", stage + 1),
                    if index == 0 && stage > 0 { 2 } else { 1 },
                );
                Bottleneck::new(
                    std::mem::replace(&mut inputs, width),
                    width,
                    stride,
                    |[conv, norm], layer| {
                        plan.add_pretrained(
                            &format!("{path}.{conv}"),
                            &format!("{path}.{norm}"),
                            layer,
                        )
                    },
                )
            });
            let (bottlenecks, name) = (bottlenecks.collect(), format!("attention{}", stage + 2));
            let attention = settings.attention.then(|| {
                let branch = Bottleneck::new(width, width, 1, |[conv, _], layer| {
                    plan.add(format!("{name}.{conv}"), layer)
                });
                (branch, Gates::new(plan, &name, width, REDUCTION))
            });
            Stage {
                bottlenecks,
                attention,
            }
        });
        Self { stem, stages }
    }

    /// The outputs of stages 4 and 5, at strides 16 and 32.
    pub fn forward(&self, layers: &Layers, input: Tensor<4>) -> [Tensor<4>; 2] {
        let planes = layers.run(&[self.stem], input).permute([0, 3, 1, 2]);
        let pooled = max_pool2d(
            planes,
            MaxPoolOptions::new([3, 3])
                .with_stride([2, 2])
                .with_padding([1, 1]),
        );
        let fourth = self.stages[..3]
            .iter()
            .fold(pooled.permute([0, 2, 3, 1]), |map, stage| {
                stage.forward(layers, map)
            });
        [fourth.clone(), self.stages[3].forward(layers, fourth)]
    }
}
