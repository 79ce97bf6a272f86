//! Batch norm for training, with its residual or ReLU. Inference folds it into the convolution.

use std::ops::Range;

use burn::tensor::Tensor;
use pulp::Simd;

use crate::{
    array::Array,
    bridge::{self, Kernel, is_cpu},
    conv::Finish,
    parallel,
    simd::{Lanes, at_least, floor, with_simd},
};

/// Added to the variance.
pub const NORM_EPSILON: f32 = 1e-5;

/// A normalised map, and the statistics of the batch, which carry no gradient.
pub struct Normalised {
    /// The result.
    pub map: Tensor<4>,
    /// `[channels]`.
    pub mean: Tensor<1>,
    /// `[channels]`, unbiased.
    pub variance: Tensor<1>,
}

/// Normalises each channel over the batch, then multiplies by `scale` and adds `shift`.
pub fn batch_norm(
    map: Tensor<4>,
    scale: Tensor<1>,
    shift: Tensor<1>,
    finish: Finish,
) -> Normalised {
    let device = map.device().without_autodiff();
    let fused = !(finish.relu && finish.residual.is_some());
    #[cfg(feature = "gpu")]
    if fused && crate::gpu::runs_on(&device) {
        return crate::gpu::batch_norm(map, scale, shift, finish);
    }
    if !(fused && is_cpu(&device)) {
        return stock(map, scale, shift, finish);
    }
    let pixels = map.dims()[..3].iter().product();
    let mut kernel = Norm {
        relu: finish.relu,
        ..Norm::default()
    };
    let operands = [
        map.into(),
        scale.into(),
        shift.into(),
        finish.residual.into(),
    ];
    Normalised {
        map: bridge::run(&mut kernel, operands),
        mean: Tensor::from_floats(kernel.mean.as_slice(), &device),
        variance: Tensor::from_floats(kernel.variance.as_slice(), &device) * unbiasing(pixels),
    }
}

/// The factor that makes the variance of so many pixels an unbiased estimate.
pub(crate) fn unbiasing(pixels: usize) -> f32 {
    let pixels = pixels.max(2) as f32;
    pixels / (pixels - 1.0)
}

pub(crate) fn stock(
    map: Tensor<4>,
    scale: Tensor<1>,
    shift: Tensor<1>,
    finish: Finish,
) -> Normalised {
    let dims = map.dims();
    let pixels = map.flatten::<2>(0, 2);
    let mean = pixels.clone().mean_dim(0);
    let centred = pixels - mean.clone();
    let variance = centred.clone().square().mean_dim(0);
    let gain = scale.unsqueeze() / (variance.clone() + NORM_EPSILON).sqrt();
    Normalised {
        map: finish.apply((centred * gain + shift.unsqueeze()).reshape(dims)),
        mean: mean.without_autodiff().flatten(0, 1),
        variance: variance.without_autodiff().flatten(0, 1) * unbiasing(dims[..3].iter().product()),
    }
}

#[derive(Clone, Debug, Default)]
struct Norm {
    relu: bool,
    mean: Vec<f32>,
    variance: Vec<f32>,
    /// The scale over the standard deviation.
    gain: Vec<f32>,
}

/// Where each pixel of `rows` begins.
#[inline(always)]
fn pixels(rows: &Range<usize>, channels: usize) -> impl Iterator<Item = usize> {
    rows.clone().map(move |row| row * channels)
}

impl Norm {
    fn measure(&mut self, map: &[f32], channels: usize) {
        let count = map.len() / channels;
        // Measuring from the first pixel keeps the squares from cancelling.
        let origin = map
            .get(..channels)
            .map_or_else(|| vec![0.0; channels], <[f32]>::to_vec);
        let step = parallel::rows_per_piece(channels);
        let sums = parallel::sum(count, step, 2 * channels, |rows, total, _| {
            with_simd!(|simd| for lanes in Lanes::over(simd, channels) {
                let origin = lanes.load(&origin, 0);
                let [mut sum, mut squares] = [simd.splat_f32s(0.0); 2];
                for pixel in pixels(&rows, channels) {
                    let value = simd.sub_f32s(lanes.load(map, pixel), origin);
                    sum = simd.add_f32s(sum, value);
                    squares = simd.mul_add_e_f32s(value, value, squares);
                }
                lanes.add(total, 0, sum);
                lanes.add(total, channels, squares);
            });
        });
        let count = count.max(1) as f32;
        (self.mean, self.variance) = (0..channels)
            .map(|channel| {
                let offset = sums[channel] / count;
                let variance = sums[channels + channel] / count - offset * offset;
                (origin[channel] + offset, variance.max(0.0))
            })
            .unzip();
    }

    /// Mean, gain and shift of some channels.
    #[inline(always)]
    fn terms<S: Simd>(&self, lanes: Lanes<S>, shift: &[f32]) -> [S::f32s; 3] {
        [
            lanes.load(&self.mean, 0),
            lanes.load(&self.gain, 0),
            lanes.load(shift, 0),
        ]
    }
}

