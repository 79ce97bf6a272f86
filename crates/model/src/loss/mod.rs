//! A training batch, and the terms that the networks' losses are made of.

pub(crate) mod head;

use burn::tensor::{Int, Tensor, activation::log_sigmoid};
use thermoscope_dataset::Labels;
use thermoscope_kernels::Roi;
use thermoscope_vision::Rect;

use crate::Input;
pub(crate) use crate::input::constant;

/// Pictures and their labels.
pub struct Batch<'a> {
    /// From [`crate::Preprocessing::input`].
    pub input: Input,
    /// Each picture's objects, in the input's pixels.
    pub labels: &'a [Labels],
    /// Whether stage two learns from the hardest proposals, or from a random sample.
    pub ohem: bool,
}

/// The weighted terms of a batch's loss.
pub struct Loss {
    /// Stage one's scores.
    pub class: Tensor<1>,
    /// Stage one's boxes.
    pub boxes: Tensor<1>,
    /// Stage two's scores and boxes; zero where there is no such stage.
    pub stage_two: Tensor<1>,
    /// The proposals that OHEM chose; none without it.
    pub hardest: Vec<Hard>,
}

/// A proposal that OHEM chose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hard {
    /// Its picture's place in the batch.
    pub picture: usize,
    /// In the input's pixels.
    pub rect: Rect,
    /// The class of the object that it stands for, or `None` on the background.
    pub class: Option<usize>,
    /// What stage two's answer cost.
    pub loss: f32,
}

impl Hard {
    pub(crate) fn new(roi: Roi, target: head::RoiTarget, loss: f32) -> Self {
        let [x0, y0, x1, y1] = roi.corners;
        Self {
            picture: roi.picture,
            rect: Rect::new(x0, y0, x1, y1),
            class: target.class(),
            loss,
        }
    }
}

impl Loss {
    /// What training minimises.
    pub fn total(&self) -> Tensor<1> {
        self.class.clone() + self.boxes.clone() + self.stage_two.clone()
    }
}

/// Rounds a count up, so that a GPU sees few different shapes and never an empty one.
pub(crate) fn padded(count: usize) -> usize {
    count
        .max(1)
        .next_multiple_of((count.next_power_of_two() / 16).max(64))
}

pub(crate) fn rows(matrix: Tensor<2>, indices: impl Iterator<Item = usize>) -> Tensor<2> {
    let indices: Vec<i32> = indices.map(|index| index as i32).collect();
    let indices = Tensor::<1, Int>::from_ints(indices.as_slice(), &matrix.device());
    // On a GPU, the gradient of `select` is one serial loop over the rows.
    let shape = [indices.dims()[0], matrix.dims()[1]];
    matrix.gather(0, indices.unsqueeze_dim::<2>(1).expand(shape))
}

/// Whether most of `rect` lies in an ignore region.
pub(crate) fn is_ignored(rect: &Rect, labels: &Labels) -> bool {
    labels
        .ignore
        .iter()
        .any(|region| region.intersection(rect) > rect.area() / 2.0)
}

pub(crate) fn softplus<const D: usize>(values: Tensor<D>) -> Tensor<D> {
    -log_sigmoid(-values)
}

/// The binary cross-entropy of each logit's sigmoid with its target.
pub(crate) fn cross_entropy<const D: usize>(logits: Tensor<D>, targets: Tensor<D>) -> Tensor<D> {
    softplus(logits.clone()) - logits * targets
}

/// `x² / 2β` up to `|x| = β`, then `|x| − β / 2`.
pub(crate) fn smooth_l1(errors: Tensor<2>, beta: f32) -> Tensor<2> {
    let size = errors.abs();
    let near = size.clone().clamp_max(beta);
    near.clone().square() * (0.5 / beta) + size - near
}

/// Areas, each `[boxes, 1]`, of pairs of boxes given as `[boxes, 4]` distances from one point to
/// the left, top, right and bottom edges.
pub(crate) struct Overlap {
    pub shared: Tensor<2>,
    pub union: Tensor<2>,
    /// Of the smallest box round both.
    pub hull: Tensor<2>,
}

impl Overlap {
    pub fn new(one: Tensor<2>, other: Tensor<2>) -> Self {
        let area = |edges: Tensor<2>| {
            let sides = (edges.clone().narrow(1, 0, 2) + edges.narrow(1, 2, 2)).clamp_min(0.0);
            sides.clone().narrow(1, 0, 1) * sides.narrow(1, 1, 1)
        };
        let shared = area(one.clone().min_pair(other.clone()));
        Self {
            hull: area(one.clone().max_pair(other.clone())),
            union: area(one) + area(other) - shared.clone(),
            shared,
        }
    }
}
