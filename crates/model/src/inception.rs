//! The multiscale paper's residual inception block.

use burn::tensor::Tensor;
use thermoscope_kernels::{Scale, Window, join};

use crate::{
    layers::Layers,
    plan::{Conv, Layer, Plan},
};

#[derive(Clone, Debug)]
pub(crate) struct Inception {
    branches: [Vec<Layer>; 3],
    merge: Layer,
}

impl Inception {
    /// `unit` makes a branch's 1×1 layer from its inputs and outputs, and `linear` the merging one.
    pub fn new(
        plan: &mut Plan,
        width: usize,
        [unit, linear]: [fn(usize, usize) -> Conv; 2],
    ) -> Self {
        let branches = [(1, width / 2), (3, width / 4), (5, width / 4)].map(|(side, channels)| {
            let mut layers =
                vec![plan.add(format!("inception.{side}.reduce"), unit(width, channels))];
            for (name, kernel) in [("across", [1, side]), ("down", [side, 1])]
                .into_iter()
                .filter(|_| side > 1)
            {
                let conv = unit(channels, channels).window(Window {
                    kernel,
                    ..Window::square(1)
                });
                layers.push(plan.add(format!("inception.{side}.{name}"), conv));
            }
            layers
        });
        // Its ReLU comes after the residual.
        let merge = plan.add(
            "inception.merge",
            linear(width / 2 + 2 * (width / 4), width).relu(true),
        );
        Self { branches, merge }
    }

    pub fn forward(&self, layers: &Layers, map: Tensor<4>) -> Tensor<4> {
        let branches = self
            .branches
            .each_ref()
            .map(|branch| (layers.run(branch, map.clone()), Scale::Same));
        layers.run_adding(self.merge, join(branches), Some(map))
    }
}
