//! A training batch, and the loss of a second stage with online hard example mining (OHEM).

use burn::tensor::{Device, Tensor, TensorData, activation::log_softmax};
use rand::{Rng, seq::SliceRandom};
use thermoscope_dataset::Labels;
use thermoscope_vision::Rect;

use crate::{DetectError, deltas, readback::read};

/// A proposal that overlaps an object this much stands for it.
const FOREGROUND: f32 = 0.5;

/// Pictures and their labels.
pub struct Batch<'a> {
    /// `[pictures, height, width, 1]`, from [`crate::Preprocessing::tensor`].
    pub input: Tensor<4>,
    /// Each picture's objects, in the input's pixels.
    pub labels: &'a [Labels],
}

/// The weighted terms of a batch's loss.
pub struct Loss {
    /// Stage one's scores.
    pub class: Tensor<1>,
    /// Stage one's boxes.
    pub boxes: Tensor<1>,
    /// Stage two's scores and boxes.
    pub stage_two: Tensor<1>,
}

impl Loss {
    /// What training minimises.
    pub fn total(&self) -> Tensor<1> {
        self.class.clone() + self.boxes.clone() + self.stage_two.clone()
    }
}

/// Rounds a count up, so that a GPU sees few different shapes and never an empty one.
pub(crate) fn padded(count: usize) -> usize {
    count.max(1).next_multiple_of(64)
}

pub(crate) fn constant<const D: usize>(
    values: Vec<f32>,
    shape: [usize; D],
    device: &Device,
) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// What stage two should say about a proposal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RoiTarget {
    Object { class: usize, deltas: [f32; 4] },
    Background,
    Ignored,
}

impl RoiTarget {
    pub fn new(proposal: &Rect, labels: &Labels) -> Self {
        let overlaps = labels
            .objects
            .iter()
            .map(|object| (object.rect.iou(proposal), object));
        match overlaps.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((overlap, object)) if overlap >= FOREGROUND => Self::Object {
                class: object.class,
                deltas: deltas::encode(proposal, &object.rect),
            },
            _ if labels
                .ignore
                .iter()
                .any(|region| region.intersection(proposal) > proposal.area() / 2.0) =>
            {
                Self::Ignored
            }
            _ => Self::Background,
        }
    }
}

/// The mean loss of half the proposals that are not ignored: the hardest with `ohem`, else a
/// random sample. `outputs` is `[rois, classes + 5]`.
pub(crate) async fn head_loss(
    outputs: Tensor<2>,
    targets: &[RoiTarget],
    box_weight: f32,
    ohem: bool,
    rng: &mut impl Rng,
) -> Result<Tensor<1>, DetectError> {
    let losses = roi_losses(outputs, targets, box_weight);
    let counted: Vec<usize> = (0..targets.len())
        .filter(|&roi| targets[roi] != RoiTarget::Ignored)
        .collect();
    let count = counted.len().div_ceil(2);
    let chosen = match ohem {
        true => hardest(counted, &read([losses.clone()]).await?[0], count),
        false => sample(counted, targets, count, rng),
    };
    let mut weights = vec![0.0; targets.len()];
    for &roi in &chosen {
        weights[roi] = 1.0 / chosen.len() as f32;
    }
    let weights = constant(weights, losses.dims(), &losses.device());
    Ok((losses * weights).sum())
}

/// `[rois, 1]`: cross-entropy, plus smooth L1 on the deltas of those that stand for an object.
fn roi_losses(outputs: Tensor<2>, targets: &[RoiTarget], box_weight: f32) -> Tensor<2> {
    let (device, [rois, channels]) = (outputs.device(), outputs.dims());
    let logits = channels - 4;
    let (mut truth, mut wanted, mut weights) = (
        vec![0.0; rois * logits],
        vec![[0.0; 4]; rois],
        vec![0.0; rois],
    );
    for (roi, target) in targets.iter().enumerate() {
        match *target {
            RoiTarget::Object { class, deltas } => {
                (truth[roi * logits + class], wanted[roi], weights[roi]) =
                    (1.0, deltas, box_weight);
            }
            RoiTarget::Background => truth[(roi + 1) * logits - 1] = 1.0,
            RoiTarget::Ignored => {}
        }
    }
    let likelihood = log_softmax(outputs.clone().narrow(1, 0, logits), 1)
        * constant(truth, [rois, logits], &device);
    let error = (outputs.narrow(1, logits, 4)
        - constant(wanted.into_flattened(), [rois, 4], &device))
    .abs();
    let near = error.clone().clamp_max(1.0);
    let smooth = near.clone().square() * 0.5 + error - near;
    smooth.sum_dim(1) * constant(weights, [rois, 1], &device) - likelihood.sum_dim(1)
}

