//! Stage one's outputs for one picture, read as scored boxes.

use thermoscope_vision::{Rect, nms};

use super::STRIDES;
use crate::scores::{best, softplus};

/// Proposals that overlap more than this are one.
const PROPOSAL_OVERLAP: f32 = 0.75;

/// The cells of both maps.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    values: &'a [f32],
    /// The input's width and height.
    size: [usize; 2],
    classes: usize,
}

/// A cell's centre in the input, and its stride.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub x: f32,
    pub y: f32,
    pub stride: f32,
}

/// A box for stage two to judge.
#[derive(Clone, Copy)]
pub(crate) struct Proposal<'a> {
    pub rect: Rect,
    /// Stage one's logit for each class.
    pub logits: &'a [f32],
}

impl<'a> Cells<'a> {
    pub fn new(values: &'a [f32], size: [usize; 2], classes: usize) -> Self {
        Self {
            values,
            size,
            classes,
        }
    }

    pub fn count(&self) -> usize {
        self.values.len() / (self.classes + 4)
    }

    pub fn place(&self, cell: usize) -> Place {
        let fine_cells = self.size[0] * self.size[1] / STRIDES[0].pow(2);
        let (index, stride) = match cell.checked_sub(fine_cells) {
            None => (cell, STRIDES[0]),
            Some(index) => (index, STRIDES[1]),
        };
        let columns = self.size[0] / stride;
        let centre = |index: usize| (index * stride + stride / 2) as f32;
        Place {
            x: centre(index % columns),
            y: centre(index / columns),
            stride: stride as f32,
        }
    }

    pub fn logits(&self, cell: usize) -> &'a [f32] {
        &self.values[cell * (self.classes + 4)..][..self.classes]
    }

    pub fn rect(&self, cell: usize) -> Rect {
        let Place { x, y, stride } = self.place(cell);
        let edges = &self.values[cell * (self.classes + 4) + self.classes..];
        let [left, top, right, bottom] = std::array::from_fn(|edge| softplus(edges[edge]) * stride);
        Rect::new(x - left, y - top, x + right, y + bottom)
    }

    /// The best `count` distinct boxes that score at least `floor` in some class.
    pub fn proposals(&self, count: usize, floor: f32) -> Vec<Proposal<'a>> {
        let lowest = (floor / (1.0 - floor)).ln();
        let highest = |cell| {
            (
                cell,
                self.logits(cell).iter().copied().fold(f32::MIN, f32::max),
            )
        };
        let ranked = best(
            (0..self.count())
                .map(highest)
                .filter(|&(_, logit)| logit >= lowest)
                .collect(),
            4 * count,
        );
        let (rects, logits): (Vec<Rect>, Vec<f32>) = ranked
            .iter()
            .map(|&(cell, logit)| (self.rect(cell), logit))
            .unzip();
        let kept = nms(&rects, &logits, PROPOSAL_OVERLAP, count).into_iter();
        kept.map(|index| Proposal {
            rect: rects[index],
            logits: self.logits(ranked[index].0),
        })
        .collect()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// The 20 cells of a 32×32 input with one class, all with low scores and small boxes.
    pub fn quiet() -> Vec<f32> {
        [-9.0, 0.0, 0.0, 0.0, 0.0].repeat(20)
    }

    #[test]
    fn cells_of_both_maps_decode_to_their_boxes() {
        let mut values = quiet();
        values[6 * 5..7 * 5].copy_from_slice(&[1.0, 20.0, 30.0, 40.0, 50.0]);
        values[19 * 5..].copy_from_slice(&[2.0, 20.0, 20.0, 20.0, 20.0]);
        let proposals = Cells::new(&values, [32, 32], 1).proposals(8, 0.5);
        let rects: Vec<Rect> = proposals.iter().map(|proposal| proposal.rect).collect();
        assert_eq!(
            rects,
            [
                Rect::new(-296.0, -296.0, 344.0, 344.0),
                Rect::new(-140.0, -228.0, 340.0, 412.0)
            ]
        );
    }

    #[test]
    fn with_no_floor_every_cell_may_propose() {
        assert_eq!(
            Cells::new(&quiet(), [32, 32], 1).proposals(48, 0.0).len(),
            20
        );
    }
}
