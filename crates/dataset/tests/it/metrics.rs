//! Hand-worked cases.

use thermoscope_dataset::{
    Classes, Labels, Object,
    metrics::{Scores, evaluate},
};
use thermoscope_vision::Detection;

use crate::{CAR, PERSON, rect};

const A: [i32; 4] = [0, 0, 10, 10];
const B: [i32; 4] = [100, 0, 150, 50];
const NOWHERE: [i32; 4] = [300, 300, 310, 310];

fn cars(boxes: &[[i32; 4]]) -> Labels {
    Labels::new(
        boxes
            .iter()
            .map(|edges| Object::new(CAR, rect(*edges)))
            .collect(),
    )
}

/// Cars, the best first.
fn ranked(boxes: &[[i32; 4]]) -> Vec<Detection> {
    (1..)
        .zip(boxes)
        .map(|(rank, edges)| Detection {
            class: CAR,
            score: 1.0 / rank as f32,
            rect: rect(*edges),
        })
        .collect()
}

fn score(labels: Labels, found: &[[i32; 4]]) -> Scores {
    evaluate(&[(labels, ranked(found))], 3)
        .classes
        .swap_remove(CAR)
}

#[track_caller]
fn assert_is(figure: Option<f64>, expected: f64) {
    assert!(
        (figure.unwrap() - expected).abs() < 1e-9,
        "{figure:?} is not {expected}"
    );
}

#[test]
fn hit_repeat_hit() {
    let scores = score(cars(&[A, B]), &[A, A, B]);
    assert_is(scores.ap50, (51.0 + 50.0 * 2.0 / 3.0) / 101.0);
    assert_is(scores.voc50.all_point, (1.0 + 2.0 / 3.0) / 2.0);
    assert_is(scores.voc50.eleven_point, (6.0 + 5.0 * 2.0 / 3.0) / 11.0);
    assert_eq!((scores.objects, scores.detections, scores.found), (2, 3, 2));
    let sizes = scores.ap50_by_size;
    assert_eq!(
        (sizes.small, sizes.medium, sizes.large),
        (Some(1.0), Some(1.0), None)
    );
}

#[test]
fn thresholds() {
    let at = |width| score(cars(&[A]), &[[0, 0, width, 10]]);
    assert_eq!((at(4).ap30, at(4).ap50), (Some(1.0), Some(0.0)));
    assert_eq!((at(5).ap50, at(5).voc50.all_point), (Some(1.0), Some(0.0)));
    assert_is(at(7).ap50_95, 0.5);
}

#[test]
fn only_coco_falls_back_on_the_second_best_box() {
    let scores = score(cars(&[A, [2, 0, 12, 10]]), &[A, A]);
    assert_eq!(
        (scores.ap50, scores.voc50.all_point),
        (Some(1.0), Some(0.5))
    );
}

#[test]
fn difficult_boxes_count_neither_way() {
    let mut labels = cars(&[A, B]);
    labels.objects[1].difficult = true;
    let scores = score(labels, &[B, B, A]);
    assert_eq!(
        (scores.objects, scores.ap50, scores.voc50.all_point),
        (1, Some(1.0), Some(1.0))
    );
}

#[test]
fn a_crowd_excuses_only_its_own_class() {
    for (class, expected) in [(None, 1.0), (Some(CAR), 1.0), (Some(PERSON), 0.5)] {
        let mut labels = cars(&[A]);
        labels.add_region(rect([200, 200, 400, 400]), class);
        assert_is(score(labels, &[NOWHERE, A]).ap50, expected);
    }
}

#[test]
fn only_a_hundred_detections_count() {
    let after = |misses: usize| score(cars(&[A]), &[vec![NOWHERE; misses], vec![A]].concat()).found;
    assert_eq!((after(99), after(100)), (1, 0));
}

#[test]
fn miss_rate_averages_nine_logarithms() {
    // One false alarm in ten pictures is a rate of 0.1, which five of the nine points allow.
    let mut frames = vec![(Labels::default(), Vec::new()); 9];
    frames.push((
        cars(&[A, B, [0, 50, 9, 59], [0, 80, 9, 89]]),
        ranked(&[A, NOWHERE, B]),
    ));
    let expected = ((4.0 * 0.75f64.ln() + 5.0 * 0.5f64.ln()) / 9.0).exp();
    assert_is(evaluate(&frames, 1).mean.miss_rate, expected);
}

#[test]
fn classes_with_no_true_box_are_left_out() {
    let mut found = ranked(&[A, B, A]);
    found[1].class = PERSON;
    found[2].score = f32::NAN;
    let evaluation = evaluate(&[(cars(&[A]), found)], 3);
    assert_eq!(
        (evaluation.map50, evaluation.classes[PERSON].ap50),
        (1.0, None)
    );
    let table = evaluation.table(Classes::street().names());
    assert_eq!(
        table
            .lines()
            .last()
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>(),
        ["all", "1", "100.0", "100.0", "100.0", "100.0", "-", "-"]
    );
    assert_eq!(evaluate(&[], 3).map50, 0.0);
}
