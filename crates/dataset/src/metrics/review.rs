//! Where a detector goes wrong, at IoU 0.5 and at the threshold that suits each class best.

use std::collections::BTreeMap;

use thermoscope_vision::{Detection, Rect};

use super::{
    MAX_DETECTIONS,
    curve::Curve,
    matching::{ANY_SIZE, Rule, Scene},
    verdict::{IOU, Judgement, Verdict, judge},
};
use crate::{Labels, Object};

/// The threshold of a class that is never found.
const FALLBACK: f32 = 0.5;

/// How many mistakes of each kind are kept.
const WORST: usize = 12;

/// A threshold, and what it gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operating {
    /// The lowest score that is kept.
    pub threshold: f32,
    /// The share of the kept detections that are right.
    pub precision: f64,
    /// The share of the objects that they find.
    pub recall: f64,
}

impl Operating {
    /// The harmonic mean of precision and recall.
    pub fn f1(&self) -> f64 {
        2.0 * self.precision * self.recall / (self.precision + self.recall)
    }
}

/// How one class trades precision for recall.
#[derive(Clone, Debug, PartialEq)]
pub struct TradeOff {
    /// At recall 0, 0.01, … 1; their mean is AP. Empty if the class has no true box.
    pub precisions: Vec<f64>,
    /// Where F1 is highest; `None` if nothing is found.
    pub best: Option<Operating>,
}

/// An object that was missed, or a detection of nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mistake {
    /// The picture's index.
    pub picture: usize,
    /// The object's class, or the detection's.
    pub class: usize,
    /// Its box.
    pub rect: Rect,
    /// The detection's score. For a miss, that of the one that was too weak, or else 0.
    pub score: f32,
}

/// A closer look at what [`evaluate`](super::evaluate) scores.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    /// In class order.
    pub classes: Vec<TradeOff>,
    /// Counts by true and by detected class, where `None` is the background.
    pub confusion: BTreeMap<(Option<usize>, Option<usize>), usize>,
    /// The lowest scores first, and of equal ones the largest; one for each picture.
    pub misses: Vec<Mistake>,
    /// The highest scores first; one for each picture.
    pub false_alarms: Vec<Mistake>,
}

/// Reviews each picture's detections, which should go down to the lowest score.
pub fn review(frames: &[(Labels, Vec<Detection>)], classes: usize) -> Review {
    let mut review = Review {
        classes: (0..classes).map(|class| trade_off(frames, class)).collect(),
        ..Review::default()
    };
    for (picture, (labels, found)) in frames.iter().enumerate() {
        review.add(picture, labels, found);
    }
    review
}

fn trade_off(frames: &[(Labels, Vec<Detection>)], class: usize) -> TradeOff {
    let scenes: Vec<_> = frames
        .iter()
        .map(|(labels, found)| Scene::new(labels, found, class))
        .collect();
    let (ranked, objects) = super::matching::rank(&scenes, Rule::Coco, IOU, ANY_SIZE);
    let (mut kept, mut hits, mut best) = (0, 0, None::<Operating>);
    // A threshold cannot part equal scores.
    for equal in ranked.chunk_by(|a, b| a.0 == b.0) {
        kept += equal.len();
        hits += equal.iter().filter(|(_, hit)| *hit).count();
        let here = Operating {
            threshold: equal[0].0,
            precision: hits as f64 / kept as f64,
            recall: hits as f64 / objects as f64,
        };
        if hits > 0 && best.is_none_or(|best| here.f1() > best.f1()) {
            best = Some(here);
        }
    }
    let curve = Curve::new(ranked.iter().map(|(_, hit)| *hit), objects);
    TradeOff {
        precisions: curve.precisions(101).filter(|_| objects > 0).collect(),
        best,
    }
}

impl Review {
    /// The lowest score of `class` that is kept.
    pub fn threshold(&self, class: usize) -> f32 {
        self.classes
            .get(class)
            .and_then(|class| class.best)
            .map_or(FALLBACK, |best| best.threshold)
    }

    fn count(&mut self, truth: Option<usize>, detected: Option<usize>) {
        *self.confusion.entry((truth, detected)).or_default() += 1;
    }

