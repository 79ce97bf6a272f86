//! An evaluation as plain text.

use super::{Evaluation, Scores};
use crate::table::aligned;

type Column = (&'static str, fn(&Scores) -> Option<f64>);

const MAIN: [Column; 6] = [
    ("AP@0.3", |scores| scores.ap30),
    ("AP@0.5", |scores| scores.ap50),
    ("AP@0.5:0.95", |scores| scores.ap50_95),
    ("small@0.5", |scores| scores.ap50_by_size.small),
    ("medium@0.5", |scores| scores.ap50_by_size.medium),
    ("large@0.5", |scores| scores.ap50_by_size.large),
];

const VOC: [Column; 5] = [
    ("VOC@0.3", |scores| scores.voc30.all_point),
    ("VOC@0.5", |scores| scores.voc50.all_point),
    ("11-point@0.3", |scores| scores.voc30.eleven_point),
    ("11-point@0.5", |scores| scores.voc50.eleven_point),
    ("miss rate@0.5", |scores| scores.miss_rate),
];

impl Evaluation {
    /// COCO's AP in percent, by IoU threshold and object size: a row for each class, and the mean.
    pub fn table(&self, names: &[String]) -> String {
        self.tabulate(names, &MAIN)
    }

    /// The same rows for VOC's two rules and the log-average miss rate.
    pub fn voc_table(&self, names: &[String]) -> String {
        self.tabulate(names, &VOC)
    }

    fn tabulate(&self, names: &[String], columns: &[Column]) -> String {
        let heading = ["class", "boxes"]
            .into_iter()
            .chain(columns.iter().map(|column| column.0));
        let row = |(name, scores): (&str, &Scores)| {
            let percent = |column: &Column| {
                column.1(scores).map_or("-".into(), |figure| format!("{:.1}", figure * 100.0))
            };
            [name.into(), scores.objects.to_string()]
                .into_iter()
                .chain(columns.iter().map(percent))
                .collect()
        };
        let rows = names
            .iter()
            .map(String::as_str)
            .zip(&self.classes)
            .chain([("all", &self.mean)]);
        aligned(heading, rows.map(row))
    }
}
