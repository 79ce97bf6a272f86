//! Depthwise convolution. One vector of channels at a time, a band of rows is copied into a padded
//! plane, so that the arithmetic has fixed offsets and no borders.

use std::ops::Range;

use pulp::Simd;

use crate::{
    parallel::{self, Unwritten},
    simd::{Lanes, at_least, floor, width, with_simd},
    window::{Window, by_group},
};

/// Output rows that share a plane.
const BAND: usize = 8;

/// Neighbouring outputs held in registers.
const TILE: usize = if cfg!(target_family = "wasm") { 5 } else { 10 };

/// The sizes of one convolution.
#[derive(Clone, Copy)]
pub(crate) struct Depthwise {
    window: Window,
    input: [usize; 4],
    output: [usize; 4],
    /// The input is read as if its pixels stood this far apart, with zeros between.
    spread: usize,
}

/// Calls a method that takes the window's side, stride and dilation as constants.
macro_rules! specialised {
    ($self:ident.$method:ident($($argument:expr),*)) => {
        with_simd!(|simd| match ($self.window.kernel[0], $self.window.stride, $self.window.dilation) {
            (3, 1, 1) => $self.$method::<_, 3, 1, 1>(simd, $($argument),*),
            (3, 2, 1) => $self.$method::<_, 3, 2, 1>(simd, $($argument),*),
            (3, 1, 2) => $self.$method::<_, 3, 1, 2>(simd, $($argument),*),
            (5, 1, 1) => $self.$method::<_, 5, 1, 1>(simd, $($argument),*),
            (5, 2, 1) => $self.$method::<_, 5, 2, 1>(simd, $($argument),*),
            _ => unreachable!("`supports` admits no other window"),
        })
    };
}

impl Depthwise {
    pub fn supports(window: Window) -> bool {
        matches!(
            (window.kernel, window.stride, window.dilation),
            ([3, 3] | [5, 5], 1 | 2, 1) | ([3, 3], 1, 2)
        )
    }

    pub fn new(window: Window, input: [usize; 4]) -> Self {
        let output = window.output(input, input[3]);
        Self {
            window,
            input,
            output,
            spread: 1,
        }
    }

    /// `bias` has a value for each channel, or none.
    pub fn forward(self, input: &[f32], weights: &[f32], bias: &[f32], relu: bool) -> Vec<f32> {
        let [pictures, height, width, channels] = self.output;
        let row_len = width * channels;
        let fill = |band, out: &mut Unwritten, scratch: &mut Vec<f32>| {
            for (picture, rows, before) in by_group(band, height) {
                let band = Band {
                    input,
                    picture,
                    rows,
                };
                let out = &mut out[before * row_len..];
                specialised!(self.convolve(&band, [weights, bias], floor(relu), out, scratch));
            }
        };
        // SAFETY: the groups cover the band, and `convolve` writes every channel of their pixels.
        unsafe { parallel::write(pictures * height, row_len, BAND, fill) }
    }

    #[inline(always)]
    fn convolve<S: Simd, const SIDE: usize, const STRIDE: usize, const DILATION: usize>(
        self,
        simd: S,
        band: &Band,
        [weights, bias]: [&[f32]; 2],
        floor: f32,
        out: &mut Unwritten,
        scratch: &mut Vec<f32>,
    ) {
        let [_, _, columns, channels] = self.output;
        let (zero, floor) = (simd.splat_f32s(0.0), simd.splat_f32s(floor));
        let (plane, pitch) = self.plane(simd, band, scratch);
        for lanes in Lanes::over(simd, channels) {
            self.fill(lanes, band, plane, pitch);
            let mut taps = [[zero; SIDE]; SIDE];
            for (index, tap) in taps.as_flattened_mut().iter_mut().enumerate() {
                *tap = lanes.load(weights, index * channels);
            }
            let bias = if bias.is_empty() {
                zero
            } else {
                lanes.load(bias, 0)
            };
            for row in 0..band.rows.len() {
                for first in (0..columns).step_by(TILE) {
                    let mut sums = [bias; TILE];
                    // Opaque, so that the taps are loaded as needed and not spilled from registers.
                    for (tap_y, taps) in std::hint::black_box(&taps[..]).iter().enumerate() {
                        let start = (row * STRIDE + tap_y * DILATION) * pitch + first * STRIDE;
                        let line = &plane[start..][..=(TILE - 1) * STRIDE + (SIDE - 1) * DILATION];
                        for (tap_x, &tap) in taps.iter().enumerate() {
                            for (index, sum) in sums.iter_mut().enumerate() {
                                let value = line[index * STRIDE + tap_x * DILATION];
                                *sum = simd.mul_add_e_f32s(value, tap, *sum);
                            }
                        }
                    }
                    for (index, sum) in sums.into_iter().enumerate() {
                        if first + index < columns {
                            let pixel = (row * columns + first + index) * channels;
                            lanes.write(out, pixel, at_least(simd, sum, floor));
                        }
                    }
                }
            }
        }
    }

