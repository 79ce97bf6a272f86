//! Which pixel of one map a tap of a convolution joins to a pixel of the other.

use cubecl::{prelude::*, std::FastDivmod};

use crate::Window;

/// A convolution seen from the pixels of a target map, which read a source map. The target is the
/// output on the way forward, and the input on the way back.
#[derive(CubeLaunch, CubeType)]
pub(super) struct Footprint {
    /// Of the target, through the batch.
    pub pixels: usize,
    rows: FastDivmod<usize>,
    columns: FastDivmod<usize>,
    height: usize,
    width: usize,
    stride: FastDivmod<usize>,
    step: usize,
    dilation: usize,
    above: usize,
    left: usize,
}

pub(super) fn footprint(window: Window, source: [usize; 4], target: [usize; 4]) -> FootprintLaunch {
    let ([pictures, rows, columns, _], [above, left]) = (target, window.padding());
    FootprintLaunch::new(
        pictures * rows * columns,
        rows,
        columns,
        source[1],
        source[2],
        window.stride,
        window.stride,
        window.dilation,
        above,
        left,
    )
}

#[cube]
impl Footprint {
    /// Whether the tap at `row` and `column` of the window lies in the source, and on which pixel.
    /// A coordinate below zero wraps round, to far beyond the map.
    pub fn locate(
        &self,
        pixel: usize,
        row: usize,
        column: usize,
        #[comptime] back: bool,
    ) -> (bool, usize) {
        let (line, x) = self.columns.div_mod(pixel);
        let (picture, y) = self.rows.div_mod(line);
        let (down, across) = (row * self.dilation, column * self.dilation);
        let (y, x, between) = if back {
            let (y, x) = (y + self.above, x + self.left);
            let before = y < down || x < across;
            let (y, below) = self.stride.div_mod(y - down);
            let (x, beside) = self.stride.div_mod(x - across);
            (y, x, before || below + beside > 0)
        } else {
            (
                y * self.step + down - self.above,
                x * self.step + across - self.left,
                false.runtime(),
            )
        };
        (
            !between && y < self.height && x < self.width,
            (picture * self.height + y) * self.width + x,
        )
    }
}
