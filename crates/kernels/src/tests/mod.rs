//! Each kernel against the stock operations, and RoI pooling against naive loops, forward and
//! backward. The GPU's kernels run on wgpu, for which a software adapter is enough.

mod convolving;
mod merging;
mod normalising;
mod pooling;

use burn::tensor::{Device, Tensor, TensorData};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::*;

fn random<const D: usize>(dims: [usize; D], seed: u64) -> Tensor<D> {
    let mut rng = Pcg64::seed_from_u64(seed);
    let values = (0..dims.iter().product()).map(|_| rng.random_range(-1.0..1.0_f32));
    Tensor::from_data(TensorData::new(values.collect(), dims), &Device::flex())
}

fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.try_into_vec_as().unwrap()
}

#[track_caller]
fn assert_close(ours: &[f32], reference: &[f32], what: &str) {
    assert_eq!(ours.len(), reference.len(), "{what}");
    let size = reference
        .iter()
        .fold(1.0_f32, |size, value| size.max(value.abs()));
    for (index, (ours, reference)) in ours.iter().zip(reference).enumerate() {
        assert!(
            (ours - reference).abs() <= 1e-4 * size,
            "{what}[{index}]: {ours} is not {reference}"
        );
    }
}

type Operation<'a> = &'a dyn Fn(&[Tensor<4>]) -> Tensor<4>;

fn devices() -> Vec<Device> {
    #[cfg(feature = "gpu")]
    let gpu = {
        static GPU: std::sync::LazyLock<Device> =
            std::sync::LazyLock::new(|| Device::wgpu_options().init_with_setup().unwrap().0);
        Some(GPU.clone())
    };
    #[cfg(not(feature = "gpu"))]
    let gpu = None;
    std::iter::once(Device::flex()).chain(gpu).collect()
}

fn outcome(shapes: &[[usize; 4]], operation: Operation) -> Vec<Vec<f32>> {
    outcome_on(&Device::flex(), shapes, operation)
}

/// The output, then the gradient of each operand under the weighting `random(_, 99)`.
fn outcome_on(device: &Device, shapes: &[[usize; 4]], operation: Operation) -> Vec<Vec<f32>> {
    let random = |dims, seed| random(dims, seed).to_device(device);
    let operands: Vec<_> = shapes
        .iter()
        .zip(0..)
        .map(|(&dims, seed)| random(dims, seed).autodiff().require_grad())
        .collect();
    let output = operation(&operands);
    let gradients = (output.clone() * random(output.dims(), 99).autodiff())
        .sum()
        .backward();
    let gradients = operands
        .iter()
        .map(|operand| operand.grad(&gradients).map_or_default(values));
    std::iter::once(values(output)).chain(gradients).collect()
}

#[track_caller]
fn assert_agree(shapes: &[[usize; 4]], ours: Operation, reference: Operation, what: &str) {
    let reference = outcome(shapes, reference);
    for device in devices() {
        for (index, ours) in outcome_on(&device, shapes, ours).iter().enumerate() {
            assert_close(
                ours,
                &reference[index],
                &format!("{what} on {shapes:?}, {device:?}, result {index}"),
            );
        }
    }
}

/// On an empty batch the output is empty and no weight gets a gradient other than zero.
#[track_caller]
fn assert_empty(shapes: &[[usize; 4]], operation: Operation) {
    let outcome = outcome(shapes, operation);
    assert!(outcome[0].is_empty());
    assert!(outcome.concat().iter().all(|&value| value == 0.0));
}

fn vector(tensor: &Tensor<4>) -> Tensor<1> {
    tensor.clone().flatten(0, 3)
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let step = |operands: &[Tensor<4>]| {
        let filter = Filter::new(operands[1].clone(), None, Window::square(3));
        let map = conv(operands[0].clone(), &filter, Finish::default());
        batch_norm(
            map,
            vector(&operands[2]),
            vector(&operands[2]),
            Finish::relu(true),
        )
        .map
    };
    let [one, many] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| outcome(&[[3, 30, 41, 8], [3, 3, 8, 24], [1, 1, 1, 24]], &step))
    });
    assert_eq!(one, many);
}
