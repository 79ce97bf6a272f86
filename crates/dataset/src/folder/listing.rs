//! A dataset as its files state it, before names are matched to classes.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fmt,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{Error, Problem, Split};
use crate::{classes::key, formats::Annotation};

/// The way that a dataset is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// Pascal VOC XML.
    Voc,
    /// COCO JSON.
    Coco,
    /// YOLO text.
    Yolo,
    /// KAIST's bbGt text.
    Kaist,
    /// FLIR ADAS, first release: COCO.
    FlirV1,
    /// FLIR ADAS, second release: COCO.
    FlirV2,
    /// The aligned part of FLIR ADAS: VOC.
    FlirAligned,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Voc => "VOC",
            Self::Coco => "COCO",
            Self::Yolo => "YOLO",
            Self::Kaist => "KAIST",
            Self::FlirV1 => "FLIR ADAS v1",
            Self::FlirV2 => "FLIR ADAS v2",
            Self::FlirAligned => "FLIR-aligned",
        })
    }
}

/// One picture and what its label file says.
pub(crate) struct Entry {
    pub image: PathBuf,
    pub full_depth: Option<PathBuf>,
    /// The label file, or the picture where it has none.
    pub source: PathBuf,
    /// COCO's id for the picture.
    pub id: Option<String>,
    pub split: Option<Split>,
    pub annotation: Annotation,
}

impl Entry {
    pub(super) fn new(
        image: &Path,
        source: &Path,
        split: Option<Split>,
        annotation: Annotation,
    ) -> Self {
        Self {
            image: image.into(),
            full_depth: None,
            source: source.into(),
            id: None,
            split,
            annotation,
        }
    }
}

pub(crate) struct Listing {
    pub layout: Layout,
    /// The ids and names of the classes, where the format declares them.
    pub categories: Vec<(String, String)>,
    /// Once tidied, either all have a split or none has.
    pub entries: Vec<Entry>,
    pub problems: Vec<Problem>,
}

impl Listing {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            layout,
            categories: Vec::new(),
            entries: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// The value, if there is one; otherwise its problems are noted.
    pub(super) fn take<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result
            .map_err(|error| self.problems.extend(error.problems))
            .ok()
    }

    pub(super) fn extend(&mut self, entries: Vec<Result<Entry, Error>>) {
        for entry in entries {
            let entry = self.take(entry);
            self.entries.extend(entry);
        }
    }

    /// Every class name once: those that are declared in their order, and then the others sorted.
    pub(crate) fn names(&self) -> Vec<String> {
        let marks = self
            .entries
            .iter()
            .flat_map(|entry| &entry.annotation.marks);
        let used: BTreeSet<_> = marks.map(|mark| &mark.name).collect();
        let mut seen = HashSet::new();
        let names = self.categories.iter().map(|(_, name)| name).chain(used);
        names
            .filter(|name| seen.insert(key(name)))
            .cloned()
            .collect()
    }

    /// Applies the rules that hold in every format.
    pub(super) fn tidy(&mut self, path: &Path) {
        self.settle_splits(path);
        self.drop_repeated_pictures();
        for entry in &mut self.entries {
            entry.annotation.marks.retain(|mark| {
                let empty = mark.rect.area() <= 0.0;
                if empty {
                    self.problems
                        .push(Problem::warning(&entry.source, NO_AREA).at(mark.line));
                }
                !empty
            });
        }
    }

    /// Pictures in no split are the training split if there is no other, and else are left out.
    fn settle_splits(&mut self, path: &Path) {
        let placed: HashSet<_> = self
            .entries
            .iter()
            .filter(|entry| entry.split.is_some())
            .map(|entry| entry.image.clone())
            .collect();
        if placed.is_empty() {
            return;
        }
        self.entries
            .retain(|entry| entry.split.is_some() || !placed.contains(&entry.image));
        if self
            .entries
            .iter()
            .any(|entry| entry.split == Some(Split::Train))
        {
            let unplaced: Vec<_> = self
                .entries
                .extract_if(.., |entry| entry.split.is_none())
                .collect();
            if let Some(first) = unplaced.first() {
                let message = format!(
                    "pictures in no split are left out: {}, such as {}",
                    unplaced.len(),
                    first.image.display()
                );
                self.problems.push(Problem::warning(path, message));
            }
        }
        for entry in &mut self.entries {
            entry.split.get_or_insert(Split::Train);
        }
    }

    fn drop_repeated_pictures(&mut self) {
        let mut seen = HashMap::new();
        let mut keep = Vec::new();
        for entry in &self.entries {
            let first = *seen.entry((&entry.image, entry.split)).or_insert(entry);
            keep.push(std::ptr::eq(first, entry));
            if first.annotation.marks.len() != entry.annotation.marks.len()
                || first.source != entry.source
            {
                let message = format!(
                    "labels {}, and so does {}; remove one, or give the path of one index file",
                    entry.image.display(),
                    first.source.display()
                );
                self.problems.push(Problem::error(&entry.source, message));
            }
        }
        let trained = |entry: &&Entry| seen.contains_key(&(&entry.image, Some(Split::Train)));
        let held_back = self
            .entries
            .iter()
            .filter(|entry| matches!(entry.split, Some(Split::Val | Split::Test)));
        let leaked: Vec<_> = held_back.filter(trained).collect();
        if let Some(first) = leaked.first() {
            let message = format!(
                "pictures that are both trained on and held back, like this one: {}",
                leaked.len()
            );
            self.problems.push(Problem::warning(&first.image, message));
        }
        let mut keep = keep.into_iter();
        self.entries.retain(|_| keep.next() == Some(true));
    }
}

pub(super) const NO_AREA: &str = "a box with no area is dropped";
pub(super) const REPEATED: &str = "a repeated box is dropped";
pub(super) const NO_PICTURE: &str = "has no picture of the same name, so it is left out";
