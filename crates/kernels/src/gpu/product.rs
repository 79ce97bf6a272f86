//! Dense convolution and both its gradients, as one tiled matrix product.
//!
//! The matrix of patches has a row for each pixel of the target and a column for each tap and
//! channel of the source. It is never stored: each tile is gathered from the map.

use cubecl::{prelude::*, std::FastDivmod};

use super::{
    buffer::{Buffer, cubes, rectified, vector_size},
    footprint::{Footprint, footprint},
};
use crate::Window;

type Quad = Vector<f32, Const<4>>;

/// Threads down and across a tile. Each sums a few 4×4 blocks of it.
const DOWN: usize = 16;
const ACROSS: usize = 8;
const THREADS: usize = DOWN * ACROSS;

/// Terms of each sum that are in shared memory at a time.
const DEPTH: usize = 16;

/// Cubes that keep the largest GPUs busy.
const BUSY: usize = 512;

/// What is multiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pass {
    /// The input's patches and the weights.
    Output,
    /// The patches of the output's gradient, and each tap's weights transposed.
    #[cfg_attr(not(feature = "autodiff"), expect(dead_code))]
    Input,
    /// The input's patches transposed, and the output's gradient.
    Weights,
}

/// What is fixed in one compiled kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Form {
    pass: Pass,
    pointwise: bool,
    /// A thread's blocks.
    down: usize,
    across: usize,
}

#[derive(CubeLaunch, CubeType)]
struct Sizes {
    /// Of the result.
    rows: usize,
    columns: usize,
    /// Terms in each sum, and how many of them one cube adds.
    terms: usize,
    share: usize,
    tiles_down: usize,
    tiles_across: usize,
    /// Of the patches.
    patch: usize,
    channel_count: usize,
    channels: FastDivmod<usize>,
    window_width: FastDivmod<usize>,
    /// Whether to add a bias, add a residual and rectify.
    biased: u32,
    residual: u32,
    relu: u32,
}

/// Puts `part` in `quad`, from its `first` place on.
#[cube]
fn put<N: Size>(quad: &mut Quad, #[comptime] first: usize, part: Vector<f32, N>) {
    #[unroll]
    for lane in 0..N::value() {
        quad.insert(comptime!(first + lane), part.extract(lane));
    }
}

/// Four neighbours in a row of the patches, or zeros beyond them.
#[cube]
fn patch_quad<N: Size>(
    map: &[Vector<f32, N>],
    footprint: &Footprint,
    sizes: &Sizes,
    pixel: usize,
    first: usize,
    #[comptime] form: Form,
) -> Quad {
    let size = N::value();
    let mut quad = Quad::zeroed();
    #[unroll]
    for part in 0..comptime!(4 / size) {
        let column = first + part * size;
        let wanted = pixel < footprint.pixels && column < sizes.patch;
        let (inside, at) = if comptime!(form.pointwise) {
            (wanted, pixel * sizes.patch + column)
        } else {
            let (tap, channel) = sizes.channels.div_mod(column);
            let (y, x) = sizes.window_width.div_mod(tap);
            let (inside, source) =
                footprint.locate(pixel, y, x, comptime!(form.pass == Pass::Input));
            (wanted && inside, source * sizes.channel_count + channel)
        };
        if inside {
            put(&mut quad, comptime!(part * size), map[at / size]);
        }
    }
    quad
}

/// Four neighbours in a row of the right-hand matrix, or zeros beyond it.
#[cube]
fn right_quad<N: Size>(
    matrix: &[Vector<f32, N>],
    sizes: &Sizes,
    term: usize,
    first: usize,
    #[comptime] form: Form,
) -> Quad {
    let size = N::value();
    let mut quad = Quad::zeroed();
    #[unroll]
    for part in 0..comptime!(4 / size) {
        let column = first + part * size;
        let at = if comptime!(form.pass == Pass::Input) {
            let (tap, output) = sizes.channels.div_mod(term);
            (tap * sizes.columns + column) * sizes.channel_count + output
        } else {
            term * sizes.columns + column
        };
        if term < sizes.terms && column < sizes.columns {
            put(&mut quad, comptime!(part * size), matrix[at / size]);
        }
    }
    quad
}

/// The row and quad of the right-hand tile that a thread fetches in its `turn`. Neighbouring
/// threads read neighbouring memory.
#[cube]
fn right_place(#[comptime] turn: usize, #[comptime] form: Form) -> (usize, usize) {
    let (slot, quads) = (
        UNIT_POS as usize + turn * THREADS,
        comptime!(ACROSS * form.across),
    );
    if comptime!(form.pass == Pass::Input) {
        (slot % DEPTH, slot / DEPTH)
    } else {
        (slot / quads, slot % quads)
    }
}

