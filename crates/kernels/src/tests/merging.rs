//! Joining maps, and summarising them.

use super::*;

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
