//! Convolution with its bias, residual and ReLU.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Tensor, activation, module, ops::ConvOptions};

use crate::{
    array::Array,
    bridge::{self, Kernel, is_cpu},
    dense::Dense,
    depthwise::Depthwise,
    matmul::Packed,
    rows::Matrix,
    window::Window,
};

/// A convolution's weights. Keep one between calls: it holds them rearranged for its device.
#[derive(Debug)]
pub struct Filter {
    pub(crate) weights: Tensor<4>,
    pub(crate) bias: Option<Tensor<1>>,
    pub(crate) window: Window,
    packed: Arc<OnceLock<Packed>>,
    /// `[outputs, height, width, inputs]`, which is what burn's GPU convolutions read.
    by_output: OnceLock<Tensor<4>>,
}

impl Filter {
    /// `weights` is `[height, width, inputs, outputs]`. With one input it is depthwise on a map of
    /// several channels.
    pub fn new(weights: Tensor<4>, bias: Option<Tensor<1>>, window: Window) -> Self {
        assert_eq!(weights.dims()[..2], window.kernel);
        let (packed, by_output) = Default::default();
        Self {
            weights,
            bias,
            window,
            packed,
            by_output,
        }
    }

    /// The same weights, which no gradient reaches.
    pub fn without_autodiff(&self) -> Self {
        let (weights, bias) = (
            self.weights.clone().without_autodiff(),
            self.bias.clone().map(Tensor::without_autodiff),
        );
        Self {
            packed: self.packed.clone(),
            ..Self::new(weights, bias, self.window)
        }
    }

    pub(crate) fn by_output(&self) -> Tensor<4> {
        let rearrange = || {
            let permuted = self.weights.clone().permute([3, 0, 1, 2]);
            // Flattening makes the memory follow the new order.
            permuted.clone().flatten::<1>(0, 3).reshape(permuted.dims())
        };
        self.by_output.get_or_init(rearrange).clone()
    }
}

/// What follows a convolution or a batch norm, in the same pass over memory.
#[derive(Clone, Debug, Default)]
pub struct Finish {
    /// Added to the result.
    pub residual: Option<Tensor<4>>,
    /// Applied last.
    pub relu: bool,
}

impl Finish {
    /// Only a ReLU, or nothing.
    pub fn relu(relu: bool) -> Self {
        Self {
            residual: None,
            relu,
        }
    }

    pub(crate) fn apply(self, map: Tensor<4>) -> Tensor<4> {
        let map = self.residual.into_iter().fold(map, Tensor::add);
        match (self.relu, map.is_autodiff()) {
            (false, _) => map,
            (true, true) => activation::relu(map),
            // One GPU kernel; `relu` and `clamp_min` are two. Its gradient at zero would differ.
            (true, false) => map.clamp(0.0, f32::MAX),
        }
    }
}

/// Convolves `map`, densely or depthwise as the filter's shape says.
pub fn conv(map: Tensor<4>, filter: &Filter, finish: Finish) -> Tensor<4> {
    let [_, _, inputs, outputs] = filter.weights.dims();
    let depthwise = map.dims()[3] != inputs;
    assert!(
        !depthwise || (inputs, outputs) == (1, map.dims()[3]),
        "the filter does not fit the map"
    );
    if let Some(residual) = &finish.residual {
        assert_eq!(residual.dims(), filter.window.output(map.dims(), outputs));
    }
    if depthwise && filter.window.is_pointwise() && filter.bias.is_none() {
        return finish.apply(map * filter.weights.clone());
    }
    #[cfg(feature = "gpu")]
    if crate::gpu::runs_on(&map.device()) && !(depthwise && finish.residual.is_some()) {
        return crate::gpu::conv(map, filter, finish, depthwise);
    }
    let fused = !depthwise || (Depthwise::supports(filter.window) && finish.residual.is_none());
    if !(fused && is_cpu(&map.device())) {
        return stock(map, filter, finish);
    }
    let mut kernel = Conv {
        window: filter.window,
        depthwise,
        relu: finish.relu,
        packed: filter.packed.clone(),
    };
    let (weights, bias) = (filter.weights.clone(), filter.bias.clone());
    bridge::run(
        &mut kernel,
        [
            map.into(),
            weights.into(),
            bias.into(),
            finish.residual.into(),
        ],
    )
}