#[cube(launch)]
fn multiply<L: Size, R: Size, O: Size>(
    map: &[Vector<f32, L>],
    matrix: &[Vector<f32, R>],
    bias: &[Vector<f32, O>],
    residual: &[Vector<f32, O>],
    result: &mut [Vector<f32, O>],
    footprint: &Footprint,
    sizes: &Sizes,
    #[comptime] form: Form,
) {
    let transposed = comptime!(form.pass == Pass::Weights);
    let (down, across) = (comptime!(form.down), comptime!(form.across));
    let left_turns = comptime!(DOWN * down * DEPTH / THREADS);
    // Quads in a row of each tile. The odd one spreads a column over the memory's banks.
    let left_pitch = comptime!(if transposed { DOWN * down } else { DEPTH / 4 });
    let right_pitch = comptime!(ACROSS * across + 1);
    let mut left = Shared::<[Quad]>::new_slice(comptime!(DOWN * down * DEPTH));
    let mut right = Shared::<[Quad]>::new_slice(comptime!(DEPTH * right_pitch));

    let unit = UNIT_POS as usize;
    let (y, x) = (unit / ACROSS, unit % ACROSS);
    let line = CUBE_POS / sizes.tiles_across;
    let (split, top) = (
        line / sizes.tiles_down,
        line % sizes.tiles_down * comptime!(4 * DOWN * down),
    );
    let start = CUBE_POS % sizes.tiles_across * comptime!(4 * ACROSS * across);

    let mut sums = Array::<Quad>::new(comptime!(4 * down * across));
    #[unroll]
    for index in 0..comptime!(4 * down * across) {
        sums[index] = Quad::zeroed();
    }
    let mut next_left = Array::<Quad>::new(left_turns);
    let mut next_right = Array::<Quad>::new(across);
    let steps = sizes.share / DEPTH;
    // The next terms are on their way from memory while these are multiplied.
    for step in 0..steps + 1 {
        let first = split * sizes.share + step * DEPTH;
        if step < steps {
            #[unroll]
            for turn in 0..left_turns {
                let slot = unit + turn * THREADS;
                let (row, column) = (slot / left_pitch, slot % left_pitch * 4);
                next_left[turn] = if transposed {
                    patch_quad(map, footprint, sizes, first + row, top + column, form)
                } else {
                    patch_quad(map, footprint, sizes, top + row, first + column, form)
                };
            }
            #[unroll]
            for turn in 0..across {
                let (row, quad) = right_place(turn, form);
                next_right[turn] = right_quad(matrix, sizes, first + row, start + quad * 4, form);
            }
        }
        if step > 0 {
            for four in 0..comptime!(DEPTH / 4) {
                add_four_terms(&left, &right, &mut sums, four, y, x, form);
            }
        }
        sync_cube();
        #[unroll]
        for turn in 0..left_turns {
            left[unit + turn * THREADS] = next_left[turn];
        }
        #[unroll]
        for turn in 0..across {
            let (row, quad) = right_place(turn, form);
            right[row * right_pitch + quad] = next_right[turn];
        }
        sync_cube();
    }

    let size = O::value();
    #[unroll]
    for index in 0..comptime!(4 * down * across) {
        let row = top + y * comptime!(4 * down) + comptime!(index / across);
        #[unroll]
        for part in 0..comptime!(4 / size) {
            let column = start + (x + comptime!(index % across * ACROSS)) * 4 + part * size;
            if row < sizes.rows && column < sizes.columns && split * sizes.share < sizes.terms {
                let at = ((split * sizes.rows + row) * sizes.columns + column) / size;
                let mut value = Vector::<f32, O>::zeroed();
                #[unroll]
                for lane in 0..size {
                    value.insert(lane, sums[index].extract(comptime!(part * size + lane)));
                }
                if comptime!(form.pass == Pass::Output) {
                    if sizes.biased != 0 {
                        value += bias[column / size];
                    }
                    if sizes.residual != 0 {
                        value += residual[at];
                    }
                    if sizes.relu != 0 {
                        value = rectified(value);
                    }
                }
                result[at] = value;
            }
        }
    }
}

