//! Work down the columns of a matrix, such as a map's channels.
//!
//! A cube takes a strip of columns, and the cubes of one strip deal out its rows. Each writes its
//! own row of partial sums, which [`add_rows`] then adds.

use cubecl::prelude::*;

use super::buffer::{Buffer, THREADS, vector_size};

/// Cubes that keep the largest GPUs' memory busy.
const BUSY: usize = 1024;

/// The rows that a thread should have, for its start and its part in the sum to be worth it.
const LEAST_ROWS: usize = 8;

/// The launch for a matrix.
#[derive(Clone, Copy)]
pub(super) struct Strips {
    pub rows: usize,
    /// Vectors in a row, and values in a vector.
    pub width: usize,
    pub size: usize,
    /// Cubes down each strip.
    pub parts: usize,
    /// Threads across a cube.
    lanes: usize,
}

impl Strips {
    /// For a matrix of `len` values.
    pub fn new(len: usize, columns: usize) -> Self {
        let (rows, size) = (len / columns, vector_size(columns));
        let lanes = if rows < 16 { THREADS / 4 } else { 32 / size };
        let (width, down) = (columns / size, THREADS / lanes);
        let parts = (BUSY / width.div_ceil(lanes)).min(rows / (down * LEAST_ROWS));
        Self {
            rows,
            width,
            size,
            parts: parts.max(1),
            lanes,
        }
    }

    pub fn count(self) -> CubeCount {
        CubeCount::new_2d(self.width.div_ceil(self.lanes) as u32, self.parts as u32)
    }

    pub fn dim(self) -> CubeDim {
        CubeDim::new_2d(self.lanes as u32, (THREADS / self.lanes) as u32)
    }
}

/// This thread's column, its first row, and the step to its next. Beyond the last column it has
/// no rows.
#[cube]
pub(super) fn place(rows: usize, width: usize) -> (usize, usize, usize) {
    let column = ABSOLUTE_POS_X as usize;
    (
        column,
        select(column < width, ABSOLUTE_POS_Y as usize, rows),
        (CUBE_COUNT_Y * CUBE_DIM_Y) as usize,
    )
}

/// Adds up `value` down the cube, and writes it as the `index`-th of the `count` sums that the
/// cube has for each column. All threads must call this.
#[cube]
pub(super) fn hand_in<N: Size>(
    value: Vector<f32, N>,
    scratch: &mut Shared<[Vector<f32, N>]>,
    sums: &mut [Vector<f32, N>],
    index: usize,
    count: usize,
    width: usize,
) {
    scratch[UNIT_POS as usize] = value;
    sync_cube();
    let column = ABSOLUTE_POS_X as usize;
    if UNIT_POS_Y == 0 && column < width {
        let mut total = value;
        for row in 1..CUBE_DIM_Y {
            total += scratch[(row * CUBE_DIM_X + UNIT_POS_X) as usize];
        }
        sums[(CUBE_POS_Y as usize * count + index) * width + column] = total;
    }
    sync_cube();
}

#[cube(launch)]
fn add<N: Size>(matrix: &[Vector<f32, N>], sums: &mut [Vector<f32, N>], rows: usize, width: usize) {
    let (column, first, step) = place(rows, width);
    let mut total = Vector::zeroed();
    for row in range_stepped(first, rows, step) {
        total += matrix[row * width + column];
    }
    hand_in(total, &mut Shared::new_slice(THREADS), sums, 0, 1, width);
}

/// The sum of each column, for `matrix` seen as rows of `columns` values.
pub(super) fn add_rows(matrix: &Buffer, columns: usize) -> Buffer {
    let mut strips = Strips::new(matrix.len(), columns);
    if strips.rows == 1 {
        return matrix.clone();
    }
    if strips.rows <= BUSY {
        strips.parts = 1;
    }
    let sums = matrix.empty([strips.parts, columns]);
    add::launch(
        matrix.client(),
        strips.count(),
        strips.dim(),
        strips.size,
        matrix.arg(),
        sums.arg(),
        strips.rows,
        strips.width,
    );
    add_rows(&sums, columns)
}
