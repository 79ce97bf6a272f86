//! Decides which detections are hits, which are false alarms, and which count neither way.

use thermoscope_vision::{Detection, Rect};

use super::{MAX_DETECTIONS, curve::Curve};
use crate::{Labels, Object, labels::share_in};

pub(super) const ANY_SIZE: (f32, f32) = (0.0, f32::MAX);

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// A detection takes the best unclaimed box that it overlaps by at least the threshold.
    Coco,
    /// A detection is judged by the box that it overlaps most, which must exceed the threshold.
    Voc,
}

pub(super) enum Outcome {
    /// Of the scene's object with this index.
    Hit(usize),
    FalseAlarm,
    Excused,
}

/// One class in one picture.
pub(super) struct Scene {
    pub objects: Vec<Object>,
    /// The best first.
    candidates: Vec<Candidate>,
}

pub(super) struct Candidate {
    /// Its place among the picture's detections.
    pub index: usize,
    pub found: Detection,
    /// The index and IoU of each object that it touches.
    overlaps: Vec<(usize, f32)>,
    /// The largest share of it that lies in one ignore region.
    ignored: f32,
}

impl Scene {
    pub(super) fn new(labels: &Labels, detections: &[Detection], class: usize) -> Self {
        Self::with_limit(labels, detections, class, MAX_DETECTIONS)
    }

    pub(super) fn with_limit(
        labels: &Labels,
        detections: &[Detection],
        class: usize,
        most: usize,
    ) -> Self {
        let objects: Vec<_> = labels
            .objects
            .iter()
            .filter(|object| object.class == class)
            .copied()
            .collect();
        let regions: Vec<Rect> = labels
            .regions()
            .filter(|(_, of)| of.is_none_or(|of| of == class))
            .map(|(rect, _)| rect)
            .collect();
        let mut detections: Vec<_> = detections
            .iter()
            .enumerate()
            .filter(|(_, found)| {
                found.class == class && found.score.is_finite() && found.rect.area().is_finite()
            })
            .collect();
        detections.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
        let candidate = |(index, &found): (usize, &Detection)| Candidate {
            index,
            found,
            overlaps: (objects
                .iter()
                .map(|object| found.rect.iou(&object.rect))
                .enumerate())
            .filter(|(_, iou)| *iou > 0.0)
            .collect(),
            ignored: regions
                .iter()
                .map(|region| share_in(found.rect, *region))
                .fold(0.0, f32::max),
        };
        let candidates = detections.into_iter().take(most).map(candidate).collect();
        Self {
            objects,
            candidates,
        }
    }

    pub(super) fn detections(&self) -> usize {
        self.candidates.len()
    }

    fn claims(&self, threshold: f32, size: (f32, f32)) -> Claims<'_> {
        Claims {
            objects: &self.objects,
            claimed: vec![false; self.objects.len()],
            threshold,
            size,
        }
    }

    /// Each detection, best first, and what it is at one IoU threshold, for objects whose area is
    /// within `size`.
    pub(super) fn judge(
        &self,
        rule: Rule,
        threshold: f32,
        size: (f32, f32),
    ) -> impl Iterator<Item = (&Candidate, Outcome)> {
        let mut claims = self.claims(threshold, size);
        self.candidates.iter().map(move |candidate| {
            let outcome = match rule {
                Rule::Coco => claims.coco(candidate),
                Rule::Voc => claims.voc(candidate),
            };
            (candidate, outcome)
        })
    }
}

/// The state of matching in one scene.
struct Claims<'a> {
    objects: &'a [Object],
    claimed: Vec<bool>,
    threshold: f32,
    size: (f32, f32),
}

impl Claims<'_> {
    fn fits(&self, area: f32) -> bool {
        (self.size.0..=self.size.1).contains(&area)
    }

    fn counts(&self, index: usize) -> bool {
        !self.objects[index].difficult && self.fits(self.objects[index].rect.area())
    }

    fn coco(&mut self, candidate: &Candidate) -> Outcome {
        let best = |counts: bool| {
            (candidate.overlaps.iter().copied())
                .filter(|&(index, iou)| {
                    iou >= self.threshold && !self.claimed[index] && self.counts(index) == counts
                })
                .max_by(|a, b| a.1.total_cmp(&b.1))
        };
        match (best(true), best(false)) {
            (Some((index, _)), _) => {
                self.claimed[index] = true;
                Outcome::Hit(index)
            }
            (None, Some((index, iou))) if iou > candidate.ignored => {
                // A box of another size excuses one detection, and a difficult one any number.
                self.claimed[index] = !self.objects[index].difficult;
                Outcome::Excused
            }
            _ if candidate.ignored >= self.threshold || !self.fits(candidate.found.rect.area()) => {
                Outcome::Excused
            }
            _ => Outcome::FalseAlarm,
        }
    }

    fn voc(&mut self, candidate: &Candidate) -> Outcome {
        let best = candidate
            .overlaps
            .iter()
            .copied()
            .rev()
            .max_by(|a, b| a.1.total_cmp(&b.1));
        match best.filter(|(_, iou)| *iou > self.threshold) {
            Some((index, _)) if !self.counts(index) => Outcome::Excused,
            Some((index, _)) if !self.claimed[index] => {
                self.claimed[index] = true;
                Outcome::Hit(index)
            }
            _ if candidate.ignored > self.threshold => Outcome::Excused,
            _ => Outcome::FalseAlarm,
        }
    }
}

/// The score of each detection that counts and whether it is a hit, best first; and how many
/// objects count.
pub(super) fn rank(
    scenes: &[Scene],
    rule: Rule,
    threshold: f32,
    size: (f32, f32),
) -> (Vec<(f32, bool)>, usize) {
    let (mut judged, mut objects) = (Vec::new(), 0);
    for scene in scenes {
        let claims = scene.claims(threshold, size);
        objects += (0..scene.objects.len())
            .filter(|&index| claims.counts(index))
            .count();
        for (Candidate { found, .. }, outcome) in scene.judge(rule, threshold, size) {
            match outcome {
                Outcome::Hit(_) => judged.push((found.score, true)),
                Outcome::FalseAlarm => judged.push((found.score, false)),
                Outcome::Excused => {}
            }
        }
    }
    judged.sort_by(|a, b| b.0.total_cmp(&a.0));
    (judged, objects)
}

/// Matches every scene at one IoU threshold, for objects whose area is within `size`.
pub(super) fn curve(scenes: &[Scene], rule: Rule, threshold: f32, size: (f32, f32)) -> Curve {
    let (ranked, objects) = rank(scenes, rule, threshold, size);
    Curve::new(ranked.into_iter().map(|(_, hit)| hit), objects)
}
