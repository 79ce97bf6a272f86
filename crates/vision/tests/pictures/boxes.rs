//! `Rect` and non-maximum suppression.

use proptest::prelude::*;
use thermoscope_vision::{Detection, Rect, nms, nms_per_class};

use crate::fixtures::seeded;

#[test]
fn geometry_matches_hand_worked_numbers() {
    let (a, b) = (
        Rect::new(0.0, 0.0, 4.0, 2.0),
        Rect::from_centre(4.0, 2.0, 4.0, 2.0),
    );
    assert_eq!(b, Rect::new(2.0, 1.0, 6.0, 3.0));
    assert_eq!((b.centre(), b.area()), ((4.0, 2.0), 8.0));
    assert_eq!((a.intersection(&b), a.iou(&b)), (2.0, 2.0 / 14.0));
    assert_eq!(a.hull(&b), Rect::new(0.0, 0.0, 6.0, 3.0));
    assert_eq!(
        b.translate(-3.0, 0.0).clip(9.0, 2.0),
        Rect::new(0.0, 1.0, 3.0, 2.0)
    );
    assert_eq!(b.scale(0.5, 2.0), Rect::new(1.0, 2.0, 3.0, 6.0));
    assert!(a.contains(4.0, 0.0) && !a.contains(4.1, 0.0));
}

#[test]
fn boxes_without_area_overlap_nothing() {
    let (point, backwards) = (Rect::new(1.0, 1.0, 1.0, 1.0), Rect::new(3.0, 3.0, 0.0, 0.0));
    assert_eq!((point.iou(&point), backwards.iou(&backwards)), (0.0, 0.0));
    assert_eq!(
        Rect::from_size(2, 2).iou(&Rect::new(5.0, 5.0, 7.0, 7.0)),
        0.0
    );
}

#[test]
fn nms_drops_what_is_not_finite_and_breaks_ties_by_index() {
    let unit = Rect::from_size(1, 1);
    let rects = [
        unit,
        unit,
        unit,
        unit.translate(f32::NAN, 0.0),
        unit.translate(5.0, 0.0),
    ];
    let scores = [f32::NAN, 0.5, 0.5, 0.9, 0.7];
    assert_eq!(nms(&rects, &scores, 0.5, 9), [4, 1]);
    assert_eq!(nms(&rects, &scores, 1.0, 9), [4, 1, 2]);
    assert_eq!(nms(&rects, &scores, 0.5, 1), [4]);
    assert!(nms(&rects, &scores, 0.5, 0).is_empty());
}

#[test]
fn classes_do_not_suppress_each_other() {
    let found = |class, score| Detection {
        class,
        score,
        rect: Rect::from_size(4, 4),
    };
    let kept = nms_per_class(vec![found(0, 0.5), found(1, 0.6), found(0, 0.9)], 0.5, 9);
    assert_eq!(kept, [found(0, 0.9), found(1, 0.6)]);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_box_is_kept_exactly_when_no_better_kept_box_overlaps_it(
        boxes in prop::collection::vec((prop::array::uniform4(0f32..20.0), 0f32..1.0), 0..40),
        iou in 0f32..1.0,
    ) {
        let (rects, scores): (Vec<Rect>, Vec<f32>) = (boxes.iter())
            .map(|&([x, y, width, height], score)| (Rect::from_centre(x, y, width, height), score))
            .unzip();
        let kept = nms(&rects, &scores, iou, usize::MAX);
        prop_assert!(kept.is_sorted_by(|&a, &b| scores[a] >= scores[b]));
        for (index, rect) in rects.iter().enumerate() {
            let beats = |&other: &usize| scores[other] > scores[index] && rects[other].iou(rect) > iou;
            prop_assert_eq!(kept.contains(&index), !kept.iter().any(beats));
        }
    }
}
