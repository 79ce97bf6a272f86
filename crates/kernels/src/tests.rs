//! Each kernel against the stock operations, and RoI pooling against naive loops, forward and
//! backward. The GPU's kernels run on wgpu, for which a software adapter is enough.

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
        .map(|operand| operand.grad(&gradients).map_or(Vec::new(), values));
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

fn check_conv(map: [usize; 4], window: Window, inputs: usize, outputs: usize, residual: bool) {
    let weights = [window.kernel[0], window.kernel[1], inputs, outputs];
    let shapes = |map| {
        [
            map,
            weights,
            [1, 1, 1, outputs],
            window.output(map, outputs),
        ]
    };
    for extras in [false, true] {
        let with = |conv: fn(Tensor<4>, &Filter, Finish) -> Tensor<4>| {
            move |operands: &[Tensor<4>]| {
                let filter = Filter::new(
                    operands[1].clone(),
                    extras.then(|| vector(&operands[2])),
                    window,
                );
                let residual = (extras && residual).then(|| operands[3].clone());
                conv(
                    operands[0].clone(),
                    &filter,
                    Finish {
                        residual,
                        relu: extras,
                    },
                )
            }
        };
        assert_agree(
            &shapes(map),
            &with(conv),
            &with(conv::stock),
            &format!("{window:?}"),
        );
        assert_empty(&shapes([0, map[1], map[2], map[3]]), &with(conv));
    }
}

fn window(kernel: [usize; 2], stride: usize, dilation: usize) -> Window {
    Window {
        kernel,
        stride,
        dilation,
    }
}

#[test]
fn dense_convolutions_match_stock() {
    let windows = [
        window([1, 1], 1, 1),
        window([1, 1], 2, 1),
        window([3, 3], 1, 1),
        window([3, 3], 2, 1),
        window([3, 3], 1, 2),
        window([1, 5], 1, 1),
        window([3, 1], 1, 1),
        window([7, 7], 1, 1),
    ];
    let sizes = [
        ([2, 9, 13, 1], 32),
        ([1, 1, 1, 2], 1),
        ([3, 6, 5, 19], 7),
        ([2, 7, 12, 32], 96),
        ([1, 5, 3, 5], 245),
    ];
    for window in windows {
        for (map, outputs) in sizes {
            check_conv(map, window, map[3], outputs, true);
        }
    }
}

#[test]
fn convolutions_with_many_weights_match_stock() {
    check_conv([2, 15, 9, 128], window([3, 3], 1, 2), 128, 130, true);
    check_conv([1, 9, 7, 320], window([3, 3], 2, 1), 320, 70, true);
    check_conv([2, 130, 131, 4], window([3, 3], 1, 1), 4, 64, true);
    check_conv([1, 1, 201, 8256], window([1, 1], 1, 1), 8256, 35, true);
}

#[test]
fn depthwise_convolutions_match_stock() {
    for (side, stride, dilation) in [
        (1, 1, 1),
        (3, 1, 1),
        (3, 2, 1),
        (3, 1, 2),
        (5, 1, 1),
        (5, 2, 1),
    ] {
        for map in [[3, 11, 7, 19], [1, 1, 1, 2], [2, 18, 10, 32], [2, 3, 2, 5]] {
            check_conv(map, window([side; 2], stride, dilation), 1, map[3], false);
        }
    }
}

#[test]
fn a_relu_keeps_nan() {
    for device in devices() {
        let filter = Filter::new(
            random([1, 1, 3, 20], 0).to_device(&device),
            None,
            Window::square(1),
        );
        let map = (random([1, 2, 9, 3], 1) * f32::NAN).to_device(&device);
        assert!(
            values(conv(map, &filter, Finish::relu(true)))
                .iter()
                .all(|value| value.is_nan())
        );
    }
}

