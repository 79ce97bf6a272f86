//! Which part of a dataset a picture belongs to.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    Error, Problem, problem,
    tree::{self, Tree},
};
use crate::{
    formats::{LARGE_FILE, text},
    paths,
};

/// A part of a dataset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    /// Trained on.
    Train,
    /// Scored during training.
    Val,
    /// Held back.
    Test,
}

impl Split {
    /// `train`, `val` or `test`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Val => "val",
            Self::Test => "test",
        }
    }

    /// The split that the innermost telling name in a path stands for.
    pub(super) fn of(path: &Path) -> Option<Self> {
        paths::words(path)
            .iter()
            .rev()
            .find_map(|word| Self::called(word))
    }

    fn called(word: &str) -> Option<Self> {
        match word {
            "train" | "training" | "trainval" => Some(Self::Train),
            "val" | "valid" | "validation" => Some(Self::Val),
            "test" | "testing" => Some(Self::Test),
            _ => None,
        }
    }
}

/// The lines of a file that lists pictures, with their numbers and with forward slashes.
pub(super) fn read_list(file: &Path) -> Result<Vec<(usize, String)>, Error> {
    problem::parse(file, LARGE_FILE, |bytes| {
        let text = text::decode(bytes, LARGE_FILE)?;
        Ok(text::lines(&text)
            .map(|(number, line)| (number, line.trim_matches('"').replace('\\', "/")))
            .collect())
    })
}

/// VOC's `ImageSets/Main/train.txt` and its kin, which name pictures by their stems.
#[derive(Default)]
pub(super) struct Lists {
    /// By the folder whose pictures they name, since one dataset can hold several years.
    scopes: HashMap<PathBuf, HashMap<String, Split>>,
    /// Each list, with the number and stem of each of its lines.
    lines: Vec<(PathBuf, Vec<(usize, String)>)>,
}

impl Lists {
    /// Adds every list in the tree. A class's list, such as `car_train.txt`, is not one.
    pub(super) fn add_all(&mut self, tree: &Tree) -> Result<(), Error> {
        for file in &tree.text {
            let stem = paths::stem(file).to_lowercase();
            let other_task = matches!(
                tree::name(tree::folder(file)).as_str(),
                "segmentation" | "layout" | "action"
            );
            if let Some(split) =
                Split::called(stem.trim_start_matches("align_")).filter(|_| !other_task)
            {
                self.add(file, split)?;
            }
        }
        Ok(())
    }

    pub(super) fn add(&mut self, file: &Path, split: Split) -> Result<(), Error> {
        let stems = self.scopes.entry(Self::scope(file).into()).or_default();
        let mut lines = Vec::new();
        for (number, line) in read_list(file)? {
            // A line is a stem, which may hold dots, or else a path.
            let line = line.to_lowercase();
            let path = Path::new(&line);
            let stem = if tree::is_picture(path) || tree::extension(path) == "xml" {
                paths::stem(path).into()
            } else {
                tree::name(path)
            };
            lines.push((number, stem.clone()));
            // `trainval` repeats `val`, and what is held back must stay out of training.
            let known = stems.entry(stem).or_insert(split);
            if *known == Split::Train || split == Split::Val {
                *known = split;
            }
        }
        self.lines.push((file.into(), lines));
        Ok(())
    }

    /// A warning for each line that names none of these stems, which are in lower case.
    pub(super) fn unmatched(&self, stems: &HashSet<String>) -> impl Iterator<Item = Problem> {
        self.lines.iter().flat_map(move |(file, lines)| {
            let unmatched = lines.iter().filter(|(_, stem)| !stems.contains(stem));
            unmatched.map(|(number, stem)| {
                Problem::warning(file, format!("{} has no XML file", text::quote(stem))).at(*number)
            })
        })
    }

    /// The folder whose pictures a list names.
    pub(super) fn scope(list: &Path) -> &Path {
        let sets = list
            .ancestors()
            .take(3)
            .find(|folder| tree::name(folder) == "imagesets");
        tree::folder(sets.unwrap_or(list))
    }

    pub(super) fn split(&self, label_file: &Path) -> Option<Split> {
        let stem = paths::stem(label_file).to_lowercase();
        label_file
            .ancestors()
            .find_map(|folder| self.scopes.get(folder)?.get(&stem).copied())
    }
}