    fn add(&mut self, picture: usize, labels: &Labels, found: &[Detection]) {
        let mistake = |class, rect, score| Mistake {
            picture,
            class,
            rect,
            score,
        };
        let (mut misses, mut alarms) = (Vec::new(), Vec::new());
        let Judgement { verdicts, objects } = judge(labels, found, MAX_DETECTIONS);
        for (found, verdict) in found.iter().zip(verdicts) {
            if verdict == Verdict::FalseAlarm && found.score >= self.threshold(found.class) {
                alarms.push(mistake(found.class, found.rect, found.score));
            }
        }
        for (Object { class, rect, .. }, score) in objects {
            match score.unwrap_or(0.0) {
                score if score >= self.threshold(class) => self.count(Some(class), Some(class)),
                score => misses.push(mistake(class, rect, score)),
            }
        }
        keep_worst(&mut self.misses, &mut misses, |miss| {
            (miss.score, -miss.rect.area())
        });
        keep_worst(&mut self.false_alarms, &mut alarms, |alarm| {
            (-alarm.score, 0.0)
        });
        for alarm in alarms {
            let mistaken = misses
                .iter()
                .position(|miss| miss.rect.iou(&alarm.rect) >= IOU && miss.class != alarm.class);
            let truth = mistaken.map(|miss| misses.swap_remove(miss).class);
            self.count(truth, Some(alarm.class));
        }
        for miss in misses {
            self.count(Some(miss.class), None);
        }
    }
}

/// Sorts one picture's mistakes by rising `key`, and offers the first to `worst`.
fn keep_worst(worst: &mut Vec<Mistake>, new: &mut [Mistake], key: fn(&Mistake) -> (f32, f32)) {
    let order = |a: &Mistake, b: &Mistake| {
        let (a, b) = (key(a), key(b));
        a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
    };
    new.sort_by(order);
    worst.extend(new.first());
    worst.sort_by(order);
    worst.truncate(WORST);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::evaluate;

    fn square(x: f32) -> Rect {
        Rect::new(x, 0.0, x + 10.0, 10.0)
    }

    #[test]
    fn a_worked_case_has_its_thresholds_confusion_and_mistakes() {
        let objects = |all: &[(usize, f32)]| {
            Labels::new(
                all.iter()
                    .map(|&(class, x)| Object::new(class, square(x)))
                    .collect(),
            )
        };
        let found = |class, score, x| Detection {
            class,
            score,
            rect: square(x),
        };
        let mut second = objects(&[(0, 0.0), (0, 20.0), (1, 40.0)]);
        second.add_region(square(80.0), None);
        let frames = [
            (
                objects(&[(0, 0.0), (1, 20.0)]),
                vec![
                    found(0, 0.9, 0.0),
                    found(0, 0.8, 20.0),
                    found(1, 0.95, 60.0),
                ],
            ),
            (
                second,
                [
                    (0, 0.7, 0.0),
                    (0, 0.99, 80.0),
                    (0, 0.3, 100.0),
                    (0, 0.3, 120.0),
                    (0, 0.3, 140.0),
                    (0, 0.3, 20.0),
                    (1, 0.6, 40.0),
                ]
                .map(|(class, score, x)| found(class, score, x))
                .into(),
            ),
        ];
        let review = review(&frames, 3);
        let best = |threshold, precision, recall| {
            Some(Operating {
                threshold,
                precision,
                recall,
            })
        };
        assert_eq!(review.classes[0].best, best(0.7, 2.0 / 3.0, 2.0 / 3.0));
        assert_eq!(review.classes[1].best, best(0.6, 0.5, 0.5));
        assert_eq!(
            review.classes[2],
            TradeOff {
                precisions: Vec::new(),
                best: None
            }
        );
        assert_eq!(
            Some(review.classes[0].precisions.iter().sum::<f64>() / 101.0),
            evaluate(&frames, 3).classes[0].ap50
        );
        assert_eq!(
            Vec::from_iter(review.confusion),
            [
                ((None, Some(1)), 1),
                ((Some(0), None), 1),
                ((Some(0), Some(0)), 2),
                ((Some(1), Some(0)), 1),
                ((Some(1), Some(1)), 1),
            ]
        );
        let brief = |all: &[Mistake]| {
            Vec::from_iter(all.iter().map(|one| (one.picture, one.class, one.score)))
        };
        assert_eq!(brief(&review.misses), [(0, 1, 0.0), (1, 0, 0.3)]);
        assert_eq!(brief(&review.false_alarms), [(0, 1, 0.95)]);
    }
}
