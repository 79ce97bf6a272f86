//! The gradients of a dense convolution.

use std::ops::Range;

use pulp::Simd;

use super::{BLOCK, Dense, Run};
use crate::{
    matmul::{Packed, multiply},
    parallel,
    rows::Matrix,
    simd::{Lanes, with_simd},
};

/// From this many weights on, threads share out the weights and not the pixels.
const MANY_WEIGHTS: usize = 128 * 1024;

/// Input channels, and pixels, that a thread then takes at a time.
const SLAB: [usize; 2] = [64, 192];

impl Dense {
    pub fn weight_gradient(self, input: &[f32], gradient: &[f32]) -> Vec<f32> {
        let channels = self.output[3];
        let len = self.depth() * channels;
        if len >= MANY_WEIGHTS && self.input[3].is_multiple_of(SLAB[0]) {
            return self.large_weight_gradient(input, gradient);
        }
        parallel::sum(self.pixels(), 80, len, |block, total, scratch| {
            let gradient = &gradient[block.start * channels..block.end * channels];
            let gradient = Packed::new(Matrix::new(gradient, channels), &[]);
            multiply(
                self.patches(input, block, scratch).transposed(),
                &gradient,
                total,
            );
        })
    }

    fn large_weight_gradient(self, input: &[f32], gradient: &[f32]) -> Vec<f32> {
        let ([width, pixels], inputs, channels) = (SLAB, self.input[3], self.output[3]);
        let pack = |gradient| Packed::new(Matrix::new(gradient, channels), &[]);
        let blocks: Vec<Packed> = gradient.chunks(pixels * channels).map(pack).collect();
        parallel::build(self.depth(), channels, width, |rows, total, slab| {
            let (tap, channel) = (rows.start / inputs, rows.start % inputs);
            for (index, gradient) in blocks.iter().enumerate() {
                let block = index * pixels..self.pixels().min((index + 1) * pixels);
                slab.clear();
                slab.resize(block.len() * width, 0.0);
                self.for_each_run(block, |run| {
                    for (index, pixel) in run.pixels.enumerate().take_while(|_| run.tap == tap) {
                        let source = run.source + index * self.window.stride * inputs + channel;
                        slab[pixel * width..][..SLAB[0]]
                            .copy_from_slice(&input[source..][..SLAB[0]]);
                    }
                });
                multiply(
                    Matrix::new(slab, width).transposed(),
                    gradient,
                    &mut total[..],
                );
            }
        })
    }

    pub fn input_gradient(self, weights: &[f32], gradient: &[f32]) -> Vec<f32> {
        let channels = self.output[3];
        if self.window.stride == 1 {
            // The same convolution, from outputs to inputs and turned half round.
            let taps = weights.rchunks(self.input[3] * channels);
            let taps: Vec<_> = taps
                .map(|tap| Matrix::new(tap, channels).transposed())
                .collect();
            let reversed = Self {
                input: self.output,
                output: self.input,
                ..self
            };
            return reversed.forward(gradient, &Packed::stacked(&taps, &[]), &[], false);
        }
        let weights = Packed::new(Matrix::new(weights, channels).transposed(), &[]);
        // Windows overlap, so each picture is summed by one thread.
        let pixels = self.output[1] * self.output[2];
        let picture_len = self.input[1..].iter().product();
        parallel::build(self.input[0], picture_len, 1, |picture, out, patches| {
            let gradient = &gradient[picture.start * pixels * channels..][..pixels * channels];
            for (index, gradient) in gradient.chunks(BLOCK * channels).enumerate() {
                let block = index * BLOCK..index * BLOCK + gradient.len() / channels;
                patches.clear();
                patches.resize(block.len() * self.depth(), 0.0);
                multiply(Matrix::new(gradient, channels), &weights, &mut patches[..]);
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
