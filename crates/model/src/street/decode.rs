//! From views to detections, through both stages.

use thermoscope_kernels::is_cpu;
use thermoscope_vision::{Detection, Rect};

use super::{StageOne, Street, cells::Proposal};
use crate::{
    DetectError, Layers,
    deltas::HEAD,
    network::roi,
    readback::read,
    scores::{sigmoid, softmax},
    view::{Stopwatch, View, long_side},
};

/// The most proposals of one view that stage two judges.
const PROPOSALS: usize = 128;

/// Stage two does not look at proposals that score less than this.
const LOWEST_PROPOSAL: f32 = 0.02;

impl Street {
    /// The views share each stage's one read-back.
    pub async fn detect(
        &self,
        layers: &Layers,
        views: &[View],
        threshold: f32,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Vec<Vec<Detection>>, DetectError> {
        let Some(judge) = &self.judge else {
            return self.detect_alone(layers, views, threshold).await;
        };
        let ones: Vec<_> = views
            .iter()
            .map(|view| self.stage_one(layers, &view.input))
            .collect();
        let cells = read(ones.iter().map(|one| one.outputs.clone())).await?;
        watch.lap(|timings| &mut timings.stage_one);
        let proposed: Vec<_> = (0..views.len())
            .map(|view| proposals(&views[view], &ones[view], &cells[view], threshold))
            .collect();
        let asked = ones
            .iter()
            .zip(&proposed)
            .filter(|(_, proposals)| !proposals.is_empty());
        let outputs = asked.map(|(one, proposals)| {
            let mut rois: Vec<_> = proposals
                .iter()
                .map(|proposal| roi(0, &proposal.rect))
                .collect();
            if !is_cpu(&one.outputs.device()) {
                // One shape, so that a GPU compiles stage two once.
                rois.resize(PROPOSALS, Default::default());
            }
            judge.forward(layers, one, &rois)
        });
        let mut judged = read(outputs).await?.into_iter();
        let found = proposed.into_iter().map(|proposals| {
            let outputs = proposals
                .first()
                .and_then(|_| judged.next())
                .unwrap_or_default();
            let rows = proposals.into_iter().zip(outputs.chunks(self.classes + 5));
            rows.flat_map(|(proposal, row)| detections(proposal, row))
                .collect()
        });
        Ok(found.collect())
    }
}

/// The proposals that could end as detections of `view`.
fn proposals<'a>(
    view: &View,
    one: &StageOne,
    cells: &'a [f32],
    threshold: f32,
) -> Vec<Proposal<'a>> {
    // A final score is at most the root of stage one's, and stage two changes sizes little.
    let floor = threshold.powi(2).max(LOWEST_PROPOSAL);
    let all = one
        .cells(cells)
        .flat_map(|cells| cells.proposals(PROPOSALS, floor));
    all.filter(|proposal| long_side(&proposal.rect) > view.shortest / 1.5)
        .collect()
}

/// A detection of each class, given the proposal's row of stage two's outputs. The score is the
/// geometric mean of the stages' scores, and the box is the mean of their boxes.
fn detections<'a>(
    proposal: Proposal<'a>,
    outputs: &'a [f32],
) -> impl Iterator<Item = Detection> + 'a {
    let (logits, deltas) = outputs.split_at(proposal.logits.len() + 1);
    let (one, two) = (proposal.rect, HEAD.decode(&proposal.rect, deltas));
    let rect = Rect::new(
        one.x0.midpoint(two.x0),
        one.y0.midpoint(two.y0),
        one.x1.midpoint(two.x1),
        one.y1.midpoint(two.y1),
    );
    let scores = proposal
        .logits
        .iter()
        .zip(softmax(logits))
        .map(|(&one, two)| (sigmoid(one) * two).sqrt());
    scores
        .enumerate()
        .map(move |(class, score)| Detection { class, score, rect })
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
