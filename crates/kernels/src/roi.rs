//! RoI Align and its position-sensitive form, PSalign. No gradient reaches the regions' corners.

use std::sync::Arc;

use burn::tensor::{Tensor, TensorData};
use pulp::Simd;

use crate::{
    array::Array,
    bridge::{self, Kernel, Operand, is_cpu},
    conv::{Filter, Finish, conv},
    parallel,
    sampling::{Bins, Roi, Tap},
    simd::{Lanes, with_simd},
};

/// Pools each region of `map` to `[rois, side, side, channels]`.
pub fn roi_align(map: Tensor<4>, rois: &[Roi], bins: Bins) -> Tensor<4> {
    align(map, rois, bins, false)
}

/// Pools each region to `[rois, side, side, channels / side²]`. Channel `c` of bin `b`, counted
/// row by row, reads only channel `c · side² + b` of `map`.
pub fn ps_align(map: Tensor<4>, rois: &[Roi], bins: Bins) -> Tensor<4> {
    align(map, rois, bins, true)
}

/// [`ps_align`] of the ReLU of a 1×1 convolution of `map`. For inference on the CPU, only the few
/// values of the convolution that the bins read are computed.
pub fn projected_ps_align(map: Tensor<4>, filter: &Filter, rois: &[Roi], bins: Bins) -> Tensor<4> {
    let device = map.device();
    let [pictures, height, width, inputs] = map.dims();
    let outputs = filter.weights.dims()[3];
    assert_eq!(filter.weights.dims(), [1, 1, inputs, outputs]);
    if !is_cpu(&device) || device.is_autodiff() || filter.weights.device().is_autodiff() {
        return ps_align(conv(map, filter, Finish::relu(true)), rois, bins);
    }
    let align = Align::new([pictures, height, width, outputs], rois, bins, true);
    let operands: [Operand; 3] = [
        map.into(),
        filter.by_output().into(),
        filter.bias.clone().into(),
    ];
    let [map, weights, bias] = operands.each_ref().map(|operand| &*operand.values);
    let values = align.pool(|bin, taps, out| {
        with_simd!(|simd| for (channel, out) in out.iter_mut().enumerate() {
            let channel = channel * bins.count() + bin;
            let weights = &weights[channel * inputs..][..inputs];
            let bias = bias.get(channel).copied().unwrap_or_default();
            for taps in taps.as_chunks::<4>().0 {
                let mut sums = [simd.splat_f32s(0.0); 4];
                for lanes in Lanes::over(simd, inputs) {
                    let weights = lanes.load(weights, 0);
                    for (sum, tap) in sums.iter_mut().zip(taps) {
                        *sum =
                            simd.mul_add_e_f32s(lanes.load(map, tap.pixel * inputs), weights, *sum);
                    }
                }
                for (sum, tap) in sums.into_iter().zip(taps) {
                    *out += tap.weight * (simd.reduce_sum_f32s(sum) + bias).max(0.0);
                }
            }
        });
    });
    Tensor::from_data(TensorData::new(values, align.output), &device)
}

fn align(map: Tensor<4>, rois: &[Roi], bins: Bins, sensitive: bool) -> Tensor<4> {
    #[cfg(feature = "gpu")]
    if crate::gpu::runs_on(&map.device()) && !rois.is_empty() {
        return crate::gpu::align(map, rois, bins, sensitive);
    }
    match is_cpu(&map.device()) {
        true => bridge::run(
            &mut Align::new(map.dims(), rois, bins, sensitive),
            [map.into()],
        ),
        false => stock(map, rois, bins, sensitive),
    }
}

