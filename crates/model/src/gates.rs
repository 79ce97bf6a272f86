//! The pedestrian paper's channel and spatial attention.

use burn::tensor::{Tensor, activation::sigmoid};
use thermoscope_kernels::{Over, Window, mean_and_max};

use crate::{
    layers::Layers,
    plan::{Conv, Layer, Plan},
};

#[derive(Clone, Debug)]
pub(crate) struct Gates {
    channel: [Layer; 2],
    spatial: Layer,
}

impl Gates {
    pub fn new(plan: &mut Plan, name: &str, channels: usize, reduction: usize) -> Self {
        let hidden = channels / reduction;
        Self {
            channel: [
                plan.add(
                    format!("{name}.squeeze"),
                    Conv::linear(channels, hidden).relu(true),
                ),
                plan.add(format!("{name}.expand"), Conv::linear(hidden, channels)),
            ],
            spatial: plan.add(
                format!("{name}.spatial"),
                Conv::linear(2, 1).window(Window::square(7)),
            ),
        }
    }

    /// `map`, plus its copy through the channel gate and then the spatial gate.
    pub fn emphasise(&self, layers: &Layers, map: Tensor<4>) -> Tensor<4> {
        let summary = mean_and_max(map.clone(), Over::Pixels);
        let gated = map.clone() * sigmoid(layers.run(&self.channel, summary).sum_dim(2));
        let summary = mean_and_max(gated.clone(), Over::Channels);
        gated * sigmoid(layers.run(&[self.spatial], summary)) + map
    }
}