pub(crate) fn stock(map: Tensor<4>, filter: &Filter, finish: Finish) -> Tensor<4> {
    let window = filter.window;
    let groups = map.dims()[3] / filter.weights.dims()[2];
    let options = ConvOptions::new(
        [window.stride; 2],
        window.padding(),
        [window.dilation; 2],
        groups,
    );
    let [map, weights] = [map, filter.by_output()].map(|tensor| tensor.permute([0, 3, 1, 2]));
    finish.apply(module::conv2d(map, weights, filter.bias.clone(), options).permute([0, 2, 3, 1]))
}

#[derive(Clone, Debug)]
struct Conv {
    window: Window,
    depthwise: bool,
    relu: bool,
    packed: Arc<OnceLock<Packed>>,
}

impl Conv {
    fn sizes(&self, map: &Array, weights: &Array) -> Dense {
        let output = self.window.output(map.dims(), weights.dims::<4>()[3]);
        Dense {
            window: self.window,
            input: map.dims(),
            output,
        }
    }
}

impl Kernel<4> for Conv {
    fn forward(&mut self, [map, weights, bias, residual]: &[Array; 4]) -> Array {
        let dense = self.sizes(map, weights);
        let values = if self.depthwise {
            Depthwise::new(self.window, map.dims()).forward(map, weights, bias, self.relu)
        } else {
            // The backward pass has no use for the packed weights.
            let packed = std::mem::take(&mut self.packed);
            let pack = || Packed::new(Matrix::new(weights, dense.output[3]), bias);
            dense.forward(map, packed.get_or_init(pack), residual, self.relu)
        };
        Array::new(values, dense.output)
    }

    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        [map, weights, bias, _]: &[Array; 4],
        output: &Array,
        mut gradient: Array,
        wanted: [bool; 4],
    ) -> [Option<Array>; 4] {
        use crate::parallel;

        if self.relu {
            let (output, before) = (&**output, &*gradient);
            let step = parallel::rows_per_piece(1);
            gradient = gradient.like(parallel::build(output.len(), 1, step, |range, out, _| {
                let pairs = output[range.clone()].iter().zip(&before[range]);
                for (out, (&output, &gradient)) in out.iter_mut().zip(pairs) {
                    *out = if output > 0.0 { gradient } else { 0.0 };
                }
            }));
        }
        let (dense, depthwise) = (
            self.sizes(map, weights),
            Depthwise::new(self.window, map.dims()),
        );
        let of_map = wanted[0].then(|| match self.depthwise {
            true => map.like(depthwise.input_gradient(weights, &gradient)),
            false => map.like(dense.input_gradient(weights, &gradient)),
        });
        let of_weights = wanted[1].then(|| match self.depthwise {
            true => weights.like(depthwise.weight_gradient(map, &gradient)),
            false => weights.like(dense.weight_gradient(map, &gradient)),
        });
        let of_bias = wanted[2].then(|| {
            let (gradient, channels) = (&*gradient, bias.len());
            let (pixels, step) = (
                gradient.len() / channels,
                parallel::rows_per_piece(channels),
            );
            bias.like(parallel::sum(pixels, step, channels, |rows, total, _| {
                for pixel in gradient[rows.start * channels..rows.end * channels].chunks(channels) {
                    total
                        .iter_mut()
                        .zip(pixel)
                        .for_each(|(total, value)| *total += value);
                }
            }))
        });
        [of_map, of_weights, of_bias, Some(gradient)]
    }
}
