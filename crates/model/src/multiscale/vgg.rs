//! VGG16's convolutions.

use burn::tensor::Tensor;
use thermoscope_kernels::{Scale, Window, join};

use crate::{
    layers::Layers,
    plan::{Conv, Layer, Plan},
};

/// Each block's depth and width.
const BLOCKS: [(usize, usize); 5] = [(2, 64), (2, 128), (3, 256), (3, 512), (3, 512)];

#[derive(Clone, Debug)]
pub(crate) struct Vgg([Vec<Layer>; 5]);

impl Vgg {
    pub fn new(plan: &mut Plan, narrow: usize) -> Self {
        // timm numbers the convolutions, their ReLUs and the poolings in one sequence.
        let (mut inputs, mut position) = (3, 0);
        Self(std::array::from_fn(|block| {
            let (depth, outputs) = (BLOCKS[block].0, BLOCKS[block].1 / narrow);
            let layers = (0..depth).map(|index| {
                let conv = Conv::linear(std::mem::replace(&mut inputs, outputs), outputs)
                    .window(Window::square(3))
                    .relu(true);
                let name = format!("features.{}", position + 2 * index);
                plan.add_pretrained(
                    &name,
                    &name,
                    Conv {
                        early: block < 2,
                        ..conv.he()
                    },
                )
            });
            let layers = layers.collect();
            position += 2 * depth + 1;
            layers
        }))
    }

    /// conv3, conv4 and conv5, at strides 4, 8 and 16.
    pub fn forward(&self, layers: &Layers, input: Tensor<4>) -> [Tensor<4>; 3] {
        let next = |block: usize, map| layers.run(&self.0[block], join([(map, Scale::Half)]));
        let conv3 = next(2, next(1, layers.run(&self.0[0], input)));
        let conv4 = next(3, conv3.clone());
        let conv5 = next(4, conv4.clone());
        [conv3, conv4, conv5]
    }
}