/// Adds the `four`-th four terms in the tiles to the sums of the thread at `y`, `x`.
#[cube]
fn add_four_terms(
    left: &Shared<[Quad]>,
    right: &Shared<[Quad]>,
    sums: &mut Array<Quad>,
    four: usize,
    y: usize,
    x: usize,
    #[comptime] form: Form,
) {
    let transposed = comptime!(form.pass == Pass::Weights);
    let (down, across) = (comptime!(form.down), comptime!(form.across));
    let mut blocks = Array::<Quad>::new(comptime!(4 * down));
    #[unroll]
    for index in 0..comptime!(4 * down) {
        blocks[index] = if transposed {
            left[((four * 4 + comptime!(index % 4)) * DOWN + y) * down + comptime!(index / 4)]
        } else {
            left[(y * comptime!(4 * down) + index) * comptime!(DEPTH / 4) + four]
        };
    }
    #[unroll]
    for term in 0..4usize {
        #[unroll]
        for column in 0..across {
            let quad =
                right[(four * 4 + term) * comptime!(ACROSS * across + 1) + x + column * ACROSS];
            #[unroll]
            for row in 0..comptime!(4 * down) {
                let factor = if transposed {
                    blocks[comptime!(row / 4 * 4 + term)].extract(comptime!(row % 4))
                } else {
                    blocks[row].extract(term)
                };
                let index = comptime!(row * across + column);
                sums[index] = fma(Quad::new(factor), quad, sums[index]);
            }
        }
    }
}

/// What the output pass does to each sum.
#[derive(Clone, Copy, Default)]
pub(super) struct Extras<'a> {
    pub bias: Option<&'a Buffer>,
    pub residual: Option<&'a Buffer>,
    pub relu: bool,
}

/// Multiplies the patches that `target`'s pixels read in `map` with `matrix`. The result has the
/// shape `target`, or in the weights' pass is `[parts, weights]`, whose rows remain to be added.
pub(super) fn product(
    pass: Pass,
    window: Window,
    [map, matrix]: [&Buffer; 2],
    target: [usize; 4],
    extras: Extras,
) -> Buffer {
    let source @ [.., channels] = map.dims::<4>();
    let (pixels, patch) = (target[..3].iter().product(), window.taps() * channels);
    let ([rows, terms], columns) = match pass {
        Pass::Weights => ([patch, pixels], target[3]),
        _ => ([pixels, patch], target[3]),
    };
    let tiles = |[down, across]: [usize; 2]| {
        [
            rows.div_ceil(4 * DOWN * down),
            columns.div_ceil(4 * ACROSS * across),
        ]
    };
    // Larger tiles fetch less for each product, unless they overhang or leave the GPU idle.
    let cost = |&blocks @ [down, across]: &[usize; 2]| {
        let least = if pass == Pass::Weights { 1 } else { BUSY / 2 };
        tiles(blocks).iter().product::<usize>().max(least) * (2 * down * across + 2 * down + across)
    };
    let choices = [[1, 1], [1, 2], [1, 3], [2, 1], [2, 2], [2, 3]];
    let blocks @ [down, across] = choices.into_iter().min_by_key(cost).unwrap_or([1, 1]);
    let [tiles_down, tiles_across] = tiles(blocks);
    let parts = match pass {
        Pass::Weights => (BUSY / (tiles_down * tiles_across)).clamp(1, terms.div_ceil(8 * DEPTH)),
        _ => 1,
    };
    let share = terms.div_ceil(parts).next_multiple_of(DEPTH);
    let parts = terms.div_ceil(share);
    let result = match pass {
        Pass::Weights => map.empty([parts, rows * columns]),
        _ => map.empty(target),
    };
    multiply::launch(
        map.client(),
        cubes(parts * tiles_down * tiles_across),
        CubeDim::new_1d(THREADS as u32),
        vector_size(channels),
        if pass == Pass::Input {
            1
        } else {
            vector_size(columns)
        },
        vector_size(columns),
        map.arg(),
        matrix.arg(),
        extras.bias.unwrap_or(matrix).arg(),
        extras.residual.unwrap_or(matrix).arg(),
        result.arg(),
        footprint(window, source, target),
        SizesLaunch::new(
            rows,
            columns,
            terms,
            share,
            tiles_down,
            tiles_across,
            patch,
            channels,
            channels,
            window.kernel[1],
            extras.bias.is_some().into(),
            extras.residual.is_some().into(),
            extras.relu.into(),
        ),
        Form {
            pass,
            pointwise: window.is_pointwise(),
            down,
            across,
        },
    );
    result
}