/// A value less the mean, and its result before the residual or ReLU.
#[inline(always)]
fn normalise<S: Simd>(simd: S, value: S::f32s, [mean, gain, shift]: [S::f32s; 3]) -> [S::f32s; 2] {
    let centred = simd.sub_f32s(value, mean);
    [centred, simd.mul_add_e_f32s(centred, gain, shift)]
}

/// `gradient` where the ReLU let `result` through.
#[cfg(feature = "autodiff")]
#[inline(always)]
fn passed<S: Simd>(simd: S, gradient: S::f32s, result: S::f32s, floor: f32) -> S::f32s {
    let open = simd.less_than_f32s(simd.splat_f32s(floor), result);
    simd.select_f32s(open, gradient, simd.splat_f32s(0.0))
}

impl Kernel<4> for Norm {
    fn forward(&mut self, [map, scale, shift, residual]: &[Array; 4]) -> Array {
        let dims @ [.., channels] = map.dims::<4>();
        let (map, shift, residual) = (&**map, &**shift, &**residual);
        self.measure(map, channels);
        let gains = scale.iter().zip(&self.variance);
        self.gain = gains
            .map(|(scale, variance)| scale / (variance + NORM_EPSILON).sqrt())
            .collect();
        let step = parallel::rows_per_piece(channels);
        let values = parallel::build(map.len() / channels, channels, step, |rows, out, _| {
            let first = rows.start * channels;
            with_simd!(|simd| for lanes in Lanes::over(simd, channels) {
                let (terms, floor) = (self.terms(lanes, shift), simd.splat_f32s(floor(self.relu)));
                for pixel in pixels(&rows, channels) {
                    let [_, mut result] = normalise(simd, lanes.load(map, pixel), terms);
                    if !residual.is_empty() {
                        result = simd.add_f32s(result, lanes.load(residual, pixel));
                    }
                    lanes.store(out, pixel - first, at_least(simd, result, floor));
                }
            });
        });
        Array::new(values, dims)
    }

    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        operands: &[Array; 4],
        _: &Array,
        incoming: Array,
        _: [bool; 4],
    ) -> [Option<Array>; 4] {
        let (map, shift, gradient) = (&*operands[0], &*operands[2], &*incoming);
        let (channels, floor) = (shift.len(), floor(self.relu));
        let (count, step) = (map.len() / channels, parallel::rows_per_piece(channels));
        let sums = parallel::sum(count, step, 2 * channels, |rows, total, _| {
            with_simd!(|simd| for lanes in Lanes::over(simd, channels) {
                let terms = self.terms(lanes, shift);
                let [mut sum, mut products] = [simd.splat_f32s(0.0); 2];
                for pixel in pixels(&rows, channels) {
                    let [centred, result] = normalise(simd, lanes.load(map, pixel), terms);
                    let gradient = passed(simd, lanes.load(gradient, pixel), result, floor);
                    sum = simd.add_f32s(sum, gradient);
                    products = simd.mul_add_e_f32s(gradient, centred, products);
                }
                lanes.add(total, 0, sum);
                lanes.add(total, channels, products);
            });
        });
        let (of_shift, products) = sums.split_at(channels);
        let per_channel = |term: &dyn Fn(usize, f32) -> f32| -> Vec<f32> {
            let variances = self.variance.iter().enumerate();
            variances
                .map(|(channel, variance)| term(channel, variance + NORM_EPSILON))
                .collect()
        };
        let of_scale = per_channel(&|channel, variance| products[channel] / variance.sqrt());
        // What the batch's mean and variance take back from each pixel.
        let offset = per_channel(&|channel, _| -of_shift[channel] / count as f32);
        let slope =
            per_channel(&|channel, variance| -products[channel] / (variance * count as f32));
        let of_map = parallel::build(count, channels, step, |rows, out, _| {
            let first = rows.start * channels;
            with_simd!(|simd| for lanes in Lanes::over(simd, channels) {
                let terms @ [_, gain, _] = self.terms(lanes, shift);
                let (offset, slope) = (lanes.load(&offset, 0), lanes.load(&slope, 0));
                for pixel in pixels(&rows, channels) {
                    let [centred, result] = normalise(simd, lanes.load(map, pixel), terms);
                    let gradient = passed(simd, lanes.load(gradient, pixel), result, floor);
                    let whole =
                        simd.add_f32s(gradient, simd.mul_add_e_f32s(centred, slope, offset));
                    lanes.store(out, pixel - first, simd.mul_f32s(whole, gain));
                }
            });
        });
        let [map, scale, shift, _] = operands;
        [
            map.like(of_map),
            scale.like(of_scale),
            shift.like(of_shift.to_vec()),
            incoming,
        ]
        .map(Some)
    }
}
