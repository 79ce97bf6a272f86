//! Dense convolution: patches of a few dozen pixels at a time, multiplied while in cache.

#[cfg(feature = "autodiff")]
mod backward;

use std::ops::Range;

use pulp::Simd;

use crate::{
    matmul::{Output, Packed, TILE_ROWS, multiply},
    parallel::{self, Unwritten},
    rows::{Matrix, Scattered},
    simd::{Lanes, floor, with_simd},
    window::{Window, by_group},
};

/// Output pixels multiplied together.
const BLOCK: usize = 2 * TILE_ROWS;

/// Inputs with fewer channels are gathered a channel at a time, not a pixel at a time.
const FEW_CHANNELS: usize = 4;

/// The sizes of one convolution.
#[derive(Clone, Copy)]
pub(crate) struct Dense {
    pub window: Window,
    pub input: [usize; 4],
    pub output: [usize; 4],
}

/// Neighbouring pixels of a block for which one tap of the window falls inside the picture.
struct Run {
    tap: usize,
    pixels: Range<usize>,
    /// Where the first of them reads the input.
    source: usize,
}

/// Fills `to`, which is not empty, with every `step`-th value of `from`.
#[inline(always)]
fn copy_every(step: usize, from: &[f32], to: &mut [f32]) {
    let last = to.len() - 1;
    to[last] = from[last * step];
    for (to, from) in to[..last].iter_mut().zip(from.chunks_exact(step)) {
        *to = from[0];
    }
}

impl Dense {
    fn pixels(self) -> usize {
        self.output[..3].iter().product()
    }

    /// Values that each output pixel reads.
    fn depth(self) -> usize {
        self.window.taps() * self.input[3]
    }

    pub fn forward(
        self,
        input: &[f32],
        weights: &Packed,
        residual: &[f32],
        relu: bool,
    ) -> Vec<f32> {
        let channels = self.output[3];
        // Larger blocks spread the cost of setting one up where a pixel is little work, and of
        // fetching the weights where they outgrow the cache.
        let step = if (32..8192).contains(&self.depth()) {
            BLOCK
        } else {
            3 * BLOCK
        };
        let fill = |block: Range<usize>, values: &mut Unwritten, scratch: &mut Vec<f32>| {
            let residual = residual.get(block.start * channels..).unwrap_or_default();
            let out = Output {
                values,
                residual,
                floor: floor(relu),
            };
            if self.window.is_pointwise() || self.input[3] < FEW_CHANNELS {
                return multiply(self.patches(input, block, scratch), weights, out);
            }
            // Nothing writes to the scratch space on this path, so it stays zero.
            scratch.resize(self.input[3], 0.0);
            let mut patches = Scattered::new(block.len(), self.window.taps(), scratch);
            let step = self.window.stride * self.input[3];
            self.for_each_run(
                block,
                |Run {
                     tap,
                     pixels,
                     source,
                 }| {
                    for (index, pixel) in pixels.enumerate() {
                        patches.set(tap, pixel, &input[source + index * step..]);
                    }
                },
            );
            multiply(&patches, weights, out);
        };
        // SAFETY: either path ends in `multiply`, which writes every element.
        unsafe { parallel::write(self.pixels(), channels, step, fill) }
    }

    /// A row for each pixel of `block`, holding what its window reads.
    fn patches<'a>(
        self,
        input: &'a [f32],
        block: Range<usize>,
        scratch: &'a mut Vec<f32>,
    ) -> Matrix<'a> {
        let (depth, len) = (self.depth(), block.len());
        if self.window.is_pointwise() {
            return Matrix::new(&input[block.start * depth..block.end * depth], depth);
        }
        scratch.clear();
        scratch.resize(len * depth, 0.0);
        with_simd!(|simd| self.gather(simd, input, block.clone(), scratch));
        if self.input[3] < FEW_CHANNELS {
            Matrix::new(scratch, len).transposed()
        } else {
            Matrix::new(scratch, depth)
        }
    }

    #[inline(always)]
    fn gather<S: Simd>(self, simd: S, input: &[f32], block: Range<usize>, patches: &mut [f32]) {
        let (channels, depth, len) = (self.input[3], self.depth(), block.len());
        let step = self.window.stride * channels;
        self.for_each_run(
            block,
            #[inline(always)]
            |Run {
                 tap,
                 pixels,
                 source,
             }| {
                if channels < FEW_CHANNELS {
                    for channel in 0..channels {
                        let row = &mut patches[(tap * channels + channel) * len..][pixels.clone()];
                        match step {
                            // A constant step lets the stem's copy vectorise.
                            2 => copy_every(2, &input[source + channel..], row),
                            _ => copy_every(step, &input[source + channel..], row),
                        }
                    }
                    return;
                }
                for lanes in Lanes::over(simd, channels) {
                    for (index, pixel) in pixels.clone().enumerate() {
                        let values = lanes.load(input, source + index * step);
                        lanes.store(patches, pixel * depth + tap * channels, values);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn for_each_run(self, block: Range<usize>, mut visit: impl FnMut(Run)) {
        let [_, height, width, channels] = self.input;
        let Window {
            kernel,
            stride,
            dilation,
        } = self.window;
        let [top, left] = self.window.padding();
        for (row, columns, before) in by_group(block, self.output[2]) {
            let (picture, row) = (row / self.output[1], row % self.output[1]);
            for tap_x in 0..kernel[1] {
                let shift = tap_x * dilation;
                let start = left
                    .saturating_sub(shift)
                    .div_ceil(stride)
                    .max(columns.start);
                let end = (width + left)
                    .saturating_sub(shift)
                    .div_ceil(stride)
                    .min(columns.end);
                for tap_y in 0..kernel[0] {
                    let y = (row * stride + tap_y * dilation).wrapping_sub(top);
                    if y < height && start < end {
                        let x = start * stride + shift - left;
                        visit(Run {
                            tap: tap_y * kernel[1] + tap_x,
                            pixels: before + start - columns.start..before + end - columns.start,
                            source: ((picture * height + y) * width + x) * channels,
                        });
                    }
                }
            }
        }
    }
}
