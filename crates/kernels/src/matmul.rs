//! The matrix product under every dense convolution, with bias and ReLU applied in registers.

use std::ops::Range;

use pulp::Simd;

use crate::{
    parallel::{self, Unwritten},
    rows::{Matrix, Rows, Shape},
    simd::{Lanes, at_least, roomy, width, with_simd},
};

/// A right-hand factor, cut into panels of columns a few vectors wide. A panel holds its part of
/// the bias and then of each row, padded with zeros.
#[derive(Debug)]
pub(crate) struct Packed {
    values: Vec<f32>,
    rows: usize,
    columns: usize,
    /// The width of a panel.
    vectors: usize,
}

impl Packed {
    /// `bias` has a value for each column, or none.
    pub fn new(matrix: Matrix, bias: &[f32]) -> Self {
        Self::stacked(&[matrix], bias)
    }

    /// The matrix that `parts`, of one shape, make when each is put below the one before.
    pub fn stacked(parts: &[Matrix], bias: &[f32]) -> Self {
        let (rows, columns) = (parts.len() * parts[0].shape().rows, parts[0].shape().len);
        let (vectors, span) = with_simd!(|simd| panel_width(simd, rows, columns));
        let len = span * (rows + 1);
        let step = 8 * parallel::rows_per_piece(len);
        let values = parallel::build(columns.div_ceil(span), len, step, |indices, panels, _| {
            for (index, panel) in indices.zip(panels.chunks_exact_mut(len)) {
                let used = index * span..columns.min((index + 1) * span);
                if !bias.is_empty() {
                    panel[..used.len()].copy_from_slice(&bias[used.clone()]);
                }
                for (part, target) in parts
                    .iter()
                    .zip(panel[span..].chunks_mut((len - span) / parts.len()))
                {
                    with_simd!(|simd| copy_columns(simd, *part, used.clone(), target, span));
                }
            }
        });
        Self {
            values,
            rows,
            columns,
            vectors,
        }
    }
}

/// In vectors and in floats: the widest that the registers hold and that leaves a panel in the
/// second-level cache, unless a narrower one needs less padding.
#[inline(always)]
fn panel_width<S: Simd>(simd: S, rows: usize, columns: usize) -> (usize, usize) {
    let needed = columns.div_ceil(width(simd));
    let widest = if roomy::<S>() && rows <= 2304 { 4 } else { 2 };
    let vectors = (needed.min(2)..=widest)
        .min_by_key(|&vectors| (needed.next_multiple_of(vectors), widest - vectors))
        .unwrap_or(1);
    (vectors, vectors * width(simd))
}

/// Copies `columns` of each row of `matrix` to the start of a row of `span` values.
#[inline(always)]
fn copy_columns<S: Simd>(
    simd: S,
    matrix: Matrix,
    columns: Range<usize>,
    out: &mut [f32],
    span: usize,
) {
    let Shape { rows, step, .. } = matrix.shape();
    if step == 1 {
        for (row, target) in out.chunks_exact_mut(span).enumerate() {
            for lanes in Lanes::over(simd, columns.len()) {
                lanes.store(target, 0, lanes.load(matrix.from(row, columns.start), 0));
            }
        }
        return;
    }
    // The matrix is transposed. A few of its rows at a time use up each cache line that is read.
    for first in (0..rows).step_by(32) {
        let out = &mut out[first * span..rows.min(first + 32) * span];
        for (index, column) in columns.clone().enumerate() {
            for (target, value) in out.chunks_exact_mut(span).zip(matrix.from(first, column)) {
                target[index] = *value;
            }
        }
    }
}

/// A number of rows that every tile's height divides.
pub(crate) const TILE_ROWS: usize = 24;

/// The height of a tile where registers are few. V8 spills the sums of a taller one.
const SHORT: usize = if cfg!(target_family = "wasm") { 4 } else { 6 };

/// Where a product goes, row after row.
pub(crate) trait Target {
    fn len(&self) -> usize;
    fn put<S: Simd>(&mut self, simd: S, lanes: Lanes<S>, at: usize, sum: S::f32s);
}

/// The product is added to what is there.
#[cfg(feature = "autodiff")]
impl Target for &mut [f32] {
    fn len(&self) -> usize {
        <[f32]>::len(self)
    }