    /// A zeroed plane that holds all that `band` reads, and its vectors per row.
    #[inline(always)]
    fn plane<'a, S: Simd>(
        self,
        simd: S,
        band: &Band,
        scratch: &'a mut Vec<f32>,
    ) -> (&'a mut [S::f32s], usize) {
        let (stride, reach) = (self.window.stride, 2 * self.window.padding()[0]);
        let pitch = self.output[2].next_multiple_of(TILE) * stride + reach;
        let rows = (band.rows.len() - 1) * stride + reach + 1;
        scratch.clear();
        scratch.resize(rows * pitch * width(simd), 0.0);
        (bytemuck::cast_slice_mut(scratch), pitch)
    }

    /// Copies `lanes` of the input into the plane, leaving the padding as it is.
    #[inline(always)]
    fn fill<S: Simd>(self, lanes: Lanes<S>, band: &Band, plane: &mut [S::f32s], pitch: usize) {
        let [_, height, columns, channels] = self.input;
        let padding = self.window.padding()[0];
        let top = band.rows.start * self.window.stride;
        let end = (top + plane.len() / pitch - padding)
            .div_ceil(self.spread)
            .min(height);
        for y in top.saturating_sub(padding).div_ceil(self.spread)..end {
            let line = &mut plane[(y * self.spread + padding - top) * pitch + padding..];
            let source = &band.input[(band.picture * height + y) * columns * channels..];
            for x in 0..columns {
                line[x * self.spread] = lanes.load(source, x * channels);
            }
        }
    }
}

/// Some output rows of one picture.
struct Band<'a> {
    input: &'a [f32],
    picture: usize,
    rows: Range<usize>,
}

#[cfg(feature = "autodiff")]
impl Depthwise {
    /// The same convolution, of the spread-out gradient with the weights turned half round.
    pub fn input_gradient(self, weights: &[f32], gradient: &[f32]) -> Vec<f32> {
        let turned: Vec<f32> = weights.rchunks(self.input[3]).flatten().copied().collect();
        let reversed = Self {
            window: Window {
                stride: 1,
                ..self.window
            },
            input: self.output,
            output: self.input,
            spread: self.window.stride,
        };
        reversed.forward(gradient, &turned, &[], false)
    }

    pub fn weight_gradient(self, input: &[f32], gradient: &[f32]) -> Vec<f32> {
        let [pictures, height, width, channels] = self.output;
        let len = self.window.taps() * channels;
        parallel::sum(pictures * height, BAND, len, |band, total, scratch| {
            for (picture, rows, _) in by_group(band, height) {
                let gradient = &gradient[(picture * height + rows.start) * width * channels..];
                let band = Band {
                    input,
                    picture,
                    rows,
                };
                specialised!(self.correlate(&band, gradient, total, scratch));
            }
        })
    }

    #[inline(always)]
    fn correlate<S: Simd, const SIDE: usize, const STRIDE: usize, const DILATION: usize>(
        self,
        simd: S,
        band: &Band,
        gradient: &[f32],
        total: &mut [f32],
        scratch: &mut Vec<f32>,
    ) {
        let [_, _, columns, channels] = self.output;
        let (plane, pitch) = self.plane(simd, band, scratch);
        for lanes in Lanes::over(simd, channels) {
            self.fill(lanes, band, plane, pitch);
            let mut sums = [[simd.splat_f32s(0.0); SIDE]; SIDE];
            for row in 0..band.rows.len() {
                for column in 0..columns {
                    let gradient = lanes.load(gradient, (row * columns + column) * channels);
                    for (tap_y, sums) in sums.iter_mut().enumerate() {
                        let start = (row * STRIDE + tap_y * DILATION) * pitch + column * STRIDE;
                        let line = &plane[start..][..=(SIDE - 1) * DILATION];
                        for (tap_x, sum) in sums.iter_mut().enumerate() {
                            *sum = simd.mul_add_e_f32s(line[tap_x * DILATION], gradient, *sum);
                        }
                    }
                }
            }
            for (index, &sum) in sums.as_flattened().iter().enumerate() {
                lanes.add(total, index * channels, sum);
            }
        }
    }
}