/// A matrix product down the rows, then a weighted sum along them. Gathering would be less work,
/// but burn's gradient of it is one serial loop over every tap, which some drivers cut short.
pub(crate) fn stock(map: Tensor<4>, rois: &[Roi], bins: Bins, sensitive: bool) -> Tensor<4> {
    let (device, dims @ [pictures, height, width, inputs]) = (map.device(), map.dims());
    let (count, side, lines) = (rois.len(), bins.side, pictures * height);
    let channels = if sensitive {
        inputs / bins.count()
    } else {
        inputs
    };
    if rois.is_empty() {
        return Tensor::zeros([0, side, side, channels], &device);
    }
    let [rows, columns] = bins.matrices(rois, dims);
    let rows = Tensor::<3>::from_data(TensorData::new(rows, [count, side, lines]), &device);
    let columns =
        Tensor::<4>::from_data(TensorData::new(columns, [count, 1, side, width]), &device);
    if !sensitive {
        let strips = rows
            .flatten::<2>(0, 1)
            .matmul(map.reshape([lines, width * channels]));
        return columns.matmul(strips.reshape([count, side, width, channels]));
    }
    // Each row of bins has its own channels, and so has each column within it.
    let by_row = map
        .reshape([lines, width, channels, side, side])
        .permute([3, 0, 2, 4, 1])
        .flatten::<3>(2, 4);
    let strips = rows
        .swap_dims(0, 1)
        .matmul(by_row)
        .reshape([side, count, channels, side, width]);
    (strips * columns.unsqueeze())
        .sum_dim(4)
        .squeeze_dim::<4>(4)
        .permute([1, 0, 3, 2])
}

#[derive(Clone, Debug)]
struct Align {
    taps: Arc<Vec<Tap>>,
    bins: Bins,
    sensitive: bool,
    output: [usize; 4],
}

impl Align {
    fn new(map: [usize; 4], rois: &[Roi], bins: Bins, sensitive: bool) -> Self {
        let groups = if sensitive { bins.count() } else { 1 };
        assert!(
            map[3].is_multiple_of(groups),
            "each bin needs as many channels"
        );
        let output = [rois.len(), bins.side, bins.side, map[3] / groups];
        Self {
            taps: Arc::new(bins.taps(rois, map)),
            bins,
            sensitive,
            output,
        }
    }

    /// The output, with `fill` given each bin's index within its region, its taps and its channels.
    fn pool(&self, fill: impl Fn(usize, &[Tap], &mut [f32]) + Sync) -> Vec<f32> {
        let [rois, _, _, channels] = self.output;
        let (count, per_bin) = (self.bins.count(), self.bins.taps_per_bin());
        parallel::build(rois, count * channels, 1, |roi, out, _| {
            let taps = self.taps[roi.start * count * per_bin..].chunks(per_bin);
            for (bin, (out, taps)) in out.chunks_mut(channels).zip(taps).enumerate() {
                fill(bin, taps, out);
            }
        })
    }
}

impl Kernel<1> for Align {
    fn forward(&mut self, [map]: &[Array; 1]) -> Array {
        let (channels, map) = (map.dims::<4>()[3], &**map);
        let values = self.pool(|bin, taps, out| {
            with_simd!(|simd| for tap in taps {
                let pixel = &map[tap.pixel * channels..][..channels];
                let add = |(out, value): (&mut f32, &f32)| *out += tap.weight * value;
                match self.sensitive {
                    true => out
                        .iter_mut()
                        .zip(pixel[bin..].iter().step_by(self.bins.count()))
                        .for_each(add),
                    false => out.iter_mut().zip(pixel).for_each(add),
                }
            });
        });
        Array::new(values, self.output)
    }

    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        [map]: &[Array; 1],
        _: &Array,
        gradient: Array,
        _: [bool; 1],
    ) -> [Option<Array>; 1] {
        let [pictures, height, width, channels] = map.dims();
        let (count, per_bin, pixels) =
            (self.bins.count(), self.bins.taps_per_bin(), height * width);
        let values = parallel::build(pictures, pixels * channels, 1, |picture, out, _| {
            let regions = self
                .taps
                .chunks(count * per_bin)
                .zip(gradient.chunks(count * self.output[3]));
            for (taps, gradient) in
                regions.filter(|(taps, _)| taps[0].pixel / pixels == picture.start)
            {
                for (bin, (taps, gradient)) in taps
                    .chunks(per_bin)
                    .zip(gradient.chunks(self.output[3]))
                    .enumerate()
                {
                    for tap in taps {
                        let pixel =
                            &mut out[(tap.pixel - picture.start * pixels) * channels..][..channels];
                        let add = |(out, value): (&mut f32, &f32)| *out += tap.weight * value;
                        match self.sensitive {
                            true => pixel[bin..]
                                .iter_mut()
                                .step_by(count)
                                .zip(gradient)
                                .for_each(add),
                            false => pixel.iter_mut().zip(gradient).for_each(add),
                        }
                    }
                }
            }
        });
        [Some(map.like(values))]
    }
}
