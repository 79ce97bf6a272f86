//! Spreading a kernel over the cores, in pieces that do not depend on how many there are.

use std::{mem::MaybeUninit, ops::Range};

/// Output memory that holds nothing yet.
pub(crate) type Unwritten = [MaybeUninit<f32>];

/// Floats in a piece that stays in the first-level cache.
const PIECE: usize = 6 * 1024;

/// How many rows of `row_len` floats make a piece.
pub(crate) fn rows_per_piece(row_len: usize) -> usize {
    (PIECE / row_len.max(1)).max(1)
}

/// A matrix of `rows` by `row_len`, made `step` rows at a time. `fill` is given the rows' range,
/// their zeroed memory, and scratch space that holds whatever an earlier piece left in it.
pub(crate) fn build(
    rows: usize,
    row_len: usize,
    step: usize,
    fill: impl Fn(Range<usize>, &mut [f32], &mut Vec<f32>) + Sync,
) -> Vec<f32> {
    let zero_first = |range, memory: &mut Unwritten, scratch: &mut Vec<f32>| {
        memory.fill(MaybeUninit::new(0.0));
        // SAFETY: the line above initialised every element.
        fill(range, unsafe { memory.assume_init_mut() }, scratch);
    };
    // SAFETY: `zero_first` writes every element.
    unsafe { write(rows, row_len, step, zero_first) }
}

/// [`build`] without the zeroing, which stalls on memory with no arithmetic to hide behind.
///
/// # Safety
///
/// `fill` must write every element that it is given.
pub(crate) unsafe fn write(
    rows: usize,
    row_len: usize,
    step: usize,
    fill: impl Fn(Range<usize>, &mut Unwritten, &mut Vec<f32>) + Sync,
) -> Vec<f32> {
    let len = rows * row_len;
    let mut values = Vec::with_capacity(len);
    if len == 0 {
        return values;
    }
    let piece = |scratch: &mut Vec<f32>, (index, memory): (usize, &mut Unwritten)| {
        fill(index * step..rows.min((index + 1) * step), memory, scratch);
    };
    let memory = &mut values.spare_capacity_mut()[..len];
    cfg_select! {
        target_family = "wasm" => {
            let mut scratch = Vec::new();
            let pieces = memory.chunks_mut(step * row_len).enumerate();
            pieces.for_each(|item| piece(&mut scratch, item));
        }
        _ => {
            use rayon::prelude::*;
            let pieces = memory.par_chunks_mut(step * row_len).enumerate();
            pieces.for_each_init(Vec::new, piece);
        }
    }
    // SAFETY: the pieces cover the first `len` elements, and the caller wrote each.
    unsafe { values.set_len(len) };
    values
}

/// The sum, `len` floats long, of what `add` contributes for each `step` rows of `0..rows`.
pub(crate) fn sum(
    rows: usize,
    step: usize,
    len: usize,
    add: impl Fn(Range<usize>, &mut [f32], &mut Vec<f32>) + Sync,
) -> Vec<f32> {
    // Each part has a total of its own, so large totals get fewer parts.
    let steps = rows.div_ceil(step);
    let parts = steps.min(if len > 32 * 1024 { 4 } else { 16 });
    let totals = build(parts, len, 1, |part, total, scratch| {
        for index in part.start * steps / parts..part.end * steps / parts {
            add(index * step..rows.min((index + 1) * step), total, scratch);
        }
    });
    build(len, 1, PIECE, |range, total, _| {
        for part in totals.chunks_exact(len) {
            for (total, value) in total.iter_mut().zip(&part[range.clone()]) {
                *total += value;
            }
        }
    })
}
