//! The targets and loss of a second stage, and the choice of the proposals that it learns from.

use burn::tensor::{Tensor, activation::log_softmax};
use rand::{Rng, seq::SliceRandom};
use thermoscope_dataset::Labels;
use thermoscope_vision::Rect;

use super::{constant, is_ignored, smooth_l1};
use crate::{deltas::HEAD, scores::best};

/// A proposal that overlaps an object this much stands for it.
const FOREGROUND: f32 = 0.5;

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
                deltas: HEAD.encode(proposal, &object.rect),
            },
            _ if is_ignored(proposal, labels) => Self::Ignored,
            _ => Self::Background,
        }
    }

    pub fn class(self) -> Option<usize> {
        if let Self::Object { class, .. } = self {
            Some(class)
        } else {
            None
        }
    }
}

/// The proposals that are not ignored.
pub(crate) fn counted(targets: &[RoiTarget]) -> Vec<usize> {
    (0..targets.len())
        .filter(|&roi| targets[roi] != RoiTarget::Ignored)
        .collect()
}

/// `[rois, 1]`: cross-entropy, plus smooth L1 on the deltas of those that stand for an object. A
/// row of `outputs` has a logit for each class and for the background, then four deltas for all
/// classes or for each.
pub(crate) fn roi_losses(
    outputs: Tensor<2>,
    targets: &[RoiTarget],
    classes: usize,
    box_weight: f32,
) -> Tensor<2> {
    let (device, [rois, channels], logits) = (outputs.device(), outputs.dims(), classes + 1);
    let boxes = (channels - logits) / 4;
    let (mut truth, mut wanted, mut weights) = (
        vec![0.0; rois * logits],
        vec![[0.0; 4]; rois * boxes],
        vec![[0.0; 4]; rois * boxes],
    );
    for (roi, target) in targets.iter().enumerate() {
        match *target {
            RoiTarget::Object { class, deltas } => {
                let at = roi * boxes + class % boxes;
                (truth[roi * logits + class], wanted[at], weights[at]) =
                    (1.0, deltas, [box_weight; 4]);
            }
            RoiTarget::Background => truth[roi * logits + classes] = 1.0,
            RoiTarget::Ignored => {}
        }
    }
    let [wanted, weights] = [wanted, weights]
        .map(|values| constant(values.into_flattened(), [rois, 4 * boxes], &device));
    let likelihood = log_softmax(outputs.clone().narrow(1, 0, logits), 1)
        * constant(truth, [rois, logits], &device);
    (smooth_l1(outputs.narrow(1, logits, 4 * boxes) - wanted, 1.0) * weights).sum_dim(1)
        - likelihood.sum_dim(1)
}

/// The mean of the `chosen` among `[rois, 1]` losses; zero if there are none.
pub(crate) fn mean_of(losses: Tensor<2>, chosen: &[usize]) -> Tensor<1> {
    let mut weights = vec![0.0; losses.dims()[0]];
    for &roi in chosen {
        weights[roi] = 1.0 / chosen.len() as f32;
    }
    let weights = constant(weights, losses.dims(), &losses.device());
    (losses * weights).sum()
}

/// Online hard example mining (OHEM): the `count` largest losses, with no quota for objects.
pub(crate) fn hardest(rois: Vec<usize>, losses: &[f32], count: usize) -> Vec<usize> {
    let ranked = best(
        rois.into_iter().map(|roi| (roi, losses[roi])).collect(),
        count,
    );
    ranked.into_iter().map(|(roi, _)| roi).collect()
}

/// One on an object for each three on the background, which also makes up a shortfall.
pub(crate) fn sample(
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
    use burn::tensor::Device;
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
        let losses = roi_losses(outputs.clone(), &targets, 1, 0.5);
        let loss = mean_of(
            losses.clone(),
            &hardest(counted(&targets), &losses.try_into_vec_as().unwrap(), 2),
        );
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
    fn only_the_true_class_is_asked_for_its_box() {
        let row = [0.0, 90.0, 0.0, 7.0, 7.0, 7.0, 7.0, 1.0, 2.0, 3.0, 7.0];
        let target = RoiTarget::Object {
            class: 1,
            deltas: [1.0, 2.0, 3.0, 4.0],
        };
        assert_eq!(
            roi_losses(
                Tensor::from_floats([row], &Device::flex()),
                &[target],
                2,
                1.0
            )
            .into_scalar::<f32>(),
            2.5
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
