//! How well detections match the labels, and where they do not.

use std::{cmp::Reverse, collections::BTreeMap};

use anyhow::Result;
use maud::{Html, html};
use thermoscope_dataset::{
    Labels, Sample,
    metrics::{Evaluation, Mistake, Review, Scores, evaluate, review},
};
use thermoscope_vision::{Detection, Rect, ToneMap};

use super::{
    chart::{Axis, COLOURS, Line, chart},
    legend,
    picture::Picture,
    section, tag,
};

/// The most classes in the confusion matrix, and the most charts of curves.
const MOST: usize = 16;

/// Pictures, what a detector found in them, and its scores.
pub struct Scored {
    samples: Vec<Sample>,
    frames: Vec<(Labels, Vec<Detection>)>,
    /// The scores.
    pub scores: Evaluation,
}

fn percent(share: Option<f64>) -> String {
    share.map_or("–".into(), |share| format!("{:.1}", 100.0 * share))
}

impl Scored {
    /// Scores the labels and detections of each sample.
    pub fn new(
        samples: Vec<Sample>,
        frames: Vec<(Labels, Vec<Detection>)>,
        classes: usize,
    ) -> Self {
        Self {
            scores: evaluate(&frames, classes),
            samples,
            frames,
        }
    }

    pub(crate) fn figures(&self, classes: &[String]) -> Result<Html> {
        let review = review(&self.frames, classes.len());
        let miss = |Mistake { class, score, .. }: &Mistake| match *score > 0.0 {
            true => format!("{}, which scored only {score:.2}", classes[*class]),
            false => format!("{}, not found", classes[*class]),
        };
        let alarm = |alarm: &Mistake| format!("{} {:.2}", classes[alarm.class], alarm.score);
        Ok(html! {
            (section(
                "Scores",
                "AP is COCO's, in percent. The best threshold is the one with the highest F1 at IoU 0.5.",
                self.table(&review, classes),
            ))
            (section(
                "Precision, recall and confusion",
                "At IoU 0.5. The matrix, the misses and the false alarms take each class at its best threshold.",
                html! { div.charts { (curves(&review, classes)?) (confusion(&review, classes)) } },
            ))
            (section(
                "Worst misses",
                "The missed object is in red: the lowest scores first, then the largest.",
                self.mistakes(&review.misses, classes, miss),
            ))
            (section(
                "Worst false alarms",
                "The detection is in red, the highest scores first. One that looks right lacks a label, or fits it badly.",
                self.mistakes(&review.false_alarms, classes, alarm),
            ))
        })
    }

    fn table(&self, review: &Review, classes: &[String]) -> Html {
        let figures = |scores: &Scores| {
            html! {
                td { (scores.objects) }
                @for share in [scores.ap50, scores.ap50_95] { td { (percent(share)) } }
            }
        };
        let headings = [
            "Boxes",
            "AP50",
            "AP50:95",
            "Best threshold",
            "Precision",
            "Recall",
            "F1",
        ];
        html! {
            div.scroll { table.scores {
                thead { tr { th { "Class" } @for heading in headings { th { (heading) } } } }
                tbody {
                    @for (class, name) in classes.iter().enumerate() {
                        @let best = review.classes[class].best;
                        tr {
                            th { (tag(class, name)) }
                            (figures(&self.scores.classes[class]))
                            // Rounded down, so that it keeps the detection that set it.
                            td { (best.map_or("–".into(), |best| format!("{:.3}", (best.threshold * 1e3).floor() / 1e3))) }
                            td { (percent(best.map(|best| best.precision))) }
                            td { (percent(best.map(|best| best.recall))) }
                            td { (percent(best.map(|best| best.f1()))) }
                        }
                    }
                }
                tfoot { tr { th { "All" } (figures(&self.scores.mean)) td colspan="4" {} } }
            } }
        }
    }

