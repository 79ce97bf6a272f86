//! Batch norm for training, with its residual or ReLU.

use burn::{backend::Cube, tensor::Tensor};
use cubecl::prelude::*;

#[cfg(feature = "autodiff")]
use super::buffer::passed;
use super::{
    buffer::{Buffer, THREADS, rectified},
    columns::{Strips, add_rows, hand_in, place},
};
use crate::{
    Finish, NORM_EPSILON, Normalised,
    bridge::{self, Kernel, Operand, Storage},
    norm::unbiasing,
};

/// It takes a residual or a ReLU, not both.
pub(crate) fn batch_norm(
    map: Tensor<4>,
    scale: Tensor<1>,
    shift: Tensor<1>,
    finish: Finish,
) -> Normalised {
    let scale = Operand::<Buffer>::from(scale);
    let empty = || scale.values.empty([scale.values.len()]);
    let mut kernel = Norm {
        residual: finish.residual.is_some(),
        relu: finish.relu,
        sums: None,
        mean: empty(),
        variance: empty(),
    };
    let residual = scale.values.unless(finish.residual);
    let map = bridge::run(&mut kernel, [map.into(), scale, shift.into(), residual]);
    let [mean, variance] = [kernel.mean, kernel.variance]
        .map(|values| Tensor::from_primitive::<Cube>(values.into_tensor()));
    Normalised {
        map,
        mean,
        variance,
    }
}

#[derive(Clone, Debug)]
struct Norm {
    residual: bool,
    relu: bool,
    /// What [`measure`] found.
    sums: Option<Buffer>,
    mean: Buffer,
    variance: Buffer,
}

/// Sums the values and their squares. Measuring from the first pixel keeps the squares from
/// cancelling.
#[cube(launch)]
fn measure<N: Size>(
    map: &[Vector<f32, N>],
    sums: &mut [Vector<f32, N>],
    rows: usize,
    width: usize,
) {
    let (column, first, step) = place(rows, width);
    let origin = map[column % width];
    let mut total = Vector::zeroed();
    let mut squares = Vector::zeroed();
    for row in range_stepped(first, rows, step) {
        let value = map[row * width + column] - origin;
        total += value;
        squares += value * value;
    }
    let mut scratch = Shared::new_slice(THREADS);
    hand_in(total, &mut scratch, sums, 0, 2, width);
    hand_in(squares, &mut scratch, sums, 1, 2, width);
}

/// What the batch and the layer say about some channels.
#[derive(CubeType)]
struct Terms<N: Size> {
    mean: Vector<f32, N>,
    variance: Vector<f32, N>,
    /// With its epsilon.
    deviation: Vector<f32, N>,
    gain: Vector<f32, N>,
    shift: Vector<f32, N>,
}

#[cube]
impl<N: Size> Terms<N> {
    fn of(
        map: &[Vector<f32, N>],
        sums: &[Vector<f32, N>],
        scale: &[Vector<f32, N>],
        shift: &[Vector<f32, N>],
        rows: usize,
        width: usize,
    ) -> Terms<N> {
        let (column, count) = (ABSOLUTE_POS_X as usize % width, Vector::new(rows as f32));
        let offset = sums[column] / count;
        let variance = rectified(sums[width + column] / count - offset * offset);
        let deviation = (variance + Vector::new(NORM_EPSILON)).sqrt();
        Terms::<N> {
            mean: map[column] + offset,
            variance,
            deviation,
            gain: scale[column] / deviation,
            shift: shift[column],
        }
    }

    /// The result before the residual or ReLU.
    fn apply(&self, value: Vector<f32, N>) -> Vector<f32, N> {
        fma(value - self.mean, self.gain, self.shift)
    }
}

#[cube(launch)]
fn normalise<N: Size>(
    map: &[Vector<f32, N>],
    sums: &[Vector<f32, N>],
    scale: &[Vector<f32, N>],
    shift: &[Vector<f32, N>],
    residual: &[Vector<f32, N>],
    result: &mut [Vector<f32, N>],
    mean: &mut [Vector<f32, N>],
    variance: &mut [Vector<f32, N>],
    rows: usize,
    width: usize,
    unbiasing: f32,
    adds: u32,
    relu: u32,
) {
    let (column, first, step) = place(rows, width);
    let terms = Terms::<N>::of(map, sums, scale, shift, rows, width);
    if first == 0 {
        mean[column] = terms.mean;
        variance[column] = terms.variance * Vector::new(unbiasing);
    }
    for row in range_stepped(first, rows, step) {
        let at = row * width + column;
        let mut value = terms.apply(map[at]);
        if adds != 0 {
            value += residual[at];
        }
        if relu != 0 {
            value = rectified(value);
        }
        result[at] = value;
    }
}

