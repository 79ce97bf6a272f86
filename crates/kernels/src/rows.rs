//! The left-hand factors of a matrix product, which is read in place.

/// A matrix whose rows each lie in memory as one or more equally long pieces.
///
/// # Safety
///
/// For every piece and row within the shape, `start` must point to `len` readable values that are
/// `step` apart.
pub(crate) unsafe trait Rows: Copy {
    fn shape(self) -> Shape;
    fn start(self, piece: usize, row: usize) -> *const f32;
}

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub rows: usize,
    /// Pieces in a row.
    pub pieces: usize,
    /// Values in a piece.
    pub len: usize,
    /// From one value of a piece to the next.
    pub step: usize,
}

/// A matrix in one slice.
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

    /// The memory from one element on.
    #[inline(always)]
    pub fn from(self, row: usize, column: usize) -> &'a [f32] {
        &self.values[row * self.row_step + column * self.column_step..]
    }
}

// SAFETY: `new` and `transposed` keep every element inside the slice.
unsafe impl Rows for Matrix<'_> {
    #[inline(always)]
    fn shape(self) -> Shape {
        Shape {
            rows: self.rows,
            pieces: 1,
            len: self.columns,
            step: self.column_step,
        }
    }

    #[inline(always)]
    fn start(self, _: usize, row: usize) -> *const f32 {
        self.values.as_ptr().wrapping_add(row * self.row_step)
    }
}

/// A matrix whose pieces are anywhere: a convolution's patches, with no copy made.
pub(crate) struct Scattered<'a> {
    /// `[pieces, rows]`, each `len` long.
    table: Vec<&'a [f32]>,
    shape: Shape,
}

impl<'a> Scattered<'a> {
    /// Every piece begins as `blank`.
    pub fn new(rows: usize, pieces: usize, blank: &'a [f32]) -> Self {
        Self {
            table: vec![blank; pieces * rows],
            shape: Shape {
                rows,
                pieces,
                len: blank.len(),
                step: 1,
            },
        }
    }

    /// Makes a piece the start of `values`.
    #[inline(always)]
    pub fn set(&mut self, piece: usize, row: usize, values: &'a [f32]) {
        self.table[piece * self.shape.rows + row] = &values[..self.shape.len];
    }
}

// SAFETY: `new` and `set` admit only slices of `len` values.
unsafe impl Rows for &Scattered<'_> {
    #[inline(always)]
    fn shape(self) -> Shape {
        Shape {
            step: 1,
            ..self.shape
        }
    }

    #[inline(always)]
    fn start(self, piece: usize, row: usize) -> *const f32 {
        self.table[piece * self.shape.rows + row].as_ptr()
    }
}