    fn mistakes(
        &self,
        all: &[Mistake],
        classes: &[String],
        caption: impl Fn(&Mistake) -> String,
    ) -> Html {
        let labels = |mistake: &Mistake| &self.frames[mistake.picture].0;
        let draw = |mistake: &Mistake| {
            let sample = &self.samples[mistake.picture];
            let Ok((frame, _)) = sample.load() else {
                return html! { p { (sample.image.display()) " can no longer be read." } };
            };
            let picture = Picture {
                window: surroundings(mistake.rect, frame.bounds()),
                labels: labels(mistake),
                marked: Some(mistake.rect),
                file: &sample.image,
                caption: caption(mistake),
            };
            let curve = ToneMap::default().fit(&frame);
            picture.draw(|window, width, height| frame.view(&curve, window, width, height))
        };
        let occurring = all.iter().flat_map(|mistake| &labels(mistake).objects);
        html! {
            @if all.is_empty() { p { "There are none." } } @else {
                (legend(occurring.map(|object| object.class), classes))
                div.pictures { @for mistake in all { (draw(mistake)) } }
            }
        }
    }
}

/// The whole picture, or for a small box the part about it.
fn surroundings(rect: Rect, bounds: Rect) -> Rect {
    let share = (rect.width() / bounds.x1).max(rect.height() / bounds.y1);
    let [width, height] = [bounds.x1, bounds.y1].map(|side| side * (5.0 * share).clamp(0.4, 1.0));
    let (x, y) = rect.centre();
    let within = |centre: f32, side: f32, end: f32| centre.max(side / 2.0).min(end - side / 2.0);
    Rect::from_centre(
        within(x, width, bounds.x1),
        within(y, height, bounds.y1),
        width,
        height,
    )
}

/// A chart for each run of classes whose colours differ.
fn curves(review: &Review, classes: &[String]) -> Result<Html> {
    let line = |class: usize| Line {
        name: &classes[class],
        colour: class,
        points: (0..)
            .zip(&review.classes[class].precisions)
            .map(|(percent, precision)| (f64::from(percent) / 100.0, *precision))
            .collect(),
    };
    let mut lines: Vec<_> = (0..classes.len()).map(line).collect();
    lines.retain(|line| !line.points.is_empty());
    Ok(html! {
        @for lines in lines.chunk_by(|a, b| a.colour / COLOURS == b.colour / COLOURS).take(MOST) {
            (chart("Precision–recall curves", ["recall", "precision"].map(Axis::percent), lines)?)
        }
    })
}

fn confusion(review: &Review, classes: &[String]) -> Html {
    let (mut totals, mut row_totals) = (BTreeMap::new(), BTreeMap::new());
    for (&(truth, detected), count) in &review.confusion {
        *row_totals.entry(truth).or_insert(0) += count;
        for class in truth.into_iter().chain(detected) {
            *totals.entry(class).or_insert(0) += count;
        }
    }
    let mut shown: Vec<usize> = totals.keys().copied().collect();
    shown.sort_by_key(|class| Reverse(totals[class]));
    shown.truncate(MOST);
    shown.sort_unstable();
    let shown: Vec<_> = shown.into_iter().map(Some).chain([None]).collect();
    let name = |class: Option<usize>| class.map_or("nothing", |class| &classes[class]);
    html! {
        figure.chart {
            figcaption {
                "Confusion matrix"
                @if totals.len() > MOST { " of the " (MOST) " commonest classes" }
            }
            div.scroll { table.confusion {
                tr { th { small { "true ↓ found →" } } @for &class in &shown { th { (name(class)) } } }
                @for &truth in &shown {
                    tr {
                        th { (name(truth)) }
                        @for &detected in &shown {
                            @if let Some(&count) = review.confusion.get(&(truth, detected)) {
                                @let share = 8 + 52 * count / row_totals[&truth];
                                td.right[truth == detected].wrong[truth != detected]
                                    style={ "--share:" (share) "%" } { (count) }
                            } @else {
                                td { @if truth.or(detected).is_some() { "0" } }
                            }
                        }
                    }
                }
            } }
        }
    }
}
