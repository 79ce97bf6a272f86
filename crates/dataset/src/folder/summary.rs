//! What opening a dataset found.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    Layout, Listing, Problem, Sample, Severity, Split,
    listing::{NO_AREA, REPEATED},
    problem,
};
use crate::{Classes, Labels, Role, classes::key, table::aligned};

/// How much some pictures hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// All the pictures.
    pub pictures: usize,
    /// Those with no object.
    pub empty: usize,
    /// Objects, by class.
    pub objects: Vec<usize>,
    /// Ignore regions.
    pub regions: usize,
}

impl Counts {
    pub(crate) fn new<'a>(pictures: impl IntoIterator<Item = &'a Labels>, classes: usize) -> Self {
        let mut counts = Self {
            objects: vec![0; classes],
            ..Self::default()
        };
        for labels in pictures {
            counts.pictures += 1;
            counts.empty += usize::from(labels.objects.is_empty());
            counts.regions += labels.ignore.len();
            labels
                .objects
                .iter()
                .for_each(|object| counts.objects[object.class] += 1);
        }
        counts
    }

    /// A row for each of the named counts.
    pub(crate) fn table<'a>(
        rows: impl IntoIterator<Item = (&'a str, &'a Self)>,
        classes: &[String],
    ) -> String {
        let heading = ["", "pictures", "empty"]
            .into_iter()
            .chain(classes.iter().map(String::as_str))
            .chain(["ignored"]);
        let row = |(name, counts): (&str, &Self)| {
            let numbers = [
                &[counts.pictures, counts.empty],
                &counts.objects[..],
                &[counts.regions],
            ]
            .concat();
            [name.into()]
                .into_iter()
                .chain(numbers.iter().map(usize::to_string))
                .collect()
        };
        aligned(heading, rows.into_iter().map(row))
    }
}

/// What was read, and what was passed over. `Display` says it in a few lines.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// As it was given.
    pub path: PathBuf,
    /// The format that was found.
    pub layout: Layout,
    /// The classes that names were matched to.
    pub classes: Vec<String>,
    /// Each split that has pictures. A dataset with no split is all `Train`.
    pub splits: BTreeMap<Split, Counts>,
    /// Whether the dataset has splits of its own.
    pub is_split: bool,
    /// Boxes that an alias gave their class, by name: that class, and how many.
    pub aliased: BTreeMap<String, (String, usize)>,
    /// Boxes whose name matches no class, by name.
    pub dropped: BTreeMap<String, usize>,
    /// Boxes dropped for having no area.
    pub no_area: usize,
    /// Boxes dropped for being written twice.
    pub repeated: usize,
    /// In an opened dataset, only warnings.
    pub problems: Vec<Problem>,
}

impl Summary {
    pub(super) fn new(
        path: &Path,
        listing: &Listing,
        classes: &Classes,
        samples: [&[Sample]; 3],
    ) -> Self {
        let mut names = BTreeMap::<&str, usize>::new();
        for mark in listing
            .entries
            .iter()
            .flat_map(|entry| &entry.annotation.marks)
        {
            *names.entry(&mark.name).or_default() += 1;
        }
        let (mut aliased, mut dropped) = (BTreeMap::new(), BTreeMap::new());
        for (name, count) in names {
            match classes.role(name) {
                Role::Drop => drop(dropped.insert(name.into(), count)),
                Role::Class(class) if key(name) != key(&classes.names()[class]) => {
                    aliased.insert(name.into(), (classes.names()[class].clone(), count));
                }
                Role::Class(_) | Role::Ignore => {}
            }
        }
        let counts = samples
            .map(|samples| Counts::new(samples.iter().map(Sample::stated), classes.names().len()));
        let splits = [Split::Train, Split::Val, Split::Test]
            .into_iter()
            .zip(counts);
        let saying = |message: &str| {
            listing
                .problems
                .iter()
                .filter(|problem| problem.message == message)
                .count()
        };
        Self {
            path: path.into(),
            layout: listing.layout,
            classes: classes.names().to_vec(),
            splits: splits.filter(|(_, counts)| counts.pictures > 0).collect(),
            is_split: listing.entries.iter().any(|entry| entry.split.is_some()),
            aliased,
            dropped,
            no_area: saying(NO_AREA),
            repeated: saying(REPEATED),
            problems: listing.problems.clone(),
        }
    }

    /// The likely reason, if there is no object and no error to explain that.
    pub(super) fn why_no_box(&self) -> Option<String> {
        let any_object = self
            .splits
            .values()
            .any(|counts| counts.empty < counts.pictures);
        if any_object
            || self
                .problems
                .iter()
                .any(|problem| problem.severity == Severity::Error)
        {
            return None;
        }
        Some(if self.splits.is_empty() {
            "no label has its picture".into()
        } else if !self.dropped.is_empty() {
            format!(
                "its names ({}) match none of the classes ({}); change those, or add aliases",
                self.dropped_names(),
                self.classes.join(", ")
            )
        } else if self.no_area > 0 {
            "no box has any area; are the coordinates in the format's order?".into()
        } else if self.splits.values().any(|counts| counts.regions > 0) {
            "every box is a crowd or an ignore region".into()
        } else {
            "the label files are empty, or are not where the format keeps them".into()
        })
    }

    fn dropped_names(&self) -> String {
        self.dropped
            .iter()
            .map(|(name, count)| format!("{name} {count}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Everything but the problems.
    pub(crate) fn overview(&self) -> String {
        let name = |split: Split| if self.is_split { split.name() } else { "all" };
        let rows = self
            .splits
            .iter()
            .map(|(split, counts)| (name(*split), counts));
        let mut lines = vec![
            format!("{}: {}", self.path.display(), self.layout),
            Counts::table(rows, &self.classes),
        ];
        let aliased: Vec<_> = self
            .aliased
            .iter()
            .map(|(name, (class, count))| format!("{name} as {class} {count}"))
            .collect();
        let count = |count: usize| {
            if count > 0 {
                count.to_string()
            } else {
                String::new()
            }
        };
        let notes = [
            ("aliases", aliased.join(", ")),
            ("dropped classes", self.dropped_names()),
            ("dropped boxes with no area", count(self.no_area)),
            ("dropped repeated boxes", count(self.repeated)),
        ];
        lines.extend(
            notes
                .iter()
                .filter(|(_, note)| !note.is_empty())
                .map(|(what, note)| format!("{what}: {note}")),
        );
        lines.join("\n")
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.overview())?;
        if !self.problems.is_empty() {
            write!(f, "\n{}", problem::list(&self.problems, 5))?;
        }
        Ok(())
    }
}
