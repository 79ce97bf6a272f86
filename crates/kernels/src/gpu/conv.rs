//! Convolution with its bias, residual and ReLU.

use burn::tensor::Tensor;
#[cfg(feature = "autodiff")]
use cubecl::prelude::*;

use super::{
    buffer::Buffer,
    depthwise::depthwise,
    product::{Extras, Pass, product},
};
#[cfg(feature = "autodiff")]
use super::{
    buffer::{passed, thread, threads, vector_size},
    columns::add_rows,
    depthwise::weight_gradient,
};
use crate::{
    Filter, Finish, Window,
    bridge::{self, Kernel, Operand},
};

/// A depthwise one takes no residual.
pub(crate) fn conv(map: Tensor<4>, filter: &Filter, finish: Finish, depthwise: bool) -> Tensor<4> {
    let mut kernel = Conv {
        window: filter.window,
        depthwise,
        biased: filter.bias.is_some(),
        residual: finish.residual.is_some(),
        relu: finish.relu,
    };
    let weights = Operand::<Buffer>::from(filter.weights.clone());
    let bias = weights.values.unless(filter.bias.clone());
    let residual = weights.values.unless(finish.residual);
    bridge::run(&mut kernel, [map.into(), weights, bias, residual])
}

#[derive(Clone, Debug)]
struct Conv {
    window: Window,
    depthwise: bool,
    biased: bool,
    residual: bool,
    relu: bool,
}

#[cfg(feature = "autodiff")]
#[cube(launch)]
fn through_relu<N: Size>(
    gradient: &[Vector<f32, N>],
    output: &[Vector<f32, N>],
    result: &mut [Vector<f32, N>],
    len: usize,
) {
    if thread() < len {
        result[thread()] = passed(gradient[thread()], output[thread()]);
    }
}

impl Kernel<4, Buffer> for Conv {
    fn forward(&mut self, [map, weights, bias, residual]: &[Buffer; 4]) -> Buffer {
        let target = self.window.output(map.dims(), weights.dims::<4>()[3]);
        let extras = Extras {
            bias: self.biased.then_some(bias),
            residual: self.residual.then_some(residual),
            relu: self.relu,
        };
        match self.depthwise {
            true => depthwise(false, self.window, [map, weights], target, extras),
            false => product(Pass::Output, self.window, [map, weights], target, extras),
        }
    }

    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        [map, weights, ..]: &[Buffer; 4],
        output: &Buffer,
        mut gradient: Buffer,
        wanted: [bool; 4],
    ) -> [Option<Buffer>; 4] {
        let (window, none) = (self.window, Extras::default());
        let target @ [.., channels] = output.dims::<4>();
        if self.relu {
            let (result, size) = (output.empty(target), vector_size(output.len()));
            let (count, dim) = threads(output.len() / size);
            through_relu::launch(
                output.client(),
                count,
                dim,
                size,
                gradient.arg(),
                output.arg(),
                result.arg(),
                output.len() / size,
            );
            gradient = result;
        }
        let of_map = wanted[0].then(|| match self.depthwise {
            true => depthwise(true, window, [&gradient, weights], map.dims(), none),
            false => product(Pass::Input, window, [&gradient, weights], map.dims(), none),
        });
        let of_weights = wanted[1].then(|| {
            let parts = match self.depthwise {
                true => weight_gradient(window, map, &gradient),
                false => product(Pass::Weights, window, [map, &gradient], target, none),
            };
            add_rows(&parts, weights.len()).reshape(weights.dims::<4>())
        });
        let of_bias = wanted[2].then(|| add_rows(&gradient, channels).reshape([channels]));
        [of_map, of_weights, of_bias, Some(gradient)]
    }
}
