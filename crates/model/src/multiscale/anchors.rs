//! The anchors, and the proposals that their outputs make.

use thermoscope_vision::{Rect, nms};

use super::MultiscaleSettings;
use crate::{Input, deltas::ANCHOR, scores::best};

/// Height over width.
pub(super) const RATIOS: [f32; 3] = [0.5, 1.0, 2.0];

/// Proposals that overlap more than this are one.
pub(super) const OVERLAP: f32 = 0.7;

/// Every anchor, in the order of the proposal network's outputs: by level, row, column, side, ratio.
pub(super) fn lay_out(settings: &MultiscaleSettings, input: &Input) -> Vec<Rect> {
    let [_, height, width, _] = input.tensor.dims();
    let shapes = settings
        .anchors
        .iter()
        .flat_map(|side| RATIOS.map(|ratio| (side / ratio.sqrt(), side * ratio.sqrt())));
    let (shapes, mut anchors) = (shapes.collect::<Vec<_>>(), Vec::new());
    for stride in [8, 16].into_iter().skip(usize::from(!settings.two_levels)) {
        let centres = move |size| {
            (stride / 2..size)
                .step_by(stride)
                .map(|centre| centre as f32)
        };
        for (x, y) in centres(height).flat_map(|y| centres(width).map(move |x| (x, y))) {
            anchors.extend(
                shapes
                    .iter()
                    .map(|&(width, height)| Rect::from_centre(x, y, width, height)),
            );
        }
    }
    anchors
}

/// Of the `before` best boxes that `outputs` make of the anchors within `bounds`, the `after` best
/// distinct ones.
pub(super) fn propose(
    anchors: &[Rect],
    outputs: &[f32],
    bounds: &Rect,
    [before, after]: [usize; 2],
) -> Vec<Rect> {
    let rows = anchors.iter().zip(outputs.chunks(5));
    let rects: Vec<_> = rows
        .map(|(anchor, row)| ANCHOR.decode(anchor, &row[1..]).clip(bounds.x1, bounds.y1))
        .collect();
    let sizeable =
        (0..rects.len()).filter(|&anchor| rects[anchor].width().min(rects[anchor].height()) >= 1.0);
    let ranked = best(
        sizeable
            .map(|anchor| (anchor, outputs[5 * anchor]))
            .collect(),
        before,
    );
    let (rects, logits): (Vec<_>, Vec<_>) = ranked
        .into_iter()
        .map(|(anchor, logit)| (rects[anchor], logit))
        .unzip();
    nms(&rects, &logits, OVERLAP, after)
        .into_iter()
        .map(|index| rects[index])
        .collect()
}

#[cfg(test)]
mod tests {
    use thermoscope_vision::Plane;

    use super::*;
    use crate::{Device, Preprocessing};

    #[test]
    fn a_flir_frame_has_107_160_anchors() {
        let input =
            Preprocessing::paper().input(&[Plane::filled(750, 600, 0.0)], 16, &Device::flex());
        let both = lay_out(&MultiscaleSettings::default(), &input);
        assert_eq!(both.len(), 85_728 + 21_432);
        assert_eq!(both[13], Rect::from_centre(12.0, 4.0, 64.0, 64.0));
        assert!(both[2].iou(&Rect::from_centre(4.0, 4.0, 45.2548, 90.5097)) > 0.9999);
        assert_eq!(
            lay_out(
                &MultiscaleSettings {
                    two_levels: false,
                    ..Default::default()
                },
                &input
            ),
            both[85_728..]
        );
    }

    #[test]
    fn proposals_are_clipped_sizeable_distinct_and_best_first() {
        let anchors = [0.0, 1.0, 30.0, 49.5].map(|x| Rect::new(x, -5.0, x + 10.0, 10.0));
        let outputs = [1.0, 2.0, 3.0, 9.0].map(|logit| [logit, 0.0, 0.0, 0.0, 0.0]);
        let proposals = propose(
            &anchors,
            outputs.as_flattened(),
            &Rect::new(0.0, 0.0, 50.0, 50.0),
            [9, 9],
        );
        assert_eq!(
            proposals,
            [
                Rect::new(30.0, 0.0, 40.0, 10.0),
                Rect::new(1.0, 0.0, 11.0, 10.0)
            ]
        );
    }
}
