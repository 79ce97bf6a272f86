//! Joins maps of neighbouring strides along their channels.

use burn::tensor::Tensor;
#[cfg(feature = "autodiff")]
use pulp::Simd;

use crate::{
    array::Array,
    bridge::{self, Kernel, is_cpu},
    parallel,
    simd::{Lanes, at_least, with_simd},
};

/// How a map is brought to the size of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    /// 2×2 max pooling; an odd last row or column is left out.
    Half,
    /// As it is.
    Same,
    /// Nearest neighbour.
    Double,
}

impl Scale {
    fn apply(self, side: usize) -> usize {
        match self {
            Self::Half => side / 2,
            Self::Same => side,
            Self::Double => side * 2,
        }
    }

    /// The first coordinate that `position` of the result reads.
    #[inline(always)]
    fn source(self, position: usize) -> usize {
        match self {
            Self::Half => position * 2,
            Self::Same => position,
            Self::Double => position / 2,
        }
    }
}

/// Scales each map and concatenates their channels.
pub fn join<const N: usize>(parts: [(Tensor<4>, Scale); N]) -> Tensor<4> {
    let device = parts[0].0.device();
    let mut kernel = Join(parts.each_ref().map(|(_, scale)| *scale));
    #[cfg(feature = "gpu")]
    if crate::gpu::runs_on(&device) {
        let maps = parts.map(|(map, _)| map.into());
        return bridge::run::<crate::gpu::Buffer, _, _>(&mut kernel, maps);
    }
    match is_cpu(&device) {
        true => bridge::run::<Array, _, _>(&mut kernel, parts.map(|(map, _)| map.into())),
        false => stock(parts),
    }
}

pub(crate) fn stock<const N: usize>(parts: [(Tensor<4>, Scale); N]) -> Tensor<4> {
    use burn::tensor::{module, ops};

    let scaled = parts.map(|(map, scale)| match scale {
        Scale::Half => {
            module::max_pool2d(map.permute([0, 3, 1, 2]), ops::MaxPoolOptions::new([2, 2]))
                .permute([0, 2, 3, 1])
        }
        Scale::Same => map,
        // A broadcast, because burn compiles its resizing kernel anew for each size.
        Scale::Double => {
            let [pictures, height, width, channels] = map.dims();
            let blocks = map
                .reshape([pictures * height, 1, width, 1, channels])
                .expand([pictures * height, 2, width, 2, channels]);
            blocks.reshape([pictures, 2 * height, 2 * width, channels])
        }
    });
    Tensor::cat(scaled.into(), 3)
}

#[derive(Clone, Debug)]
pub(crate) struct Join<const N: usize>(pub [Scale; N]);

/// One map, and where its channels go.
struct Part<'a> {
    values: &'a [f32],
    dims: [usize; 4],
    scale: Scale,
    offset: usize,
}

impl Part<'_> {
    /// Where the pixel at `y`, `x` of the result begins to read, within its picture.
    #[inline(always)]
    fn source(&self, y: usize, x: usize) -> usize {
        (self.scale.source(y) * self.dims[2] + self.scale.source(x)) * self.dims[3]
    }

    /// The four pixels that are pooled with `first`.
    #[inline(always)]
    fn pooled(&self, first: usize) -> [usize; 4] {
        let (right, below) = (self.dims[3], self.dims[2] * self.dims[3]);
        [first, first + right, first + below, first + below + right]
    }

    fn picture(&self, index: usize) -> &[f32] {
        let len: usize = self.dims[1..].iter().product();
        &self.values[index * len..][..len]
    }
}

impl<const N: usize> Join<N> {
    fn parts<'a>(&self, maps: &'a [Array; N]) -> ([Part<'a>; N], [usize; 4]) {
        let mut channels = 0;
        let parts: [Part; N] = std::array::from_fn(|index| {
            let (dims, offset) = (maps[index].dims(), channels);
            channels += dims[3];
            Part {
                values: &maps[index],
                dims,
                scale: self.0[index],
                offset,
            }
        });
        (parts, self.output(maps.each_ref().map(Array::dims)))
    }

    /// The result's sizes.
    pub fn output(&self, maps: [[usize; 4]; N]) -> [usize; 4] {
        let channels = maps.iter().map(|dims| dims[3]).sum();
        let sizes: [_; N] = std::array::from_fn(|index| {
            let ([pictures, height, width, _], scale) = (maps[index], self.0[index]);
            [pictures, scale.apply(height), scale.apply(width), channels]
        });
        assert!(
            sizes.iter().all(|size| *size == sizes[0]),
            "the maps differ in size: {sizes:?}"
        );
        sizes[0]
    }
}

impl<const N: usize> Kernel<N> for Join<N> {
    fn forward(&mut self, maps: &[Array; N]) -> Array {
        let (parts, dims @ [pictures, height, width, channels]) = self.parts(maps);
        let values = parallel::build(pictures * height, width * channels, 1, |row, out, _| {
            let (picture, y) = (row.start / height, row.start % height);
            with_simd!(|simd| for part in &parts {
                let map = part.picture(picture);
                for x in 0..width {
                    let source = part.source(y, x);
                    for lanes in Lanes::over(simd, part.dims[3]) {
                        let mut value = lanes.load(map, source);
                        if part.scale == Scale::Half {
                            for &other in &part.pooled(source)[1..] {
                                value = at_least(simd, value, lanes.load(map, other));
                            }
                        }
                        lanes.store(out, x * channels + part.offset, value);
                    }
                }
            });
        });
        Array::new(values, dims)
    }

    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        maps: &[Array; N],
        output: &Array,
        gradient: Array,
        wanted: [bool; N],
    ) -> [Option<Array>; N] {
        let (parts, [pictures, height, width, channels]) = self.parts(maps);
        let (output, gradient) = (&**output, &*gradient);
        let of_part = |part: &Part| {
            let len = part.dims[1..].iter().product();
            parallel::build(pictures, len, 1, |picture, out, _| {
                let map = part.picture(picture.start);
                with_simd!(|simd| for (y, x) in
                    (0..height).flat_map(|y| (0..width).map(move |x| (y, x)))
                {
                    let pixel = ((picture.start * height + y) * width + x) * channels + part.offset;
                    let source = part.source(y, x);
                    for lanes in Lanes::over(simd, part.dims[3]) {
                        let mut rest = lanes.load(gradient, pixel);
                        if part.scale != Scale::Half {
                            lanes.add(out, source, rest);
                            continue;
                        }
                        // The first pixel that equals the maximum takes it all.
                        let (best, zero) = (lanes.load(output, pixel), simd.splat_f32s(0.0));
                        for source in part.pooled(source) {
                            let lost = simd.less_than_f32s(lanes.load(map, source), best);
                            lanes.store(out, source, simd.select_f32s(lost, zero, rest));
                            rest = simd.select_f32s(lost, rest, zero);
                        }
                    }
                });
            })
        };
        std::array::from_fn(|index| wanted[index].then(|| maps[index].like(of_part(&parts[index]))))
    }
}
