//! Which input pixels a convolution reads.

use std::ops::Range;

/// A convolution's footprint. Zero padding keeps the size, which the stride then divides,
/// rounding up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Height and width, both odd.
    pub kernel: [usize; 2],
    /// Pixels between neighbouring outputs.
    pub stride: usize,
    /// Pixels between neighbouring taps.
    pub dilation: usize,
}

impl Window {
    /// A square window with stride and dilation 1.
    pub const fn square(side: usize) -> Self {
        Self {
            kernel: [side; 2],
            stride: 1,
            dilation: 1,
        }
    }

    /// How many pixels the window reads.
    pub fn taps(self) -> usize {
        self.kernel[0] * self.kernel[1]
    }

    pub(crate) fn is_pointwise(self) -> bool {
        self.taps() == 1 && self.stride == 1
    }

    pub(crate) fn padding(self) -> [usize; 2] {
        self.kernel.map(|side| side / 2 * self.dilation)
    }

    pub(crate) fn output(
        self,
        [pictures, height, width, _]: [usize; 4],
        channels: usize,
    ) -> [usize; 4] {
        let [height, width] = [height, width].map(|side| side.div_ceil(self.stride));
        [pictures, height, width, channels]
    }
}

/// Cuts a range of items that lie in groups of `len` at the groups' borders. Yields the group,
/// the range within it, and how many items of `range` came before.
#[inline(always)]
pub(crate) fn by_group(
    range: Range<usize>,
    len: usize,
) -> impl Iterator<Item = (usize, Range<usize>, usize)> {
    (range.start / len..range.end.div_ceil(len)).map(move |group| {
        let base = group * len;
        let (start, end) = (range.start.max(base), range.end.min(base + len));
        (group, start - base..end - base, start - range.start)
    })
}
