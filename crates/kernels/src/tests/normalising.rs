//! Batch norm.

use super::*;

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
