//! `street`'s training targets and loss.

use burn::tensor::{Tensor, activation::sigmoid};
use rand::{Rng, RngExt};
use rayon::prelude::*;
use thermoscope_dataset::Labels;
use thermoscope_vision::Rect;

use super::{
    StageOne, Street,
    assign::assign,
    cells::{Cells, Place},
    judge::Judge,
};
use crate::{
    DetectError,
    layers::Layers,
    loss::{
        Batch, Hard, Loss, Overlap, constant, cross_entropy,
        head::{RoiTarget, counted, hardest, mean_of, roi_losses, sample},
        padded, rows, softplus,
    },
    network::roi,
    readback::read,
};

/// Proposals per picture, besides the true boxes.
const PROPOSALS: usize = 48;

/// How far each edge of a true box is moved to make a proposal, in sides of the box.
const JITTER: f32 = 0.08;

/// The class loss is divided by the sum of its targets, but by no less than this.
const LEAST_QUALITY: f32 = 8.0;

const BOX_WEIGHT: f32 = 2.0;
const STAGE_TWO_WEIGHT: f32 = 0.5;
const STAGE_TWO_BOX_WEIGHT: f32 = 0.5;

/// What stage one should have said about a batch.
#[derive(Default)]
struct Targets {
    /// `[cells, classes]`: the IoU of a claimed cell's box, under its object's class.
    quality: Vec<f32>,
    /// `[cells]`: zero on ignore regions.
    counted: Vec<f32>,
    /// The claimed cells, counted through the batch.
    claimed: Vec<usize>,
    /// `[claimed, 4]`: the distances to the object's edges, in strides.
    edges: Vec<f32>,
    /// `[claimed]`.
    box_weights: Vec<f32>,
}

impl Targets {
    /// For one picture.
    fn new(cells: &Cells, labels: &Labels, classes: usize) -> Self {
        let mut targets = Self {
            quality: vec![0.0; cells.count() * classes],
            ..Self::default()
        };
        targets.counted.extend((0..cells.count()).map(|cell| {
            let ignores = |region: &Rect| region.contains(cells.place(cell).x, cells.place(cell).y);
            f32::from(!labels.ignore.iter().any(ignores))
        }));
        for (cell, claim) in assign(cells, &labels.objects) {
            let (object, Place { x, y, stride }) =
                (&labels.objects[claim.object], cells.place(cell));
            let Rect { x0, y0, x1, y1 } = object.rect;
            targets.quality[cell * classes + object.class] = claim.overlap;
            targets.counted[cell] = 1.0;
            targets.claimed.push(cell);
            targets
                .edges
                .extend([x - x0, y - y0, x1 - x, y1 - y].map(|distance| distance / stride));
            targets.box_weights.push(claim.overlap + 0.1);
        }
        targets
    }

    /// With the next picture's after them.
    fn followed_by(mut self, next: Self) -> Self {
        let first = self.counted.len();
        self.claimed
            .extend(next.claimed.iter().map(|cell| first + cell));
        self.quality.extend(next.quality);
        self.counted.extend(next.counted);
        self.edges.extend(next.edges);
        self.box_weights.extend(next.box_weights);
        self
    }

    /// The quality focal loss of `[cells, classes]` logits.
    fn class_loss(&self, logits: Tensor<2>) -> Tensor<1> {
        let (device, [cells, classes]) = (logits.device(), logits.dims());
        let quality = constant(self.quality.clone(), [cells, classes], &device);
        let counted = constant(self.counted.clone(), [cells, 1], &device);
        let entropy = cross_entropy(logits.clone(), quality.clone());
        let total = (entropy * (sigmoid(logits) - quality).square() * counted).sum();
        total / self.quality.iter().sum::<f32>().max(LEAST_QUALITY)
    }

    /// The weighted mean GIoU loss of the claimed ones among `[cells, 4]` raw distances.
    fn box_loss(mut self, distances: Tensor<2>) -> Tensor<1> {
        let (device, count) = (distances.device(), padded(self.claimed.len()));
        let total = self.box_weights.iter().sum::<f32>().max(f32::EPSILON);
        self.claimed.resize(count, 0);
        self.edges.resize(4 * count, 1.0);
        self.box_weights.resize(count, 0.0);
        let losses = giou_loss(
            softplus(rows(distances, self.claimed.into_iter())),
            constant(self.edges, [count, 4], &device),
        );
        (losses * constant(self.box_weights, [count, 1], &device)).sum() / total
    }
}

/// `[boxes, 1]`, for boxes given as distances from one point to the left, top, right and bottom.
fn giou_loss(predicted: Tensor<2>, truth: Tensor<2>) -> Tensor<2> {
    let Overlap {
        shared,
        union,
        hull,
    } = Overlap::new(predicted, truth);
    -(shared / union.clone() + union / hull) + 2.0
}