#[test]
fn batch_norm_matches_stock() {
    type Norm = fn(Tensor<4>, Tensor<1>, Tensor<1>, Finish) -> Normalised;
    for map in [[3, 5, 7, 19], [2, 40, 31, 32], [2, 9, 7, 44], [1, 1, 3, 1]] {
        let channels = [1, 1, 1, map[3]];
        for (residual, relu) in [(false, false), (false, true), (true, false)] {
            let with = |norm: Norm| {
                move |operands: &[Tensor<4>]| {
                    let finish = Finish {
                        residual: residual.then(|| operands[3].clone()),
                        relu,
                    };
                    // A mean far from zero would expose cancellation.
                    norm(
                        operands[0].clone() + 30.0,
                        vector(&operands[1]),
                        vector(&operands[2]),
                        finish,
                    )
                    .map
                }
            };
            assert_agree(
                &[map, channels, channels, map],
                &with(batch_norm),
                &with(norm::stock),
                "norm",
            );
            assert_empty(
                &[[0, 2, 2, map[3]], channels, channels, [0, 2, 2, map[3]]],
                &with(batch_norm),
            );
        }
        for device in devices() {
            let [ours, stock] = [batch_norm as Norm, norm::stock].map(|norm| {
                let [scale, shift] = [1, 2].map(|seed| random([map[3]], seed).to_device(&device));
                norm(
                    random(map, 0).to_device(&device),
                    scale,
                    shift,
                    Finish::default(),
                )
            });
            assert_close(&values(ours.mean), &values(stock.mean), "mean");
            assert_close(&values(ours.variance), &values(stock.variance), "variance");
        }
    }
}

#[test]
fn joining_matches_stock() {
    let parts = |maps: &[Tensor<4>]| {
        [
            (maps[0].clone(), Scale::Half),
            (maps[1].clone(), Scale::Same),
            (maps[2].clone(), Scale::Double),
        ]
    };
    let shapes = |pictures| {
        [
            [pictures, 13, 21, 19],
            [pictures, 6, 10, 32],
            [pictures, 3, 5, 3],
        ]
    };
    assert_agree(
        &shapes(3),
        &|maps| join(parts(maps)),
        &|maps| join::stock(parts(maps)),
        "join",
    );
    let wide = [[2, 12, 9, 8], [2, 6, 4, 12], [2, 3, 2, 4]];
    assert_agree(
        &wide,
        &|maps| join(parts(maps)),
        &|maps| join::stock(parts(maps)),
        "join",
    );
    assert_empty(&shapes(0), &|maps| join(parts(maps)));
}

#[test]
fn summaries_match_stock() {
    for over in [Over::Pixels, Over::Channels] {
        let ours = |maps: &[Tensor<4>]| mean_and_max(maps[0].clone(), over);
        for map in [[3, 5, 7, 19], [2, 16, 20, 48], [1, 1, 1, 1]] {
            assert_agree(
                &[map],
                &ours,
                &|maps| summary::stock(maps[0].clone(), over),
                "summary",
            );
        }
        assert_empty(&[[0, 2, 2, 8]], &ours);
    }
}

#[test]
fn tied_maxima_take_the_gradient_once() {
    for device in devices() {
        let map = Tensor::<4>::ones([1, 2, 2, 1], &device.autodiff()).require_grad();
        let gradients = join([(map.clone(), Scale::Half)]).sum().backward();
        assert_eq!(values(map.grad(&gradients).unwrap()), [1.0, 0.0, 0.0, 0.0]);
    }
}

/// Inside, overhanging each edge, far outside, and of no size.
const ROIS: [Roi; 5] = [
    Roi {
        picture: 1,
        corners: [5.5, 3.25, 41.0, 30.0],
    },
    Roi {
        picture: 0,
        corners: [-20.0, -9.0, 70.0, 55.0],
    },
    Roi {
        picture: 1,
        corners: [200.0, 200.0, 240.0, 260.0],
    },
    Roi {
        picture: 0,
        corners: [17.0, 9.0, 17.0, 9.0],
    },
    Roi {
        picture: 1,
        corners: [44.0, 30.0, 57.0, 41.0],
    },
];

