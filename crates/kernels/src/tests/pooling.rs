//! RoI Align and PSalign.

use super::*;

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
