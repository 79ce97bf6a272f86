//! Joins maps of neighbouring strides along their channels, with a launch for each map.

use cubecl::{prelude::*, std::FastDivmod};

use super::buffer::{Buffer, thread, threads, vector_size};
use crate::{Scale, bridge::Kernel, join::Join};

/// One map, and where its channels go. Channels are counted in vectors.
#[derive(CubeLaunch, CubeType)]
struct Part {
    /// Of the map that has a thread for each vector.
    len: usize,
    by_channels: FastDivmod<usize>,
    by_width: FastDivmod<usize>,
    by_height: FastDivmod<usize>,
    height: usize,
    width: usize,
    channels: usize,
    joined_height: usize,
    joined_width: usize,
    joined_channels: usize,
    offset: usize,
}

#[cube]
impl Part {
    /// This thread's picture, row, column and channel.
    fn place(&self) -> (usize, usize, usize, usize) {
        let (pixel, channel) = self.by_channels.div_mod(thread());
        let (line, x) = self.by_width.div_mod(pixel);
        let (picture, y) = self.by_height.div_mod(line);
        (picture, y, x, channel)
    }

    fn own(&self, picture: usize, y: usize, x: usize, channel: usize) -> usize {
        ((picture * self.height + y) * self.width + x) * self.channels + channel
    }

    fn joined(&self, picture: usize, y: usize, x: usize, channel: usize) -> usize {
        ((picture * self.joined_height + y) * self.joined_width + x) * self.joined_channels
            + self.offset
            + channel
    }
}

#[cube(launch)]
fn copy<N: Size>(
    map: &[Vector<f32, N>],
    joined: &mut [Vector<f32, N>],
    part: &Part,
    #[comptime] scale: Scale,
) {
    if thread() < part.len {
        let (picture, y, x, channel) = part.place();
        let value = if comptime!(scale == Scale::Half) {
            let mut best = map[part.own(picture, 2 * y, 2 * x, channel)];
            #[unroll]
            for corner in 1..4usize {
                let other = map[part.own(picture, 2 * y + corner / 2, 2 * x + corner % 2, channel)];
                best = select_many(best.less_than(&other), other, best);
            }
            best
        } else {
            let factor = comptime!(1 + usize::from(scale == Scale::Double));
            map[part.own(picture, y / factor, x / factor, channel)]
        };
        joined[part.joined(picture, y, x, channel)] = value;
    }
}

#[cfg(feature = "autodiff")]
#[cube(launch)]
fn collect<N: Size>(
    map: &[Vector<f32, N>],
    joined: &[Vector<f32, N>],
    gradient: &[Vector<f32, N>],
    of_map: &mut [Vector<f32, N>],
    part: &Part,
    #[comptime] scale: Scale,
) {
    if thread() < part.len {
        let (picture, y, x, channel) = part.place();
        let zero = Vector::zeroed();
        let mut total = zero;
        if comptime!(scale == Scale::Half) {
            if y / 2 < part.joined_height && x / 2 < part.joined_width {
                // The first pixel that equals the maximum takes it all.
                let at = part.joined(picture, y / 2, x / 2, channel);
                let best = joined[at];
                total = select_many(map[thread()].less_than(&best), zero, gradient[at]);
                for corner in 0..y % 2 * 2 + x % 2 {
                    let (y, x) = (y / 2 * 2 + corner / 2, x / 2 * 2 + corner % 2);
                    let earlier = map[part.own(picture, y, x, channel)];
                    total = select_many(earlier.less_than(&best), total, zero);
                }
            }
        } else {
            let factor = comptime!(1 + usize::from(scale == Scale::Double));
            #[unroll]
            for corner in 0..comptime!(factor * factor) {
                let (y, x) = (y * factor + corner / 2, x * factor + corner % 2);
                total += gradient[part.joined(picture, y, x, channel)];
            }
        }
        of_map[thread()] = total;
    }
}

/// The vector size, the number of threads and the layout for the `index`-th of `maps`, with a
/// thread for each vector of it in a map of the height and width of `walked`.
fn part(
    maps: &[Buffer],
    index: usize,
    joined: [usize; 4],
    walked: [usize; 4],
) -> (usize, usize, PartLaunch) {
    let widths: Vec<_> = maps.iter().map(|map| map.dims::<4>()[3]).collect();
    let size = widths.iter().copied().map(vector_size).fold(4, usize::min);
    let [pictures, height, width, channels] = maps[index].dims();
    let len = pictures * walked[1] * walked[2] * channels / size;
    let part = PartLaunch::new(
        len,
        channels / size,
        walked[2],
        walked[1],
        height,
        width,
        channels / size,
        joined[1],
        joined[2],
        joined[3] / size,
        widths[..index].iter().sum::<usize>() / size,
    );
    (size, len, part)
}

impl<const N: usize> Kernel<N, Buffer> for Join<N> {
    fn forward(&mut self, maps: &[Buffer; N]) -> Buffer {
        let dims = self.output(maps.each_ref().map(Buffer::dims));
        let joined = maps[0].empty(dims);
        for (index, (map, scale)) in maps.iter().zip(self.0).enumerate() {
            let (size, len, part) = part(maps, index, dims, dims);
            let (count, dim) = threads(len);
            let (from, to) = (map.arg(), joined.arg());
            copy::launch(map.client(), count, dim, size, from, to, part, scale);
        }
        joined
    }

    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        maps: &[Buffer; N],
        joined: &Buffer,
        gradient: Buffer,
        wanted: [bool; N],
    ) -> [Option<Buffer>; N] {
        let of_map = |index: usize| {
            let map = &maps[index];
            let (size, len, part) = part(maps, index, joined.dims(), map.dims());
            let ((count, dim), of_map) = (threads(len), map.empty(map.dims::<4>()));
            collect::launch(
                map.client(),
                count,
                dim,
                size,
                map.arg(),
                joined.arg(),
                gradient.arg(),
                of_map.arg(),
                part,
                self.0[index],
            );
            of_map
        };
        std::array::from_fn(|index| wanted[index].then(|| of_map(index)))
    }
}
