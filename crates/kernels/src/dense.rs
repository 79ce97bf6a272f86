//! Dense convolution: patches of a few dozen pixels at a time, multiplied while in cache.

use std::ops::Range;

use pulp::Simd;

use crate::{
    matmul::{Matrix, Packed, TILE_ROWS, multiply_add},
    parallel,
    simd::{Lanes, with_simd},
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
        parallel::build(self.pixels(), channels, BLOCK, |block, out, scratch| {
            if !residual.is_empty() {
                out.copy_from_slice(&residual[block.start * channels..block.end * channels]);
            }
            multiply_add(self.patches(input, block, scratch), weights, out, relu);
        })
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
                        let values = input[source + channel..].iter().step_by(step);
                        row.iter_mut()
                            .zip(values)
                            .for_each(|(to, from)| *to = *from);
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

#[cfg(feature = "autodiff")]
impl Dense {
    pub fn weight_gradient(self, input: &[f32], gradient: &[f32]) -> Vec<f32> {
        let channels = self.output[3];
        let len = self.depth() * channels;
        parallel::sum(self.pixels(), 80, len, |block, total, scratch| {
            let gradient = &gradient[block.start * channels..block.end * channels];
            let gradient = Packed::new(Matrix::new(gradient, channels), &[]);
            multiply_add(
                self.patches(input, block, scratch).transposed(),
                &gradient,
                total,
                false,
            );
        })
    }

    pub fn input_gradient(self, weights: &[f32], gradient: &[f32]) -> Vec<f32> {
        let channels = self.output[3];
        let weights = Packed::new(Matrix::new(weights, channels).transposed(), &[]);
        if self.window.is_pointwise() {
            let reversed = Self {
                input: self.output,
                output: self.input,
                ..self
            };
            return reversed.forward(gradient, &weights, &[], false);
        }
        // Windows overlap, so each picture is summed by one thread.
        let pixels = self.output[1] * self.output[2];
        let picture_len = self.input[1..].iter().product();
        parallel::build(self.input[0], picture_len, 1, |picture, out, patches| {
            let gradient = &gradient[picture.start * pixels * channels..][..pixels * channels];
            for (index, gradient) in gradient.chunks(BLOCK * channels).enumerate() {
                let block = index * BLOCK..index * BLOCK + gradient.len() / channels;
                patches.clear();
                patches.resize(block.len() * self.depth(), 0.0);
                multiply_add(Matrix::new(gradient, channels), &weights, patches, false);
                with_simd!(|simd| self.scatter(simd, patches, block.clone(), out));
            }
        })
    }

    #[inline(always)]
    fn scatter<S: Simd>(self, simd: S, patches: &[f32], block: Range<usize>, picture: &mut [f32]) {
        let (channels, depth) = (self.input[3], self.depth());
        let step = self.window.stride * channels;
        self.for_each_run(
            block,
            #[inline(always)]
            |Run {
                 tap,
                 pixels,
                 source,
             }| {
                for lanes in Lanes::over(simd, channels) {
                    for (index, pixel) in pixels.clone().enumerate() {
                        let values = lanes.load(patches, pixel * depth + tap * channels);
                        lanes.add(picture, source + index * step, values);
                    }
                }
            },
        );
    }
}
