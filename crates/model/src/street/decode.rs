//! Both stages' opinions of a proposal, as detections.

use thermoscope_vision::{Detection, Rect};

use super::cells::{Proposal, sigmoid};
use crate::deltas;

/// A detection of each class, given the proposal's row of stage two's outputs. The score is the
/// geometric mean of the stages' scores, and the box is the mean of their boxes.
pub(crate) fn detections<'a>(
    proposal: Proposal<'a>,
    outputs: &'a [f32],
) -> impl Iterator<Item = Detection> + 'a {
    let (logits, deltas) = outputs.split_at(proposal.logits.len() + 1);
    let (one, two) = (proposal.rect, deltas::decode(&proposal.rect, deltas));
    let rect = Rect::new(
        one.x0.midpoint(two.x0),
        one.y0.midpoint(two.y0),
        one.x1.midpoint(two.x1),
        one.y1.midpoint(two.y1),
    );
    let largest = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = logits.iter().map(|logit| (logit - largest).exp()).sum();
    proposal
        .logits
        .iter()
        .zip(logits)
        .enumerate()
        .map(move |(class, (&one, two))| {
            let score = (sigmoid(one) * (two - largest).exp() / total).sqrt();
            Detection { class, score, rect }
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stages_are_averaged() {
        let proposal = Proposal {
            rect: Rect::new(0.0, 0.0, 10.0, 10.0),
            logits: &[0.0],
        };
        let found: Vec<_> = detections(proposal, &[3.0, 3.0, 10.0, 0.0, 0.0, 0.0]).collect();
        assert_eq!(
            found,
            [Detection {
                class: 0,
                score: 0.5,
                rect: Rect::new(5.0, 0.0, 15.0, 10.0)
            }]
        );
    }
}