fn hardest(mut rois: Vec<usize>, losses: &[f32], count: usize) -> Vec<usize> {
    rois.sort_by(|&a, &b| losses[b].total_cmp(&losses[a]));
    rois.truncate(count);
    rois
}

/// One on an object for each three on the background, which also makes up a shortfall.
fn sample(
    mut rois: Vec<usize>,
    targets: &[RoiTarget],
    count: usize,
    rng: &mut impl Rng,
) -> Vec<usize> {
    rois.shuffle(rng);
    let (background, objects): (Vec<_>, Vec<_>) = rois
        .into_iter()
        .partition(|&roi| targets[roi] == RoiTarget::Background);
    objects
        .into_iter()
        .take(count.div_ceil(4))
        .chain(background)
        .take(count)
        .collect()
}

#[cfg(test)]
mod tests {
    use burn::tensor::read_sync;
    use rand::SeedableRng;
    use thermoscope_dataset::Object;

    use super::{RoiTarget::*, *};

    const ON_OBJECT: RoiTarget = RoiTarget::Object {
        class: 0,
        deltas: [0.0; 4],
    };

    #[test]
    fn proposals_are_matched_by_overlap() {
        let rect = Rect::new(0.0, 0.0, 10.0, 10.0);
        let objects = vec![Object {
            class: 0,
            rect,
            difficult: true,
        }];
        let labels = Labels {
            objects,
            ignore: vec![Rect::new(50.0, 0.0, 200.0, 99.0)],
            ..Labels::default()
        };
        let targets =
            [0.0, 4.0, 46.0].map(|shift| RoiTarget::new(&rect.translate(shift, 0.0), &labels));
        assert_eq!(targets, [ON_OBJECT, Background, Ignored]);
    }

    #[test]
    fn ohem_learns_only_from_the_hardest_half() {
        let rows = [
            [0.0, 0.0, 0.5, 3.0, 0.0, 0.0],
            [-9.0, 9.0, 7.0, 7.0, 7.0, 7.0],
            [50.0, 0.0, 0.0, 0.0, 0.0, 0.0],
            [9.0, -9.0, 0.0, 0.0, 0.0, 0.0],
            [0.0, 0.0, 7.0, 7.0, 7.0, 7.0],
        ];
        let outputs = Tensor::<2>::from_floats(rows, &Device::flex().autodiff()).require_grad();
        let targets = [ON_OBJECT, Background, Ignored, ON_OBJECT, Background];
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        let loss = read_sync(head_loss(outputs.clone(), &targets, 0.5, true, &mut rng)).unwrap();
        let expected = std::f32::consts::LN_2 + 0.5 * (0.125 + 2.5) / 2.0;
        assert!((loss.clone().into_scalar::<f32>() - expected).abs() < 1e-6);
        let moved = outputs
            .grad(&loss.backward())
            .unwrap()
            .abs()
            .sum_dim(1)
            .try_into_vec_as::<f32>()
            .unwrap();
        assert_eq!(
            moved.iter().map(|&sum| sum > 0.0).collect::<Vec<_>>(),
            [true, false, false, false, true]
        );
    }

    #[test]
    fn without_ohem_a_quarter_of_the_sample_is_on_objects() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
        for (objects, expected) in [(20, 4), (1, 1)] {
            let targets = [vec![ON_OBJECT; objects], vec![Background; 20]].concat();
            let chosen = sample((0..targets.len()).collect(), &targets, 16, &mut rng);
            assert_eq!(
                (
                    chosen.len(),
                    chosen.iter().filter(|&&roi| roi < objects).count()
                ),
                (16, expected)
            );
        }
    }
}
