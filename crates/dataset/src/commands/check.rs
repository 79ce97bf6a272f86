//! Looks at every label and every picture of a dataset.

use std::{fmt, path::Path};

use rayon::prelude::*;
use serde::Serialize;
use thermoscope_vision::{Frame, Rect};

use super::sheet;
use crate::{
    Classes, Dataset, Error, Labels, Problem, Sample, Severity, Split, Summary,
    folder::{Entry, Fingerprint, Listing, load_frame},
    formats::Units,
    metrics::SIZES,
    table::aligned,
};

/// How many pixels past the edge a box may reach without a warning.
const SLACK: f32 = 2.0;

/// The sizes of one class's boxes, in pixels.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BoxSizes {
    /// How many are small, medium and large by COCO's bounds.
    pub counts: [usize; 3],
    /// The least, median and greatest width; `None` if there is no box.
    pub widths: Option<[f32; 3]>,
    /// The same for height.
    pub heights: Option<[f32; 3]>,
}

/// What [`check`] found.
#[derive(Clone, Debug, Serialize)]
pub struct Checked {
    /// The counts, and every problem, errors first.
    pub summary: Summary,
    /// By class.
    pub sizes: Vec<BoxSizes>,
    /// A PNG of pictures from all over the dataset with their boxes, if any could be read.
    #[serde(skip)]
    pub sheet: Option<Vec<u8>>,
}

/// One readable picture.
struct Seen<'a> {
    entry: &'a Entry,
    labels: Labels,
    fingerprint: Fingerprint,
    problems: Vec<Problem>,
}

/// Reads all labels and decodes all pictures. It fails only if there is no dataset to report on;
/// see [`Checked::is_usable`].
pub fn check(path: &Path, classes: &Classes) -> Result<Checked, Error> {
    let listing = Listing::read(path)?;
    let mut summary = Dataset::new(path, &listing, classes).summary;
    let look = |entry| {
        let (frame, labels) = Sample::new(entry, classes).load()?;
        Ok::<_, Error>(Seen {
            entry,
            labels,
            fingerprint: Fingerprint::new(&frame),
            problems: misfits(entry, &frame),
        })
    };
    let mut seen = Vec::new();
    for result in listing.entries.par_iter().map(look).collect::<Vec<_>>() {
        match result {
            Ok(picture) => seen.push(picture),
            Err(error) => summary.problems.extend(error.problems),
        }
    }
    summary.problems.extend(
        seen.iter_mut()
            .flat_map(|picture| picture.problems.drain(..)),
    );
    summary.problems.extend(near_duplicates(&seen));
    summary.problems.sort();

    let thumbnail = |Seen { entry, labels, .. }: &Seen| {
        let picture = sheet::toned(&load_frame(&entry.image).ok()?);
        Some(sheet::thumbnail(
            &picture,
            labels,
            &entry.image,
            classes.names(),
        ))
    };
    let thumbnails: Vec<_> = sheet::spread(&seen).filter_map(thumbnail).collect();
    let sizes = (0..classes.names().len())
        .map(|class| BoxSizes::new(&seen, class))
        .collect();
    Ok(Checked {
        summary,
        sizes,
        sheet: sheet::png(&thumbnails, classes.names()),
    })
}

/// Signs that the labels were made for another picture.
fn misfits(entry: &Entry, frame: &Frame) -> Vec<Problem> {
    let (width, height, units) = (frame.width(), frame.height(), entry.annotation.units);
    let mut problems = Vec::new();
    if let Units::Pixels(Some(stated)) = units
        && stated != (width, height)
    {
        let message = format!(
            "says {}×{}, but {} is {width}×{height} when upright",
            stated.0,
            stated.1,
            entry.image.display()
        );
        problems.push(Problem::warning(&entry.source, message));
    }
    let allowed = Rect::new(-SLACK, -SLACK, width as f32 + SLACK, height as f32 + SLACK);
    for mark in &entry.annotation.marks {
        let rect = units.to_pixels(mark.rect, width, height);
        let fate = match rect.intersection(&frame.bounds()) > 0.0 {
            false => "lies outside the picture and is dropped",
            true if rect.overlap(&allowed) != rect => {
                "reaches past the picture's edge and is clipped"
            }
            true => continue,
        };
        problems.push(
            Problem::warning(&entry.source, format!("a box of {} {fate}", mark.name)).at(mark.line),
        );
    }
    problems
}

/// A warning for each held-back picture that looks like one in an earlier split.
fn near_duplicates(seen: &[Seen]) -> Vec<Problem> {
    let twin = |picture: &Seen| {
        let mut earlier = seen
            .iter()
            .filter(|other| other.entry.split < picture.entry.split);
        let twin = earlier
            .find(|other| other.fingerprint.is_like(&picture.fingerprint))?
            .entry;
        let (own, other) = (picture.entry.split?.name(), twin.split?.name());
        let message = format!(
            "this {own} picture is nearly identical to the {other} picture {}",
            twin.image.display()
        );
        Some(Problem::warning(&picture.entry.image, message))
    };
    seen.par_iter()
        .filter(|picture| picture.entry.split > Some(Split::Train))
        .filter_map(twin)
        .collect()
}

impl BoxSizes {
    fn new(seen: &[Seen], class: usize) -> Self {
        let objects = seen
            .iter()
            .flat_map(|picture| &picture.labels.objects)
            .filter(|object| object.class == class);
        let rects: Vec<_> = objects.map(|object| object.rect).collect();
        let range = |side: fn(&Rect) -> f32| {
            let mut sides: Vec<_> = rects.iter().map(side).collect();
            sides.sort_by(f32::total_cmp);
            Some([*sides.first()?, sides[sides.len() / 2], *sides.last()?])
        };
        let counts = SIZES.map(|(from, to)| {
            rects
                .iter()
                .filter(|rect| (from..to).contains(&rect.area()))
                .count()
        });
        Self {
            counts,
            widths: range(Rect::width),
            heights: range(Rect::height),
        }
    }
}

impl Checked {
    /// Whether there is no error, so that training can read every picture and label.
    pub fn is_usable(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    fn count(&self, severity: Severity) -> usize {
        self.summary
            .problems
            .iter()
            .filter(|problem| problem.severity == severity)
            .count()
    }
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for problem in &self.summary.problems {
            writeln!(f, "{problem}")?;
        }
        let range = |sides: Option<[f32; 3]>| {
            sides.map_or("-".into(), |[least, median, most]| {
                format!("{least:.0}/{median:.0}/{most:.0}")
            })
        };
        let row = |(name, sizes): (&String, &BoxSizes)| {
            let [small, medium, large] = sizes.counts.map(|count| count.to_string());
            vec![
                name.clone(),
                small,
                medium,
                large,
                range(sizes.widths),
                range(sizes.heights),
            ]
        };
        let heading = [
            "boxes",
            "small",
            "medium",
            "large",
            "width min/median/max",
            "height min/median/max",
        ];
        let sizes = aligned(
            heading,
            self.summary.classes.iter().zip(&self.sizes).map(row),
        );
        writeln!(f, "{}\n\n{sizes}\n", self.summary.overview())?;
        write!(
            f,
            "errors: {}, warnings: {}",
            self.count(Severity::Error),
            self.count(Severity::Warning)
        )
    }
}
