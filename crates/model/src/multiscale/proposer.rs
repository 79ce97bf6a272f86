//! The region proposal network, on conv5 or on DR's two maps.

use burn::tensor::Tensor;
use thermoscope_kernels::{Scale, Window, join};

use super::{MultiscaleSettings, WIDTH, anchors::RATIOS, linear, unit};
use crate::{
    layers::Layers,
    plan::{Conv, Init, Layer, Plan},
};

/// Keeps L2-normalised activations near unit size.
const FIRST_SCALE: f32 = 20.0;

const EPSILON: f32 = 1e-6;

#[derive(Clone, Debug)]
pub(super) struct Proposer {
    levels: Option<Levels>,
    /// For each map, finest first.
    heads: Vec<[Layer; 2]>,
}

/// DR, which fuses conv3 to conv5.
#[derive(Clone, Debug)]
struct Levels {
    enlarged: Layer,
    scales: [Layer; 3],
    fine: [Layer; 2],
    coarse: Layer,
}

impl Levels {
    fn new(plan: &mut Plan, width: usize) -> Self {
        let wide = |dilation| {
            unit(width, width).window(Window {
                dilation,
                ..Window::square(3)
            })
        };
        let scales = [(3, width / 2), (4, width), (5, width)].map(|(block, channels)| {
            let scale = Conv {
                init: Init::Constant(FIRST_SCALE),
                ..Conv::bare(1, channels, Window::square(1))
            };
            plan.add(format!("dr.scale{block}"), scale)
        });
        Self {
            enlarged: plan.add("dr.enlarged", wide(1)),
            scales,
            fine: [
                plan.add("dr.fuse", unit(width / 2 + 2 * width, width)),
                plan.add("dr.fm1", wide(2)),
            ],
            coarse: plan.add("dr.fm2", wide(1)),
        }
    }

    /// FM1 and FM2, at strides 8 and 16.
    fn forward(&self, layers: &Layers, [conv3, conv4, conv5]: [Tensor<4>; 3]) -> Vec<Tensor<4>> {
        let maps = [
            (self.scales[0], join([(conv3, Scale::Half)])),
            (self.scales[1], conv4),
            (
                self.scales[2],
                layers.run(&[self.enlarged], join([(conv5, Scale::Double)])),
            ),
        ];
        let normalised = maps.map(|(scale, map)| {
            let length = (map.clone().square().sum_dim(3) + EPSILON).sqrt();
            (layers.run(&[scale], map * length.recip()), Scale::Same)
        });
        let fine = layers.run(&self.fine, join(normalised));
        vec![
            fine.clone(),
            layers.run(&[self.coarse], join([(fine, Scale::Half)])),
        ]
    }
}

impl Proposer {
    pub fn new(plan: &mut Plan, settings: &MultiscaleSettings) -> Self {
        let (width, anchors) = (
            WIDTH / settings.narrow,
            settings.anchors.len() * RATIOS.len(),
        );
        let levels = settings.two_levels.then(|| Levels::new(plan, width));
        let heads = (1..=1 + usize::from(settings.two_levels)).map(|level| {
            [
                plan.add(
                    format!("rpn{level}.conv"),
                    unit(width, width).window(Window::square(3)),
                ),
                plan.add(format!("rpn{level}.predict"), linear(width, 5 * anchors)),
            ]
        });
        Self {
            levels,
            heads: heads.collect(),
        }
    }

    /// `[pictures, anchors, 5]`: each anchor's objectness logit and its four deltas.
    pub fn forward(&self, layers: &Layers, features: &[Tensor<4>; 3]) -> Tensor<3> {
        let maps = match &self.levels {
            Some(levels) => levels.forward(layers, features.clone()),
            None => vec![features[2].clone()],
        };
        let outputs = self
            .heads
            .iter()
            .zip(maps)
            .map(|(head, map)| layers.run(head, map).reshape([0, -1, 5]));
        Tensor::cat(outputs.collect(), 1)
    }
}
