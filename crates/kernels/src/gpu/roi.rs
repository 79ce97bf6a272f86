//! RoI Align and PSalign. The taps along each axis are worked out in main memory.

use burn::tensor::Tensor;
use cubecl::{prelude::*, std::FastDivmod};

use super::buffer::{Buffer, thread, threads, vector_size};
use crate::{
    Bins, Roi,
    bridge::{self, Kernel, Operand},
};

/// Numbers before a region's taps: its picture, and the first and last row and column it reads.
const HEADER: usize = 5;

pub(crate) fn align(map: Tensor<4>, rois: &[Roi], bins: Bins, sensitive: bool) -> Tensor<4> {
    let dims = map.dims();
    let map = Operand::<Buffer>::from(map);
    let mut table = Vec::new();
    for roi in rois {
        let axes = bins.axes(roi, dims);
        table.push(roi.picture as f32);
        for taps in &axes {
            let pixels = taps.iter().map(|tap| tap.pixel as f32);
            table.push(pixels.clone().fold(f32::MAX, f32::min));
            table.push(pixels.fold(0.0, f32::max));
        }
        let taps = axes.iter().flatten();
        table.extend(taps.flat_map(|tap| [tap.pixel as f32, tap.weight]));
    }
    let mut kernel = Align {
        table: map.values.upload(&table),
        pictures: rois.iter().map(|roi| roi.picture).collect(),
        form: Form {
            side: bins.side,
            taps: 2 * bins.samples,
            sensitive,
        },
    };
    bridge::run(&mut kernel, [map])
}

