//! What each detection in one picture is, at IoU 0.5.

use std::collections::BTreeSet;

use thermoscope_vision::Detection;

use super::matching::{ANY_SIZE, Outcome, Rule, Scene};
use crate::{Labels, Object};

pub(super) const IOU: f32 = 0.5;

/// What a detection is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The best one of an object.
    Hit,
    /// Of nothing, or of an object that has a better one.
    FalseAlarm,
    /// On a difficult object, or in a region to ignore.
    Excused,
}

/// One picture's detections against its labels. Nothing in it depends on a weaker detection, so it
/// holds at any threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// One for each detection, in their order.
    pub verdicts: Vec<Verdict>,
    /// Each object that is not difficult, class by class, and the score of the detection that hit it.
    pub objects: Vec<(Object, Option<f32>)>,
}

/// Matches as [`evaluate`](super::evaluate) does, with at `most` so many detections of each class.
/// The others are excused.
pub fn judge(labels: &Labels, found: &[Detection], most: usize) -> Judgement {
    let (mut verdicts, mut objects) = (vec![Verdict::Excused; found.len()], Vec::new());
    let labelled = labels.objects.iter().map(|object| object.class);
    let classes: BTreeSet<_> = labelled.chain(found.iter().map(|one| one.class)).collect();
    for class in classes {
        let scene = Scene::with_limit(labels, found, class, most);
        let mut scores = vec![None; scene.objects.len()];
        for (candidate, outcome) in scene.judge(Rule::Coco, IOU, ANY_SIZE) {
            verdicts[candidate.index] = match outcome {
                Outcome::Hit(object) => {
                    scores[object] = Some(candidate.found.score);
                    Verdict::Hit
                }
                Outcome::FalseAlarm => Verdict::FalseAlarm,
                Outcome::Excused => Verdict::Excused,
            };
        }
        let scored = scene.objects.into_iter().zip(scores);
        objects.extend(scored.filter(|(object, _)| !object.difficult));
    }
    Judgement { verdicts, objects }
}

#[cfg(test)]
mod tests {
    use thermoscope_vision::Rect;

    use super::{Verdict::*, *};

    #[test]
    fn verdicts_keep_the_detections_order() {
        let square = |x| Rect::new(x, 0.0, x + 10.0, 10.0);
        let [seen, unseen] = [(1, 0.0), (2, 20.0)].map(|(class, x)| Object::new(class, square(x)));
        let hard = Object {
            difficult: true,
            ..Object::new(1, square(40.0))
        };
        let labels = Labels::new(vec![hard, unseen, seen]);
        let found = [(1, 0.3, 0.0), (0, 0.9, 20.0), (1, 0.8, 1.0), (1, 0.5, 40.0)];
        let found = found.map(|(class, score, x)| Detection {
            class,
            score,
            rect: square(x),
        });
        let all = judge(&labels, &found, usize::MAX);
        assert_eq!(all.verdicts, [FalseAlarm, FalseAlarm, Hit, Excused]);
        assert_eq!(all.objects, [(seen, Some(0.8)), (unseen, None)]);
        assert_eq!(judge(&labels, &found, 2).verdicts[0], Excused);
    }
}
