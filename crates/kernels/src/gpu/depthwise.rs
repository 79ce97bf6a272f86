//! Depthwise convolution and its gradients.

use cubecl::{prelude::*, std::FastDivmod};

#[cfg(feature = "autodiff")]
use super::{
    buffer::THREADS,
    columns::{Strips, hand_in, place},
};
use super::{
    buffer::{Buffer, rectified, thread, threads, vector_size},
    footprint::{Footprint, footprint},
    product::Extras,
};
use crate::Window;

#[cube(launch)]
fn convolve<N: Size>(
    map: &[Vector<f32, N>],
    weights: &[Vector<f32, N>],
    bias: &[Vector<f32, N>],
    result: &mut [Vector<f32, N>],
    footprint: &Footprint,
    by_width: FastDivmod<usize>,
    width: usize,
    biased: u32,
    relu: u32,
    #[comptime] kernel: (usize, usize),
    #[comptime] back: bool,
) {
    let (pixel, column) = by_width.div_mod(thread());
    if pixel < footprint.pixels {
        let mut total = Vector::zeroed();
        #[unroll]
        for tap in 0..comptime!(kernel.0 * kernel.1) {
            let (y, x) = (comptime!(tap / kernel.1), comptime!(tap % kernel.1));
            let (inside, source) = footprint.locate(pixel, y, x, back);
            if inside {
                total += map[source * width + column] * weights[tap * width + column];
            }
        }
        if biased != 0 {
            total += bias[column];
        }
        if relu != 0 {
            total = rectified(total);
        }
        result[thread()] = total;
    }
}

/// The output, or on the way `back` the input's gradient from the output's.
pub(super) fn depthwise(
    back: bool,
    window: Window,
    [map, weights]: [&Buffer; 2],
    target: [usize; 4],
    extras: Extras,
) -> Buffer {
    let (result, size) = (map.empty(target), vector_size(target[3]));
    let (count, dim) = threads(result.len() / size);
    convolve::launch(
        map.client(),
        count,
        dim,
        size,
        map.arg(),
        weights.arg(),
        extras.bias.unwrap_or(weights).arg(),
        result.arg(),
        footprint(window, map.dims(), target),
        target[3] / size,
        target[3] / size,
        extras.bias.is_some().into(),
        extras.relu.into(),
        window.kernel.into(),
        back,
    );
    result
}

#[cfg(feature = "autodiff")]
#[cube(launch)]
fn correlate<N: Size>(
    map: &[Vector<f32, N>],
    gradient: &[Vector<f32, N>],
    sums: &mut [Vector<f32, N>],
    footprint: &Footprint,
    width: usize,
    #[comptime] kernel: (usize, usize),
) {
    let taps = comptime!(kernel.0 * kernel.1);
    let mut totals = Array::<Vector<f32, N>>::new(taps);
    #[unroll]
    for tap in 0..taps {
        totals[tap] = Vector::zeroed();
    }
    let (column, first, step) = place(footprint.pixels, width);
    for pixel in range_stepped(first, footprint.pixels, step) {
        let factor = gradient[pixel * width + column];
        #[unroll]
        for tap in 0..taps {
            let (y, x) = (comptime!(tap / kernel.1), comptime!(tap % kernel.1));
            let (inside, source) = footprint.locate(pixel, y, x, false);
            if inside {
                totals[tap] += map[source * width + column] * factor;
            }
        }
    }
    let mut scratch = Shared::new_slice(THREADS);
    #[unroll]
    for tap in 0..taps {
        hand_in(totals[tap], &mut scratch, sums, tap, taps, width);
    }
}

/// The weights' gradient as `[parts, weights]`, whose rows remain to be added.
#[cfg(feature = "autodiff")]
pub(super) fn weight_gradient(window: Window, map: &Buffer, gradient: &Buffer) -> Buffer {
    let target @ [.., channels] = gradient.dims::<4>();
    let strips = Strips::new(gradient.len(), channels);
    let sums = map.empty([strips.parts, window.taps() * channels]);
    correlate::launch(
        map.client(),
        strips.count(),
        strips.dim(),
        strips.size,
        map.arg(),
        gradient.arg(),
        sums.arg(),
        footprint(window, map.dims(), target),
        strips.width,
        window.kernel.into(),
    );
    sums
}
