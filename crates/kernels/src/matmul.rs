//! The matrix product under every dense convolution, with bias and ReLU applied in registers.

use pulp::Simd;

use crate::simd::{Lanes, at_least, floor, width, with_simd};

/// A matrix in borrowed memory.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a> Matrix<'a> {
    /// Row after row of `columns` values.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self {
            values,
            rows: values.len() / columns,
            columns,
            row_step: columns,
            column_step: 1,
        }
    }

    pub fn transposed(self) -> Self {
        Self {
            values: self.values,
            rows: self.columns,
            columns: self.rows,
            row_step: self.column_step,
            column_step: self.row_step,
        }
    }
}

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
        with_simd!(|simd| Self::pack(simd, matrix, bias))
    }

    #[inline(always)]
    fn pack<S: Simd>(simd: S, matrix: Matrix, bias: &[f32]) -> Self {
        let Matrix { rows, columns, .. } = matrix;
        let needed = columns.div_ceil(width(simd));
        // The widest panel that the registers hold, unless a narrower one needs less padding.
        let widest = if roomy::<S>() { 4 } else { 2 };
        let vectors = (needed.min(2)..=widest)
            .min_by_key(|&vectors| (needed.next_multiple_of(vectors), widest - vectors))
            .unwrap_or(1);
        let span = vectors * width(simd);
        let mut values = vec![0.0; columns.next_multiple_of(span) * (rows + 1)];
        for (index, panel) in values.chunks_exact_mut(span * (rows + 1)).enumerate() {
            let first = index * span;
            let used = span.min(columns - first);
            if !bias.is_empty() {
                panel[..used].copy_from_slice(&bias[first..first + used]);
            }
            for (row, target) in panel.chunks_exact_mut(span).skip(1).enumerate() {
                let source = &matrix.values[row * matrix.row_step + first * matrix.column_step..];
                if matrix.column_step == 1 {
                    for lanes in Lanes::over(simd, used) {
                        lanes.store(target, 0, lanes.load(source, 0));
                    }
                } else {
                    for (column, target) in target[..used].iter_mut().enumerate() {
                        *target = source[column * matrix.column_step];
                    }
                }
            }
        }
        Self {
            values,
            rows,
            columns,
            vectors,
        }
    }
}

/// Whether there are 32 vector registers. WebAssembly cannot tell, and x86 gives it 16.
const fn roomy<S: Simd>() -> bool {
    S::REGISTER_COUNT >= 32 && !cfg!(target_family = "wasm")
}

/// A number of rows that every tile height divides.
pub(crate) const TILE_ROWS: usize = if cfg!(target_family = "wasm") { 20 } else { 24 };

/// Adds `left × right` and the bias to the row-major `out`, then applies the ReLU if asked.
pub(crate) fn multiply_add(left: Matrix, right: &Packed, out: &mut [f32], relu: bool) {
    with_simd!(|simd| choose_tile(simd, left, right, out, floor(relu)));
}

#[inline(always)]
fn choose_tile<S: Simd>(simd: S, left: Matrix, right: &Packed, out: &mut [f32], floor: f32) {
    match (roomy::<S>(), right.vectors) {
        (true, 4) => tiles::<S, 6, 4>(simd, left, right, out, floor),
        (true, 3) => tiles::<S, 8, 3>(simd, left, right, out, floor),
        (true, 2) => tiles::<S, 8, 2>(simd, left, right, out, floor),
        (false, 2) => tiles::<S, { TILE_ROWS / 4 }, 2>(simd, left, right, out, floor),
        _ => tiles::<S, 8, 1>(simd, left, right, out, floor),
    }
}

/// Works through `out` in tiles of `ROWS` rows by `VECTORS` vectors, each held in registers.
#[inline(always)]
fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left: Matrix,
    right: &Packed,
    out: &mut [f32],
    floor: f32,
) {
    assert_eq!((left.columns, right.vectors), (right.rows, VECTORS));
    assert_eq!(out.len(), left.rows * right.columns);
    let floor = simd.splat_f32s(floor);
    let span = VECTORS * width(simd);
    for (index, panel) in right
        .values
        .chunks_exact(span * (right.rows + 1))
        .enumerate()
    {
        let (panel, _) = bytemuck::cast_slice::<f32, S::f32s>(panel).as_chunks::<VECTORS>();
        let column = index * span;
        for first in (0..left.rows).step_by(ROWS) {
            let sums = tile::<S, ROWS, VECTORS>(simd, left, first, panel);
            let out = &mut out[first * right.columns + column..];
            if first + ROWS <= left.rows && column + span <= right.columns {
                for (row, sums) in sums.into_iter().enumerate() {
                    let out = &mut out[row * right.columns..][..span];
                    for (vector, sum) in sums.into_iter().enumerate() {
                        let lanes = Lanes::at(simd, vector * width(simd), span);
                        finish(simd, lanes, out, sum, floor);
                    }
                }
            } else {
                // Indexing a copy leaves `sums` in registers on the path above.
                let sums = std::hint::black_box(sums);
                for (row, sums) in sums.iter().enumerate().take(left.rows - first) {
                    for (lanes, &sum) in Lanes::over(simd, right.columns - column).zip(sums) {
                        finish(simd, lanes, &mut out[row * right.columns..], sum, floor);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn finish<S: Simd>(simd: S, lanes: Lanes<S>, out: &mut [f32], sum: S::f32s, floor: S::f32s) {
    let sum = simd.add_f32s(lanes.load(out, 0), sum);
    lanes.store(out, 0, at_least(simd, sum, floor));
}

/// The rows of `left` from `first`, times a panel. The last row stands in for those past the end.
#[inline(always)]
fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left: Matrix,
    first: usize,
    panel: &[[S::f32s; VECTORS]],
) -> [[S::f32s; VECTORS]; ROWS] {
    let mut rows = [left.values.as_ptr(); ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = row.wrapping_add((first + index).min(left.rows - 1) * left.row_step);
    }
    let mut sums = [panel[0]; ROWS];
    for (column, weights) in panel[1..=left.columns].iter().enumerate() {
        for (sums, row) in sums.iter_mut().zip(rows) {
            // SAFETY: the row is below `left.rows` and the column below `left.columns`, and a
            // `Matrix` is only ever made with steps that keep such an element inside its slice.
            let value = simd.splat_f32s(unsafe { *row.add(column * left.column_step) });
            for (sum, &weight) in sums.iter_mut().zip(weights) {
                *sum = simd.mul_add_e_f32s(value, weight, *sum);
            }
        }
    }
    sums
}
