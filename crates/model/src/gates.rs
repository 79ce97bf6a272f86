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

    /// The channel gate of `map`, and then the spatial gate of what that lets through.
    pub fn forward(&self, layers: &Layers, map: Tensor<4>) -> Attention {
        let channel = sigmoid(
            layers
                .run(&self.channel, mean_and_max(map.clone(), Over::Pixels))
                .sum_dim(2),
        );
        let gated = map * channel.clone();
        let spatial =
            sigmoid(layers.run(&[self.spatial], mean_and_max(gated.clone(), Over::Channels)));
        Attention {
            channel,
            gated,
            spatial,
        }
    }
}

pub(crate) struct Attention {
    /// `[pictures, 1, 1, channels]`.
    pub channel: Tensor<4>,
    /// The map times `channel`.
    pub gated: Tensor<4>,
    /// `[pictures, height, width, 1]`.
    pub spatial: Tensor<4>,
}