/// The output and the map's gradient, from the definition: every sample weighs every pixel by a tent.
fn naive_align(dims: [usize; 4], bins: Bins, sensitive: bool) -> [Vec<f32>; 2] {
    let [_, height, width, inputs] = dims;
    let (side, samples) = (bins.side, bins.samples);
    let channels = if sensitive {
        inputs / (side * side)
    } else {
        inputs
    };
    let map = values(random(dims, 0));
    let upstream = values(random([ROIS.len(), side, side, channels], 99));
    let share = |start: f32, end: f32, bin: usize, pixel: usize, size: usize| -> f32 {
        let tent = |sample: usize| {
            let along = (bin as f32 + (sample as f32 + 0.5) / samples as f32) / side as f32;
            let at = (start + along * (end - start)) / bins.stride - 0.5;
            let inside = at >= -1.0 && at <= size as f32;
            f32::from(inside)
                * (1.0 - (at.clamp(0.0, size as f32 - 1.0) - pixel as f32).abs()).max(0.0)
        };
        (0..samples).map(tent).sum::<f32>() / samples as f32
    };
    let (mut output, mut gradient) = (vec![0.0; upstream.len()], vec![0.0; map.len()]);
    for (index, output) in output.iter_mut().enumerate() {
        let (channel, bin) = (index % channels, index / channels % (side * side));
        let Roi {
            picture,
            corners: [x0, y0, x1, y1],
        } = ROIS[index / channels / (side * side)];
        let channel = if sensitive {
            channel * side * side + bin
        } else {
            channel
        };
        for y in 0..height {
            for x in 0..width {
                let weight =
                    share(y0, y1, bin / side, y, height) * share(x0, x1, bin % side, x, width);
                let source = ((picture * height + y) * width + x) * inputs + channel;
                *output += weight * map[source];
                gradient[source] += weight * upstream[index];
            }
        }
    }
    [output, gradient]
}

#[test]
fn both_forms_of_roi_align_match_naive_loops() {
    for (side, samples) in [(7, 1), (7, 2), (3, 3)] {
        let bins = Bins {
            side,
            samples,
            stride: 8.0,
        };
        for (sensitive, channels) in [(false, 19), (false, 8), (true, 3 * side * side)] {
            let dims = [2, 5, 7, channels];
            let align = if sensitive { ps_align } else { roi_align };
            let kernels: Vec<_> = devices()
                .iter()
                .map(|device| {
                    outcome_on(device, &[dims], &|map| align(map[0].clone(), &ROIS, bins))
                })
                .collect();
            let stock = outcome(&[dims], &|map| {
                roi::stock(map[0].clone(), &ROIS, bins, sensitive)
            });
            for (index, naive) in naive_align(dims, bins, sensitive).iter().enumerate() {
                for kernel in &kernels {
                    assert_close(&kernel[index], naive, "kernel");
                }
                assert_close(&stock[index], naive, "stock");
            }
            assert_empty(&[dims], &|map| align(map[0].clone(), &[], bins));
        }
    }
}

#[test]
fn projecting_only_what_is_read_changes_nothing() {
    let bins = Bins {
        side: 7,
        samples: 2,
        stride: 8.0,
    };
    let map = random([2, 5, 7, 19], 0);
    let filter = Filter::new(
        random([1, 1, 19, 98], 1),
        Some(random([98], 2)),
        Window::square(1),
    );
    let whole = ps_align(
        conv::stock(map.clone(), &filter, Finish::relu(true)),
        &ROIS,
        bins,
    );
    assert_close(
        &values(projected_ps_align(map.clone(), &filter, &ROIS, bins)),
        &values(whole),
        "projected",
    );
    assert_eq!(
        projected_ps_align(map, &filter, &[], bins).dims(),
        [0, 7, 7, 2]
    );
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