    #[inline(always)]
    fn put<S: Simd>(&mut self, _: S, lanes: Lanes<S>, at: usize, sum: S::f32s) {
        lanes.add(self, at, sum);
    }
}

/// New memory, for the product plus a residual if there is one, raised to a floor.
pub(crate) struct Output<'a> {
    pub values: &'a mut Unwritten,
    pub residual: &'a [f32],
    pub floor: f32,
}

impl Target for Output<'_> {
    fn len(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    fn put<S: Simd>(&mut self, simd: S, lanes: Lanes<S>, at: usize, mut sum: S::f32s) {
        if !self.residual.is_empty() {
            sum = simd.add_f32s(sum, lanes.load(self.residual, at));
        }
        lanes.write(
            self.values,
            at,
            at_least(simd, sum, simd.splat_f32s(self.floor)),
        );
    }
}

/// Puts `left × right`, plus the bias, into every element of `out`.
pub(crate) fn multiply(left: impl Rows, right: &Packed, out: impl Target) {
    with_simd!(|simd| choose_tile(simd, left, right, out));
}

#[inline(always)]
fn choose_tile<S: Simd>(simd: S, left: impl Rows, right: &Packed, out: impl Target) {
    match (roomy::<S>(), right.vectors) {
        (true, 4) => tiles::<S, 6, 4>(simd, left, right, out),
        (true, 3) => tiles::<S, 8, 3>(simd, left, right, out),
        (true, 2) => tiles::<S, 8, 2>(simd, left, right, out),
        (false, 2) => tiles::<S, SHORT, 2>(simd, left, right, out),
        _ => tiles::<S, 8, 1>(simd, left, right, out),
    }
}

/// Works through `out` in tiles of `ROWS` rows by `VECTORS` vectors, each held in registers.
#[inline(always)]
fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left: impl Rows,
    right: &Packed,
    mut out: impl Target,
) {
    let Shape {
        rows, pieces, len, ..
    } = left.shape();
    assert_eq!((pieces * len, right.vectors), (right.rows, VECTORS));
    assert_eq!(out.len(), rows * right.columns);
    let (span, columns) = (VECTORS * width(simd), right.columns);
    for (index, panel) in right
        .values
        .chunks_exact(span * (right.rows + 1))
        .enumerate()
    {
        let (panel, _) = bytemuck::cast_slice::<f32, S::f32s>(panel).as_chunks::<VECTORS>();
        let column = index * span;
        for first in (0..rows).step_by(ROWS) {
            let sums = tile::<S, ROWS, VECTORS>(simd, left, first, panel);
            let corner = first * columns + column;
            if first + ROWS <= rows && column + span <= columns {
                for (row, sums) in sums.into_iter().enumerate() {
                    for (vector, sum) in sums.into_iter().enumerate() {
                        out.put(
                            simd,
                            Lanes::at(simd, vector * width(simd), span),
                            corner + row * columns,
                            sum,
                        );
                    }
                }
            } else {
                // Indexing a copy leaves `sums` in registers on the path above.
                let sums = std::hint::black_box(sums);
                for (row, sums) in sums.iter().enumerate().take(rows - first) {
                    for (lanes, &sum) in Lanes::over(simd, columns - column).zip(sums) {
                        out.put(simd, lanes, corner + row * columns, sum);
                    }
                }
            }
        }
    }
}

/// The rows of `left` from `first`, times a panel. The last row stands in for those past the end.
#[inline(always)]
fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left: impl Rows,
    first: usize,
    panel: &[[S::f32s; VECTORS]],
) -> [[S::f32s; VECTORS]; ROWS] {
    let Shape {
        rows, len, step, ..
    } = left.shape();
    let mut sums = [panel[0]; ROWS];
    for (piece, weights) in panel[1..].chunks_exact(len).enumerate() {
        let mut starts = [std::ptr::null(); ROWS];
        for (index, start) in starts.iter_mut().enumerate() {
            *start = left.start(piece, (first + index).min(rows - 1));
        }
        for (column, weights) in weights.iter().enumerate() {
            for (sums, start) in sums.iter_mut().zip(starts) {
                // SAFETY: `tiles` asserts that a panel is as long as a row, so piece, row and
                // column are within the shape, for which `Rows` promises readable values.
                let value = simd.splat_f32s(unsafe { *start.add(column * step) });
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum = simd.mul_add_e_f32s(value, weight, *sum);
                }
            }
        }
    }
    sums
}