#[derive(Clone, Debug)]
struct Align {
    /// For each region its header, then a pixel and a weight for each tap of its rows and columns.
    table: Buffer,
    pictures: Vec<usize>,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Form {
    side: usize,
    /// Along each side of a bin.
    taps: usize,
    sensitive: bool,
}

/// Where the numbers of `roi` begin.
#[cube]
fn header(roi: usize, #[comptime] form: Form) -> usize {
    roi * comptime!(HEADER + 4 * form.side * form.taps)
}

/// The pixel and weight of a tap of the `bin`-th row of bins (`axis` 0) or column of them (1).
#[cube]
fn tap(
    table: &[f32],
    roi: usize,
    #[comptime] axis: usize,
    bin: usize,
    tap: usize,
    #[comptime] form: Form,
) -> (usize, f32) {
    let index = (comptime!(axis * form.side) + bin) * comptime!(form.taps) + tap;
    let at = header(roi, form) + HEADER + 2 * index;
    (table[at] as usize, table[at + 1])
}

#[cube(launch)]
fn pool<N: Size>(
    map: &[Vector<f32, N>],
    table: &[f32],
    result: &mut [Vector<f32, N>],
    len: usize,
    by_outputs: FastDivmod<usize>,
    height: usize,
    width: usize,
    channels: usize,
    #[comptime] form: Form,
) {
    if thread() < len {
        let (side, taps) = (comptime!(form.side), comptime!(form.taps));
        let (place, output) = by_outputs.div_mod(thread());
        let (roi, bin) = (place / (side * side), place % (side * side));
        let channel = if comptime!(form.sensitive) {
            output * side * side + bin
        } else {
            output
        };
        let picture = table[header(roi, form)] as usize;
        let mut total = Vector::zeroed();
        #[unroll]
        for index in 0..comptime!(taps * taps) {
            let (y, down) = tap(table, roi, 0usize, bin / side, index / taps, form);
            let (x, across) = tap(table, roi, 1usize, bin % side, index % taps, form);
            let value = map[((picture * height + y) * width + x) * channels + channel];
            total += value * Vector::new(down * across);
        }
        result[thread()] = total;
    }
}

/// The share of a row or column of bins that comes from the map's row or column `pixel`.
#[cfg(feature = "autodiff")]
#[cube]
fn share(
    table: &[f32],
    roi: usize,
    #[comptime] axis: usize,
    bin: usize,
    pixel: usize,
    #[comptime] form: Form,
) -> f32 {
    let mut total = 0.0f32;
    #[unroll]
    for index in 0..comptime!(form.taps) {
        let (at, weight) = tap(table, roi, axis, bin, index, form);
        total += select(at == pixel, weight, 0.0f32);
    }
    total
}

/// Each value of the map looks for the bins that read it. `order` holds where each picture's
/// regions begin in it, and then those regions.
#[cfg(feature = "autodiff")]
#[cube(launch)]
fn collect<N: Size>(
    gradient: &[Vector<f32, N>],
    table: &[f32],
    order: &[f32],
    of_map: &mut [Vector<f32, N>],
    len: usize,
    by_channels: FastDivmod<usize>,
    by_width: FastDivmod<usize>,
    by_height: FastDivmod<usize>,
    outputs: usize,
    #[comptime] form: Form,
) {
    if thread() < len {
        let side = comptime!(form.side);
        let (pixel, channel) = by_channels.div_mod(thread());
        let (line, x) = by_width.div_mod(pixel);
        let (picture, y) = by_height.div_mod(line);
        let mut total = Vector::zeroed();
        for index in order[picture] as usize..order[picture + 1] as usize {
            let roi = order[index] as usize;
            let at = header(roi, form);
            let rows = table[at + 1] <= y as f32 && y as f32 <= table[at + 2];
            if rows && table[at + 3] <= x as f32 && x as f32 <= table[at + 4] {
                if comptime!(form.sensitive) {
                    let (output, bin) = (channel / (side * side), channel % (side * side));
                    let weight = share(table, roi, 0usize, bin / side, y, form)
                        * share(table, roi, 1usize, bin % side, x, form);
                    if weight != 0.0 {
                        let at = (roi * side * side + bin) * outputs + output;
                        total += gradient[at] * Vector::new(weight);
                    }
                } else {
                    for row in 0..side {
                        let down = share(table, roi, 0usize, row, y, form);
                        if down != 0.0 {
                            for column in 0..side {
                                let across = share(table, roi, 1usize, column, x, form);
                                let at = ((roi * side + row) * side + column) * outputs + channel;
                                if across != 0.0 {
                                    total += gradient[at] * Vector::new(down * across);
                                }
                            }
                        }
                    }
                }
            }
        }
        of_map[thread()] = total;
    }
}

impl Align {
    /// The channels of a bin, and how many of them a thread takes.
    fn outputs(&self, channels: usize) -> (usize, usize) {
        match self.form.sensitive {
            true => (channels / self.form.side.pow(2), 1),
            false => (channels, vector_size(channels)),
        }
    }
}

impl Kernel<1, Buffer> for Align {
    fn forward(&mut self, [map]: &[Buffer; 1]) -> Buffer {
        let ([_, height, width, channels], side) = (map.dims(), self.form.side);
        let (outputs, size) = self.outputs(channels);
        let result = map.empty([self.pictures.len(), side, side, outputs]);
        let (count, dim) = threads(result.len() / size);
        pool::launch(
            map.client(),
            count,
            dim,
            size,
            map.arg(),
            self.table.arg(),
            result.arg(),
            result.len() / size,
            outputs / size,
            height,
            width,
            channels / size,
            self.form,
        );
        result
    }

    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        [map]: &[Buffer; 1],
        _: &Buffer,
        gradient: Buffer,
        _: [bool; 1],
    ) -> [Option<Buffer>; 1] {
        let dims @ [pictures, height, width, channels] = map.dims();
        let mut rois: Vec<_> = (0..self.pictures.len()).collect();
        rois.sort_by_key(|&roi| self.pictures[roi]);
        let start =
            |picture| pictures + 1 + rois.partition_point(|&roi| self.pictures[roi] < picture);
        let order = (0..=pictures).map(start).chain(rois.iter().copied());
        let order: Vec<_> = order.map(|index| index as f32).collect();
        let ((outputs, size), of_map) = (self.outputs(channels), map.empty(dims));
        let (count, dim) = threads(map.len() / size);
        collect::launch(
            map.client(),
            count,
            dim,
            size,
            gradient.arg(),
            self.table.arg(),
            map.upload(&order).arg(),
            of_map.arg(),
            map.len() / size,
            channels / size,
            width,
            height,
            outputs / size,
            self.form,
        );
        [Some(of_map)]
    }
}
