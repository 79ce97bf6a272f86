//! A run's log as charts. However long the log is, only a few hundred points are kept.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use anyhow::Result;
use maud::{Html, html};
use serde::Deserialize;

use super::{
    chart::{Axis, COLOURS, Line, chart},
    section,
};

/// The most points of a line.
const POINTS: u64 = 200;

/// What is drawn of a line of the log.
#[derive(Deserialize)]
struct Logged {
    step: u64,
    learning_rate: Option<f64>,
    loss: Option<f64>,
    class_loss: Option<f64>,
    box_loss: Option<f64>,
    stage_two_loss: Option<f64>,
    map50: Option<f64>,
    #[serde(default)]
    ap50: BTreeMap<String, Option<f64>>,
}

/// The sums of the steps and of the values, and their count, in each stretch of the run.
#[derive(Clone, Default)]
struct Series(BTreeMap<u64, [f64; 3]>);

impl Series {
    fn add(&mut self, step: u64, steps: u64, value: Option<f64>) {
        if let Some(value) = value {
            let stretch = step.saturating_sub(1) / steps.div_ceil(POINTS).max(1);
            let [x, y, count] = self.0.entry(stretch).or_default();
            (*x, *y, *count) = (*x + step as f64, *y + value, *count + 1.0);
        }
    }

    fn line<'a>(&self, name: &'a str, colour: usize) -> Line<'a> {
        let points = self.0.values().map(|[x, y, count]| (x / count, y / count));
        Line {
            name,
            colour,
            points: points.collect(),
        }
    }
}

/// The charts of a log of so many steps.
pub(crate) fn history(log: &Path, steps: u64, classes: &[String]) -> Result<Html> {
    let mut figures: [Series; 6] = Default::default();
    // The mean needs a colour of its own.
    let named = classes.len() * usize::from(classes.len() < COLOURS);
    let mut by_class = vec![Series::default(); named];
    for line in BufReader::new(File::open(log)?).split(b'\n') {
        let Ok(line) = serde_json::from_slice::<Logged>(&line?) else {
            continue;
        };
        let values = [
            line.loss,
            line.class_loss,
            line.box_loss,
            line.stage_two_loss,
            line.learning_rate,
            line.map50,
        ];
        for (series, value) in figures.iter_mut().zip(values) {
            series.add(line.step, steps, value);
        }
        for (series, class) in by_class.iter_mut().zip(classes) {
            series.add(line.step, steps, line.ap50.get(class).copied().flatten());
        }
    }
    let [total, class, boxes, stage_two, rate, mean] = figures;
    let losses = [
        total.line("total", 5),
        class.line("scores", 1),
        boxes.line("boxes", 3),
        stage_two.line("stage two", 4),
    ];
    let rate = [rate.line("learning rate", 1)];
    let by_class = by_class.iter().zip(classes).enumerate();
    let mut scores: Vec<_> = by_class
        .map(|(class, (series, name))| series.line(name, class))
        .chain([mean.line("mean of all classes", COLOURS - 1)])
        .collect();
    scores.retain(|line| !line.points.is_empty());
    let over_time = |title, y, lines| chart(title, [Axis::steps(steps), y], lines);
    let charts = html! {
        div.charts {
            (over_time("Losses", Axis::fitting("loss", &losses), &losses)?)
            @if !scores.is_empty() {
                (over_time("AP over time", Axis::percent("AP at IoU 0.5"), &scores)?)
            }
            (over_time("Learning rate", Axis::fitting("", &rate), &rate)?)
        }
    };
    let explanation = "In a long run, each point is the mean of the steps about it.";
    Ok(section("Training", explanation, charts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_log_keeps_few_points_and_their_means() {
        let mut series = Series::default();
        for step in 1..=1_000_000 {
            series.add(step, 1_000_000, Some((step % 2) as f64));
        }
        let points = series.line("", 0).points;
        assert_eq!((points.len(), points[0]), (200, (2500.5, 0.5)));
    }
}
