//! The mean and the maximum of a map, which attention gates read.

use burn::tensor::Tensor;

use crate::{
    array::Array,
    bridge::{self, Kernel, is_cpu},
    parallel,
    simd::with_simd,
};

/// What is summarised away.
#[derive(Clone, Copy, Debug)]
pub enum Over {
    /// Leaves `[pictures, 1, 2, channels]`.
    Pixels,
    /// Leaves `[pictures, height, width, 2]`.
    Channels,
}

/// The means, and beside them the maxima.
pub fn mean_and_max(map: Tensor<4>, mut over: Over) -> Tensor<4> {
    match is_cpu(&map.device()) {
        true => bridge::run(&mut over, [map.into()]),
        false => stock(map, over),
    }
}

pub(crate) fn stock(map: Tensor<4>, over: Over) -> Tensor<4> {
    let (map, dim) = match over {
        Over::Pixels => (map.flatten::<3>(1, 2).unsqueeze_dim(1), 2),
        Over::Channels => (map, 3),
    };
    Tensor::cat(vec![map.clone().mean_dim(dim), map.max_dim(dim)], dim)
}

impl Over {
    /// Sees a map as `[groups, count, kept]`, with the middle summarised; gives the output's shape too.
    fn split(self, [pictures, height, width, channels]: [usize; 4]) -> ([usize; 3], [usize; 4]) {
        match self {
            Self::Pixels => (
                [pictures, height * width, channels],
                [pictures, 1, 2, channels],
            ),
            Self::Channels => (
                [pictures * height * width, channels, 1],
                [pictures, height, width, 2],
            ),
        }
    }
}

/// Folds rows of `kept` values into `out`: their sums, then their maxima.
#[inline(always)]
fn accumulate(values: &[f32], kept: usize, out: &mut [f32]) {
    let (sums, maxima) = out.split_at_mut(kept);
    maxima.fill(f32::NEG_INFINITY);
    for row in values.chunks_exact(kept) {
        for ((sum, most), &value) in sums.iter_mut().zip(&mut *maxima).zip(row) {
            *sum += value;
            *most = if *most < value { value } else { *most };
        }
    }
}

impl Kernel<1> for Over {
    fn forward(&mut self, [map]: &[Array; 1]) -> Array {
        const LANES: usize = 16;
        let ([groups, count, kept], shape) = self.split(map.dims());
        let (map, len) = (&**map, count * kept);
        let values = parallel::build(
            groups,
            2 * kept,
            parallel::rows_per_piece(len),
            |groups, out, _| {
                with_simd!(|simd| for (values, out) in map[groups.start * len..]
                    .chunks(len)
                    .zip(out.chunks_mut(2 * kept))
                {
                    if kept == 1 && count.is_multiple_of(LANES) {
                        // Several running totals, so that the loop vectorises.
                        let mut lanes = [0.0; 2 * LANES];
                        accumulate(values, LANES, &mut lanes);
                        out[0] = lanes[..LANES].iter().sum();
                        out[1] = lanes[LANES..]
                            .iter()
                            .copied()
                            .fold(f32::NEG_INFINITY, f32::max);
                    } else {
                        accumulate(values, kept, out);
                    }
                    out[..kept].iter_mut().for_each(|sum| *sum /= count as f32);
                });
            },
        );
        Array::new(values, shape)
    }

    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        [map]: &[Array; 1],
        output: &Array,
        gradient: Array,
        _: [bool; 1],
    ) -> [Option<Array>; 1] {
        let ([groups, count, kept], _) = self.split(map.dims());
        let (values, output, gradient, len) = (&**map, &**output, &*gradient, count * kept);
        let of_map = parallel::build(
            groups,
            len,
            parallel::rows_per_piece(len),
            |groups, out, _| {
                for (group, out) in groups.zip(out.chunks_mut(len)) {
                    let values = &values[group * len..][..len];
                    for lane in 0..kept {
                        let (mean, most) = (2 * group * kept + lane, (2 * group + 1) * kept + lane);
                        let share = gradient[mean] / count as f32;
                        out[lane..]
                            .iter_mut()
                            .step_by(kept)
                            .for_each(|out| *out = share);
                        if let Some(first) = (lane..len)
                            .step_by(kept)
                            .find(|&at| values[at] == output[most])
                        {
                            out[first] += gradient[most];
                        }
                    }
                }
            },
        );
        [Some(map.like(of_map))]
    }
}
