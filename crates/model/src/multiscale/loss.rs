//! The multiscale network's targets and loss, which are Faster R-CNN's, with OHEM.

use burn::tensor::Tensor;
use rand::{Rng, RngExt, seq::IndexedRandom};
use thermoscope_dataset::Labels;
use thermoscope_kernels::Roi;
use thermoscope_vision::{Rect, nms};

use super::{Multiscale, anchors, head::Maps};
use crate::{
    DetectError, Layers,
    deltas::ANCHOR,
    loss::{
        Batch, Hard, Loss, constant, cross_entropy,
        head::{RoiTarget, counted, hardest, mean_of, roi_losses, sample},
        is_ignored, rows, smooth_l1,
    },
    network::roi,
    readback::read,
};

/// Anchors that are kept before suppression, and proposals after it.
const PROPOSALS: [usize; 2] = [12_000, 2000];

/// Anchors, and proposals, that each picture is trained on.
const SAMPLES: usize = 256;

/// An anchor is on an object from the first IoU, and on the background below the second.
const ANCHOR_OVERLAPS: [f32; 2] = [0.7, 0.3];

/// Where the anchors' box loss turns from square to straight.
const ANCHOR_BETA: f32 = 1.0 / 9.0;

const DROPOUT: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Match {
    Object(usize),
    Background,
    Ignored,
}

/// What each anchor stands for. An object's best anchors are on an object whatever their overlap.
fn match_anchors(anchors: &[Rect], labels: &Labels) -> Vec<Match> {
    let best_of = |rect: &Rect| {
        anchors
            .iter()
            .map(|anchor| anchor.iou(rect))
            .fold(f32::MIN_POSITIVE, f32::max)
    };
    let bests: Vec<f32> = labels
        .objects
        .iter()
        .map(|object| best_of(&object.rect))
        .collect();
    let one = |anchor: &Rect| {
        let (mut nearest, mut overlap, mut is_a_best) = (0, 0.0, false);
        for (index, (object, best)) in labels.objects.iter().zip(&bests).enumerate() {
            let iou = anchor.iou(&object.rect);
            // Rounding must not break a tie between anchors that all hold a small object.
            is_a_best |= iou >= best * (1.0 - 1e-5);
            if iou > overlap {
                (nearest, overlap) = (index, iou);
            }
        }
        if is_a_best || overlap >= ANCHOR_OVERLAPS[0] {
            Match::Object(nearest)
        } else if overlap < ANCHOR_OVERLAPS[1] && !is_ignored(anchor, labels) {
            Match::Background
        } else {
            Match::Ignored
        }
    };
    anchors.iter().map(one).collect()
}

/// At most [`SAMPLES`] anchors, at most half on objects, each with its deltas if it is on one.
fn sample_anchors(
    anchors: &[Rect],
    labels: &Labels,
    rng: &mut impl Rng,
) -> Vec<(usize, Option<[f32; 4]>)> {
    let (mut objects, mut background) = (Vec::new(), Vec::new());
    for (anchor, found) in match_anchors(anchors, labels).into_iter().enumerate() {
        match found {
            Match::Object(object) => objects.push((
                anchor,
                Some(ANCHOR.encode(&anchors[anchor], &labels.objects[object].rect)),
            )),
            Match::Background => background.push((anchor, None)),
            Match::Ignored => {}
        }
    }
    let mut chosen: Vec<_> = objects.sample(rng, SAMPLES / 2).copied().collect();
    chosen.extend(background.sample(rng, SAMPLES - chosen.len()));
    chosen
}

/// The objectness and the box loss of the `chosen` rows of `[anchors, 5]`.
fn anchor_losses(outputs: Tensor<2>, chosen: &[(usize, Option<[f32; 4]>)]) -> [Tensor<1>; 2] {
    let (device, count) = (outputs.device(), chosen.len());
    if count == 0 {
        return [(); 2].map(|()| outputs.clone().sum() * 0.0);
    }
    let outputs = rows(outputs, chosen.iter().map(|&(anchor, _)| anchor));
    let on_object = constant(
        chosen
            .iter()
            .map(|(_, deltas)| f32::from(deltas.is_some()))
            .collect(),
        [count, 1],
        &device,
    );
    let wanted = constant(
        chosen
            .iter()
            .flat_map(|(_, deltas)| deltas.unwrap_or_default())
            .collect(),
        [count, 4],
        &device,
    );
    let objectness = cross_entropy(outputs.clone().narrow(1, 0, 1), on_object.clone());
    let boxes = smooth_l1(outputs.narrow(1, 1, 4) - wanted, ANCHOR_BETA) * on_object;
    [objectness, boxes].map(|losses| losses.sum() / count as f32)
}