fn jitter(rect: &Rect, rng: &mut impl Rng) -> Rect {
    let mut moved = |edge: f32, side: f32| edge + side * rng.random_range(-JITTER..JITTER);
    let (width, height) = (rect.width(), rect.height());
    Rect::new(
        moved(rect.x0, width),
        moved(rect.y0, height),
        moved(rect.x1, width),
        moved(rect.y1, height),
    )
}

impl Street {
    pub async fn loss(
        &self,
        layers: &Layers,
        batch: &Batch<'_>,
        rng: &mut impl Rng,
    ) -> Result<Loss, DetectError> {
        let one = self.stage_one(layers, &batch.input);

        let values = read([one.outputs.clone()]).await?;

        // A GPU waits for this, so all cores help.
        let pictures: Vec<_> = one.cells(&values[0]).zip(batch.labels).collect();
        let (targets, proposals): (Vec<_>, Vec<_>) = pictures
            .par_iter()
            .map(|(cells, labels)| {
                let proposals = cells.proposals(PROPOSALS, 0.0);
                (
                    Targets::new(cells, labels, self.classes),
                    proposals.iter().map(|proposal| proposal.rect).collect(),
                )
            })
            .unzip();

        let (stage_two, hardest) = match &self.judge {
            Some(judge) => judge.loss(layers, &one, proposals, batch, rng).await?,
            None => (Tensor::zeros([1], &one.outputs.device()), Vec::new()),
        };
        let targets = targets
            .into_iter()
            .fold(Targets::default(), Targets::followed_by);
        let outputs = one.outputs.flatten::<2>(0, 1);
        let class = targets.class_loss(outputs.clone().narrow(1, 0, self.classes));
        let boxes = targets.box_loss(outputs.narrow(1, self.classes, 4));
        Ok(Loss {
            class,
            boxes: boxes * BOX_WEIGHT,
            stage_two: stage_two * STAGE_TWO_WEIGHT,
            hardest,
        })
    }
}

impl Judge {
    /// The mean loss of half the batch's proposals, and those that OHEM chose.
    async fn loss(
        &self,
        layers: &Layers,
        one: &StageOne,
        proposals: Vec<Vec<Rect>>,
        batch: &Batch<'_>,
        rng: &mut impl Rng,
    ) -> Result<(Tensor<1>, Vec<Hard>), DetectError> {
        let (mut rois, mut targets) = (Vec::new(), Vec::new());
        for (picture, (proposed, labels)) in proposals.into_iter().zip(batch.labels).enumerate() {
            let jittered = labels
                .objects
                .iter()
                .map(|object| jitter(&object.rect, rng));
            for rect in proposed.into_iter().chain(jittered) {
                rois.push(roi(picture, &rect));
                targets.push(RoiTarget::new(&rect, labels));
            }
        }
        rois.resize(padded(rois.len()), Default::default());
        targets.resize(rois.len(), RoiTarget::Ignored);
        let judged = self.forward(layers, one, &rois);
        let classes = judged.dims()[1] - 5;
        let losses = roi_losses(judged, &targets, classes, STAGE_TWO_BOX_WEIGHT);
        let candidates = counted(&targets);
        let half = candidates.len().div_ceil(2);
        if !batch.ohem {
            return Ok((
                mean_of(losses, &sample(candidates, &targets, half, rng)),
                Vec::new(),
            ));
        }

        let values = &read([losses.clone()]).await?[0];

        let chosen = hardest(candidates, values, half);
        let hard = |&at: &usize| Hard::new(rois[at], targets[at], values[at]);
        Ok((mean_of(losses, &chosen), chosen.iter().map(hard).collect()))
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::{super::cells::tests::quiet, *};

    #[test]
    fn giou_matches_worked_cases() {
        let boxes = |edges: [[f32; 4]; 3]| Tensor::from_floats(edges, &Device::flex());
        // Equal; a quarter of the other; as large, and one side's length to its right.
        let losses = giou_loss(
            boxes([[1.0; 4]; 3]),
            boxes([[1.0; 4], [2.0; 4], [-3.0, 1.0, 5.0, 1.0]]),
        );
        for (loss, expected) in
            losses
                .try_into_vec_as::<f32>()
                .unwrap()
                .into_iter()
                .zip([0.0, 0.75, 4.0 / 3.0])
        {
            assert!((loss - expected).abs() < 1e-6);
        }
    }

    #[test]
    fn an_empty_scene_has_no_box_loss_and_ignored_cells_no_class_loss() {
        let (values, device) = (quiet(), Device::flex());
        let labels = Labels {
            ignore: vec![Rect::new(0.0, 0.0, 16.0, 32.0)],
            ..Labels::default()
        };
        let targets = Targets::new(&Cells::new(&values, [32, 32], 1), &labels, 1);
        let class: f32 = targets
            .class_loss(Tensor::zeros([20, 1], &device))
            .into_scalar();
        assert!((class - 10.0 * std::f32::consts::LN_2 * 0.25 / LEAST_QUALITY).abs() < 1e-6);
        assert_eq!(
            targets
                .box_loss(Tensor::zeros([20, 4], &device))
                .into_scalar::<f32>(),
            0.0
        );
    }
}