/// Sums the gradients, and their products with the centred values.
#[cfg(feature = "autodiff")]
#[cube(launch)]
fn weigh<N: Size>(
    map: &[Vector<f32, N>],
    sums: &[Vector<f32, N>],
    scale: &[Vector<f32, N>],
    shift: &[Vector<f32, N>],
    gradient: &[Vector<f32, N>],
    weights: &mut [Vector<f32, N>],
    rows: usize,
    width: usize,
    relu: u32,
) {
    let (column, first, step) = place(rows, width);
    let terms = Terms::<N>::of(map, sums, scale, shift, rows, width);
    let mut total = Vector::zeroed();
    let mut products = Vector::zeroed();
    for row in range_stepped(first, rows, step) {
        let value = map[row * width + column];
        let mut incoming = gradient[row * width + column];
        if relu != 0 {
            incoming = passed(incoming, terms.apply(value));
        }
        total += incoming;
        products += incoming * (value - terms.mean);
    }
    let mut scratch = Shared::new_slice(THREADS);
    hand_in(total, &mut scratch, weights, 0, 2, width);
    hand_in(products, &mut scratch, weights, 1, 2, width);
}

#[cfg(feature = "autodiff")]
#[cube(launch)]
fn spread<N: Size>(
    map: &[Vector<f32, N>],
    sums: &[Vector<f32, N>],
    scale: &[Vector<f32, N>],
    shift: &[Vector<f32, N>],
    gradient: &[Vector<f32, N>],
    weights: &[Vector<f32, N>],
    of_map: &mut [Vector<f32, N>],
    of_scale: &mut [Vector<f32, N>],
    of_shift: &mut [Vector<f32, N>],
    rows: usize,
    width: usize,
    relu: u32,
) {
    let (column, first, step) = place(rows, width);
    let terms = Terms::<N>::of(map, sums, scale, shift, rows, width);
    let total = weights[column % width];
    let products = weights[width + column % width] / terms.deviation;
    if first == 0 {
        of_shift[column] = total;
        of_scale[column] = products;
    }
    // What the batch's mean and variance take back from each pixel.
    let count = Vector::new(rows as f32);
    let (offset, slope) = (total / count, products / (terms.deviation * count));
    for row in range_stepped(first, rows, step) {
        let at = row * width + column;
        let value = map[at];
        let mut incoming = gradient[at];
        if relu != 0 {
            incoming = passed(incoming, terms.apply(value));
        }
        of_map[at] = (incoming - offset - (value - terms.mean) * slope) * terms.gain;
    }
}

impl Kernel<4, Buffer> for Norm {
    fn forward(&mut self, [map, scale, shift, residual]: &[Buffer; 4]) -> Buffer {
        let (client, channels) = (map.client(), scale.len());
        let strips @ Strips {
            rows, width, size, ..
        } = Strips::new(map.len(), channels);
        let parts = map.empty([strips.parts, 2 * channels]);
        let (count, dim) = (strips.count(), strips.dim());
        measure::launch(
            client,
            count.clone(),
            dim,
            size,
            map.arg(),
            parts.arg(),
            rows,
            width,
        );
        let sums = self.sums.insert(add_rows(&parts, 2 * channels));
        let result = map.empty(map.dims::<4>());
        normalise::launch(
            client,
            count,
            dim,
            size,
            map.arg(),
            sums.arg(),
            scale.arg(),
            shift.arg(),
            residual.arg(),
            result.arg(),
            self.mean.arg(),
            self.variance.arg(),
            rows,
            width,
            unbiasing(rows),
            self.residual.into(),
            self.relu.into(),
        );
        result
    }

    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        [map, scale, shift, _]: &[Buffer; 4],
        _: &Buffer,
        gradient: Buffer,
        _: [bool; 4],
    ) -> [Option<Buffer>; 4] {
        let (client, channels) = (map.client(), scale.len());
        let sums = self.sums.as_ref().expect("the forward pass has run");
        let strips @ Strips {
            rows, width, size, ..
        } = Strips::new(map.len(), channels);
        let parts = map.empty([strips.parts, 2 * channels]);
        weigh::launch(
            client,
            strips.count(),
            strips.dim(),
            size,
            map.arg(),
            sums.arg(),
            scale.arg(),
            shift.arg(),
            gradient.arg(),
            parts.arg(),
            rows,
            width,
            self.relu.into(),
        );
        let of_map = map.empty(map.dims::<4>());
        let [of_scale, of_shift] = [(); 2].map(|()| map.empty([channels]));
        spread::launch(
            client,
            strips.count(),
            strips.dim(),
            size,
            map.arg(),
            sums.arg(),
            scale.arg(),
            shift.arg(),
            gradient.arg(),
            add_rows(&parts, 2 * channels).arg(),
            of_map.arg(),
            of_scale.arg(),
            of_shift.arg(),
            rows,
            width,
            self.relu.into(),
        );
        [of_map, of_scale, of_shift, gradient].map(Some)
    }
}
