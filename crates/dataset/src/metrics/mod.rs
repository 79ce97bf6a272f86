//! Average precision and miss rate. Every figure runs from 0 to 1.

mod curve;
mod matching;
mod review;
mod table;
mod verdict;

use serde::Serialize;
use thermoscope_vision::Detection;

use self::matching::{ANY_SIZE, Rule, Scene};
pub use self::{
    review::{Mistake, Operating, Review, TradeOff, review},
    verdict::{Judgement, Verdict, judge},
};
use crate::Labels;

/// The most detections of one class that count in one picture, as in COCO.
pub const MAX_DETECTIONS: usize = 100;

/// COCO's bounds on a box's area in px², both included: small, medium and large.
pub const SIZES: [(f32, f32); 3] = [
    (0.0, 32.0 * 32.0),
    (32.0 * 32.0, 96.0 * 96.0),
    (96.0 * 96.0, f32::MAX),
];

/// A figure for each of COCO's object sizes; `None` where no true box has that size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct BySize {
    /// Up to 32×32 px.
    pub small: Option<f64>,
    /// Up to 96×96 px.
    pub medium: Option<f64>,
    /// Above that.
    pub large: Option<f64>,
}

/// AP with VOC's matching, in which a detection can only claim the box that it overlaps most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Voc {
    /// The area under the precision envelope, as in VOC 2010 and later.
    pub all_point: Option<f64>,
    /// The envelope's mean at 11 recalls, as in VOC 2007.
    pub eleven_point: Option<f64>,
}

/// The figures of one class, or their means over classes. `None` where there is no true box.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Scores {
    /// True boxes that are not difficult.
    pub objects: usize,
    /// Detections that were scored.
    pub detections: usize,
    /// True boxes found at IoU 0.5, at any score.
    pub found: usize,
    /// COCO's 101-point AP at IoU 0.3.
    pub ap30: Option<f64>,
    /// The same at IoU 0.5.
    pub ap50: Option<f64>,
    /// Its mean over IoU 0.5, 0.55, … 0.95.
    pub ap50_95: Option<f64>,
    /// `ap50` by object size.
    pub ap50_by_size: BySize,
    /// `ap50_95` by object size.
    pub ap50_95_by_size: BySize,
    /// VOC's rules at IoU 0.3.
    pub voc30: Voc,
    /// VOC's rules at IoU 0.5.
    pub voc50: Voc,
    /// The log-average miss rate at IoU 0.5, over 0.01 to 1 false alarms a picture.
    pub miss_rate: Option<f64>,
}

/// How well detections match the labels. Classes with no true box are left out of every mean.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Evaluation {
    /// The mean of COCO's 101-point AP at IoU 0.5; 0 if there is no true box at all.
    pub map50: f64,
    /// The same at IoU 0.3.
    pub map30: f64,
    /// The same over IoU 0.5 to 0.95.
    pub map50_95: f64,
    /// How many pictures were scored.
    pub frames: usize,
    /// Each class's figures, in class order.
    pub classes: Vec<Scores>,
    /// The mean of each figure over the classes, and the sum of each count.
    pub mean: Scores,
}

/// Scores each picture's detections against its labels.
pub fn evaluate(frames: &[(Labels, Vec<Detection>)], classes: usize) -> Evaluation {
    let classes: Vec<_> = (0..classes)
        .map(|class| score_class(frames, class))
        .collect();
    let mean = mean_scores(&classes);
    Evaluation {
        map50: mean.ap50.unwrap_or(0.0),
        map30: mean.ap30.unwrap_or(0.0),
        map50_95: mean.ap50_95.unwrap_or(0.0),
        frames: frames.len(),
        classes,
        mean,
    }
}

fn score_class(frames: &[(Labels, Vec<Detection>)], class: usize) -> Scores {
    let scenes: Vec<_> = frames
        .iter()
        .map(|(labels, found)| Scene::new(labels, found, class))
        .collect();
    let curve = |rule, iou, size| matching::curve(&scenes, rule, iou, size);
    let ap = |iou, size| curve(Rule::Coco, iou, size).sampled_precision(101);
    let strict = |size| mean((10..20).map(|twentieths| ap(twentieths as f32 / 20.0, size)));
    let by_size = |[small, medium, large]: [Option<f64>; 3]| BySize {
        small,
        medium,
        large,
    };
    let voc = |iou| {
        let curve = curve(Rule::Voc, iou, ANY_SIZE);
        Voc {
            all_point: curve.area(),
            eleven_point: curve.sampled_precision(11),
        }
    };
    let main = curve(Rule::Coco, 0.5, ANY_SIZE);
    Scores {
        objects: main.objects(),
        detections: scenes.iter().map(Scene::detections).sum(),
        found: main.found(),
        ap30: ap(0.3, ANY_SIZE),
        ap50: main.sampled_precision(101),
        ap50_95: strict(ANY_SIZE),
        ap50_by_size: by_size(SIZES.map(|size| ap(0.5, size))),
        ap50_95_by_size: by_size(SIZES.map(strict)),
        voc30: voc(0.3),
        voc50: voc(0.5),
        miss_rate: main.log_average_miss_rate(frames.len()),
    }
}

fn mean_scores(classes: &[Scores]) -> Scores {
    let sum = |count: fn(&Scores) -> usize| classes.iter().map(count).sum();
    let over = |figure: &dyn Fn(&Scores) -> Option<f64>| mean(classes.iter().map(figure));
    let by_size = |of: fn(&Scores) -> BySize| BySize {
        small: over(&|scores| of(scores).small),
        medium: over(&|scores| of(scores).medium),
        large: over(&|scores| of(scores).large),
    };
    let voc = |of: fn(&Scores) -> Voc| Voc {
        all_point: over(&|scores| of(scores).all_point),
        eleven_point: over(&|scores| of(scores).eleven_point),
    };
    Scores {
        objects: sum(|scores| scores.objects),
        detections: sum(|scores| scores.detections),
        found: sum(|scores| scores.found),
        ap30: over(&|scores| scores.ap30),
        ap50: over(&|scores| scores.ap50),
        ap50_95: over(&|scores| scores.ap50_95),
        ap50_by_size: by_size(|scores| scores.ap50_by_size),
        ap50_95_by_size: by_size(|scores| scores.ap50_95_by_size),
        voc30: voc(|scores| scores.voc30),
        voc50: voc(|scores| scores.voc50),
        miss_rate: over(&|scores| scores.miss_rate),
    }
}

fn mean(figures: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let figures: Vec<_> = figures.flatten().collect();
    (!figures.is_empty()).then(|| figures.iter().sum::<f64>() / figures.len() as f64)
}
