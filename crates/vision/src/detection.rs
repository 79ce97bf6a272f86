//! Detections, and the suppression of duplicates among them.

use serde::{Deserialize, Serialize};

use crate::Rect;

/// One object that a detector found.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detection {
    /// An index into the detector's class names.
    pub class: usize,
    /// Confidence, from 0 to 1.
    pub score: f32,
    /// Where it is, in the upright picture's pixels.
    pub rect: Rect,
}

/// Greedy non-maximum suppression: the indices of at most `limit` boxes, best first, no two of
/// which have an IoU above `iou`. Ties go to the lower index; non-finite entries are dropped.
///
/// # Panics
/// If there is not one score for each box.
pub fn nms(rects: &[Rect], scores: &[f32], iou: f32, limit: usize) -> Vec<usize> {
    assert_eq!(rects.len(), scores.len(), "each box needs one score");
    suppress(rects.iter().zip(scores), limit, |a, b| {
        rects[a].iou(&rects[b]) > iou
    })
}

/// [`nms`] in which only boxes of the same class suppress each other. `limit` counts all classes.
pub fn nms_per_class(detections: Vec<Detection>, iou: f32, limit: usize) -> Vec<Detection> {
    let scored = detections.iter().map(|found| (&found.rect, &found.score));
    let kept = suppress(scored, limit, |a, b| {
        let (a, b) = (&detections[a], &detections[b]);
        a.class == b.class && a.rect.iou(&b.rect) > iou
    });
    kept.into_iter().map(|index| detections[index]).collect()
}

fn suppress<'a>(
    scored: impl Iterator<Item = (&'a Rect, &'a f32)>,
    limit: usize,
    clash: impl Fn(usize, usize) -> bool,
) -> Vec<usize> {
    let mut order: Vec<(usize, f32)> = scored
        .enumerate()
        .filter(|(_, (rect, score))| rect.is_finite() && score.is_finite())
        .map(|(index, (_, &score))| (index, score))
        .collect();
    order.sort_by(|a, b| b.1.total_cmp(&a.1));

    let mut kept = Vec::new();
    for (index, _) in order {
        if kept.len() == limit {
            break;
        }
        if !kept.iter().any(|&better| clash(better, index)) {
            kept.push(index);
        }
    }
    kept
}
