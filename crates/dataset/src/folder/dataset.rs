//! A dataset whose names are matched to classes.

use std::path::Path;

use rayon::prelude::*;

use super::{Error, Listing, Problem, Sample, Split, Summary, problem};
use crate::{Classes, formats::SMALL_FILE};

/// Labelled pictures, in an order that depends only on the files.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The training split, or everything where there is no split.
    pub train: Vec<Sample>,
    /// The validation split.
    pub val: Vec<Sample>,
    /// The test split.
    pub test: Vec<Sample>,
    /// What was read, and what was passed over.
    pub summary: Summary,
    pub(super) classes: Classes,
    /// The class that each of the dataset's own category ids stands for.
    pub(super) categories: Vec<(String, Option<usize>)>,
}

impl Dataset {
    /// Reads the labels in a folder, or those of an index file. No picture is decoded.
    pub fn open(path: &Path, classes: &Classes) -> Result<Self, Error> {
        let mut dataset = Self::new(path, &Listing::read(path)?, classes);
        dataset.summary.problems = Error::unless_warnings(dataset.summary.problems)?;
        Ok(dataset)
    }

    /// Errors are left among the summary's problems.
    pub(crate) fn new(path: &Path, listing: &Listing, classes: &Classes) -> Self {
        let samples = |split| -> Vec<_> {
            let entries = listing
                .entries
                .par_iter()
                .filter(|entry| entry.split.unwrap_or(Split::Train) == split);
            entries.map(|entry| Sample::new(entry, classes)).collect()
        };
        let [train, val, test] = [Split::Train, Split::Val, Split::Test].map(samples);
        let mut summary = Summary::new(path, listing, classes, [&train, &val, &test]);
        if let Some(reason) = summary.why_no_box() {
            summary
                .problems
                .push(Problem::error(path, format!("no box to use: {reason}")));
        }
        let categories = listing
            .categories
            .iter()
            .map(|(id, name)| (id.clone(), classes.find(name)))
            .collect();
        Self {
            train,
            val,
            test,
            summary,
            classes: classes.clone(),
            categories,
        }
    }

    /// The pictures to score: the validation split, or else the test split, or else everything.
    pub fn evaluation(&self) -> &[Sample] {
        [&self.val, &self.test]
            .into_iter()
            .find(|split| !split.is_empty())
            .unwrap_or(&self.train)
    }

    /// Changes to the 16-bit frames, where a FLIR dataset has them beside its 8-bit ones.
    pub fn use_full_depth(&mut self) {
        for sample in self
            .train
            .iter_mut()
            .chain(&mut self.val)
            .chain(&mut self.test)
        {
            if let Some(full_depth) = &sample.full_depth {
                sample.image.clone_from(full_depth);
            }
        }
    }
}

impl Classes {
    /// [`Classes::with_aliases`] from a file.
    pub fn with_alias_file(self, file: &Path) -> Result<Self, Error> {
        problem::parse(file, SMALL_FILE, |bytes| self.with_aliases(bytes))
    }
}
