//! Dense and depthwise convolutions.

use super::*;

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
