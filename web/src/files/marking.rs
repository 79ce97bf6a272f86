//! Which of a picture's detections are hits, and which of its objects they hit.

use thermoscope_dataset::{Labels, metrics::review};
use thermoscope_vision::Detection;

use crate::protocol::{Marking, Truth, Verdict};

/// Shows `eval`'s matching one detection at a time, best first, with the objects that are still
/// unclaimed. So no verdict depends on a weaker detection, nor on the threshold.
pub(super) fn mark(labels: &Labels, found: &[Detection]) -> Marking {
    let (mut scene, mut claimed) = ([(labels.clone(), Vec::new())], Vec::new());
    let mut verdicts = Vec::new();
    for found in found {
        scene[0].1 = vec![Detection {
            score: 1.0,
            ..*found
        }];
        let review = review(&scene, found.class + 1);
        verdicts.push(if review.classes[found.class].best.is_some() {
            let objects = &mut scene[0].0.objects;
            let overlap = |index: &usize| objects[*index].rect.iou(&found.rect);
            let closest = (0..objects.len())
                .filter(|&index| objects[index].class == found.class && !objects[index].difficult)
                .max_by(|a, b| overlap(a).total_cmp(&overlap(b)));
            claimed.extend(closest.map(|index| (objects.remove(index), Some(found.score))));
            Verdict::Hit
        } else if review.false_alarms.is_empty() {
            Verdict::Excused
        } else {
            Verdict::FalseAlarm
        });
    }
    let unclaimed = scene[0].0.objects.iter().filter(|object| !object.difficult);
    claimed.extend(unclaimed.map(|&object| (object, None)));
    let truths = claimed.into_iter().map(|(object, found_at)| Truth {
        class: object.class,
        rect: object.rect,
        found_at,
    });
    Marking {
        verdicts,
        truths: truths.collect(),
    }
}