impl Multiscale {
    pub async fn loss(
        &self,
        layers: &Layers,
        batch: &Batch<'_>,
        rng: &mut impl Rng,
    ) -> Result<Loss, DetectError> {
        let features = self.backbone.forward(layers, batch.input.tensor.clone());
        let (outputs, maps) = (
            self.proposer.forward(layers, &features),
            self.head.maps(layers, &features),
        );
        let (anchors, values) = (
            anchors::lay_out(&self.settings, &batch.input),
            read([outputs.clone()]).await?,
        );
        let (mut sampled, mut rois, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        let mut mined = Vec::new();
        for (picture, (values, labels)) in values[0]
            .chunks(5 * anchors.len())
            .zip(batch.labels)
            .enumerate()
        {
            let chosen = sample_anchors(&anchors, labels, rng).into_iter();
            sampled
                .extend(chosen.map(|(anchor, deltas)| (picture * anchors.len() + anchor, deltas)));

            let mut proposals =
                anchors::propose(&anchors, values, &batch.input.bounds[picture], PROPOSALS);
            proposals.extend(labels.objects.iter().map(|object| object.rect));
            let all: Vec<_> = proposals
                .iter()
                .map(|rect| RoiTarget::new(rect, labels))
                .collect();
            let chosen = match batch.ohem {
                true => {
                    let (chosen, losses) =
                        self.mine(layers, &maps, picture, &proposals, &all).await?;
                    let hard =
                        |&at: &usize| Hard::new(roi(picture, &proposals[at]), all[at], losses[at]);
                    mined.extend(chosen.iter().map(hard));
                    chosen
                }
                false => sample(counted(&all), &all, SAMPLES, rng),
            };
            rois.extend(chosen.iter().map(|&index| roi(picture, &proposals[index])));
            targets.extend(chosen.iter().map(|&index| all[index]));
        }
        let chosen: Vec<usize> = (0..rois.len()).collect();
        rois.resize(SAMPLES * batch.labels.len(), Roi::default());
        targets.resize(rois.len(), RoiTarget::Ignored);
        let dropout = |hidden: Tensor<4>| {
            let kept = (0..hidden.shape().num_elements())
                .map(|_| f32::from(!rng.random_bool(DROPOUT)) / (1.0 - DROPOUT) as f32);
            let mask = constant(kept.collect(), hidden.dims(), &hidden.device());
            hidden * mask
        };
        let losses = roi_losses(
            self.head.judge(layers, &maps, &rois, dropout),
            &targets,
            self.classes,
            1.0,
        );
        let [class, boxes] = anchor_losses(outputs.flatten(0, 1), &sampled);
        Ok(Loss {
            class,
            boxes,
            stage_two: mean_of(losses, &chosen),
            hardest: mined,
        })
    }

    /// OHEM: the proposals whose loss is largest, found without gradients or dropout, and the
    /// losses of all.
    async fn mine(
        &self,
        layers: &Layers,
        maps: &Maps,
        picture: usize,
        proposals: &[Rect],
        targets: &[RoiTarget],
    ) -> Result<(Vec<usize>, Vec<f32>), DetectError> {
        let (layers, maps) = (
            layers.without_autodiff(),
            maps.clone().map(Tensor::without_autodiff),
        );
        // In chunks, because the pooled maps of 2,000 proposals take 200 MB each.
        let chunks = proposals
            .chunks(288)
            .zip(targets.chunks(288))
            .map(|(proposals, targets)| {
                let rois: Vec<_> = proposals.iter().map(|rect| roi(picture, rect)).collect();
                roi_losses(
                    self.head.judge(&layers, &maps, &rois, |hidden| hidden),
                    targets,
                    self.classes,
                    1.0,
                )
            });
        let losses = read(chunks).await?.concat();
        let mut candidates = counted(targets);
        if self.settings.ohem_nms {
            candidates = distinct(candidates, proposals, targets, &losses);
        }
        Ok((hardest(candidates, &losses, SAMPLES), losses))
    }
}

/// Those that no harder proposal of the same label overlaps.
fn distinct(
    mut candidates: Vec<usize>,
    proposals: &[Rect],
    targets: &[RoiTarget],
    losses: &[f32],
) -> Vec<usize> {
    candidates.sort_by_key(|&index| targets[index].class());
    let groups = candidates.chunk_by(|&a, &b| targets[a].class() == targets[b].class());
    let kept = groups.flat_map(|group| {
        let (rects, losses): (Vec<_>, Vec<_>) = group
            .iter()
            .map(|&index| (proposals[index], losses[index]))
            .unzip();
        nms(&rects, &losses, anchors::OVERLAP, SAMPLES)
            .into_iter()
            .map(|index| group[index])
    });
    kept.collect()
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use thermoscope_dataset::Object;

    use super::*;
    use crate::Device;

    fn strip(x: f32, width: f32) -> Rect {
        Rect::new(x, 0.0, x + width, 10.0)
    }

    #[test]
    fn anchors_match_by_overlap_or_by_being_an_objects_best() {
        let objects = [strip(0.0, 10.0), strip(104.0, 1.0), strip(900.0, 5.0)]
            .map(|rect| Object::new(0, rect));
        let labels = Labels {
            ignore: vec![strip(200.0, 50.0)],
            ..Labels::new(objects.into())
        };
        let anchors = [0.0, 1.0, 3.0, 6.0, 100.0, 102.0, 210.0, 300.0].map(|x| strip(x, 10.0));
        let (on, off, neither) = (Match::Object, Match::Background, Match::Ignored);
        assert_eq!(
            match_anchors(&anchors, &labels),
            [on(0), on(0), neither, off, on(1), on(1), neither, off]
        );
        assert_eq!(match_anchors(&anchors, &Labels::default()), [off; 8]);
    }

    #[test]
    fn at_most_half_the_sampled_anchors_are_on_objects() {
        let labels = Labels::new(vec![Object::new(0, strip(0.0, 10.0))]);
        for (on_object, expected) in [(500, 128), (3, 3)] {
            let anchors = [
                vec![strip(0.0, 10.0); on_object],
                vec![strip(50.0, 10.0); 500],
            ]
            .concat();
            let chosen = sample_anchors(&anchors, &labels, &mut rand_pcg::Pcg64::seed_from_u64(0));
            assert_eq!(
                (
                    chosen.len(),
                    chosen.iter().filter(|(_, deltas)| deltas.is_some()).count()
                ),
                (256, expected)
            );
        }
    }

    #[test]
    fn the_anchors_losses_match_a_worked_case() {
        let outputs = Tensor::from_floats(
            [
                [0.0, 1.0, 0.1, 0.0, 0.0],
                [9.0; 5],
                [0.0, 7.0, 7.0, 7.0, 7.0],
            ],
            &Device::flex(),
        );
        let [class, boxes] = anchor_losses(outputs, &[(0, Some([0.0; 4])), (2, None)])
            .map(Tensor::into_scalar::<f32>);
        assert!((class - std::f32::consts::LN_2).abs() < 1e-6);
        assert!((boxes - (1.0 - 1.0 / 18.0 + 0.01 * 4.5) / 2.0).abs() < 1e-6);
    }

    #[test]
    fn suppression_before_mining_keeps_labels_apart() {
        let on_object = RoiTarget::Object {
            class: 0,
            deltas: [0.0; 4],
        };
        let targets = [RoiTarget::Background, on_object, RoiTarget::Background];
        assert_eq!(
            distinct(
                vec![0, 1, 2],
                &[strip(0.0, 10.0); 3],
                &targets,
                &[1.0, 0.5, 2.0]
            ),
            [2, 1]
        );
    }
}
