//! The KAIST pedestrian benchmark, in which a frame is known by its set, video and number.

use std::{collections::HashMap, path::Path};

use rayon::prelude::*;

use super::{
    Layout, Listing, Problem, Split,
    listing::{Entry, NO_PICTURE},
    problem,
    tree::{self, Tree},
};
use crate::{
    formats::{SMALL_FILE, kaist},
    paths::is_visible,
};

/// Sets from this one on are the benchmark's test sets.
const FIRST_TEST_SET: u32 = 6;

/// Reads the text files of `labels`, if they are KAIST's.
pub(super) fn read(labels: &Tree, tree: &Tree) -> Option<Listing> {
    let mut files: Vec<_> = labels
        .text
        .iter()
        .filter_map(|file| Some((file.as_path(), frame(file)?)))
        .collect();
    let is_bbgt =
        |file: &Path| problem::read(file, SMALL_FILE).is_ok_and(|bytes| kaist::resembles(&bytes));
    if !files.iter().take(100).any(|(file, _)| is_bbgt(file)) {
        return None;
    }
    // Some revisions label the two cameras apart.
    super::detect::prefer(&mut files, |(file, _)| !is_visible(labels.below(file)));
    let thermal = tree
        .pictures
        .iter()
        .filter(|picture| !is_visible(tree.below(picture)));
    let pictures: HashMap<_, _> = thermal
        .filter_map(|picture| Some((frame(picture)?, picture)))
        .collect();
    let entry = |(file, frame): (&Path, [u32; 3])| {
        let annotation = problem::parse(file, SMALL_FILE, kaist::parse)?;
        let picture = pictures
            .get(&frame)
            .ok_or_else(|| Problem::warning(file, NO_PICTURE))?;
        let by_set = if frame[0] < FIRST_TEST_SET {
            Split::Train
        } else {
            Split::Test
        };
        let split = Split::of(tree::folder(labels.below(file))).unwrap_or(by_set);
        Ok(Entry::new(picture, file, Some(split), annotation))
    };
    let mut listing = Listing::new(Layout::Kaist);
    listing.extend(files.into_par_iter().map(entry).collect());
    Some(listing)
}

/// The numbers in `set06/V000/lwir/I00019.jpg` or `set06_V000_I00019.txt`.
fn frame(path: &Path) -> Option<[u32; 3]> {
    let path = path.to_string_lossy().to_lowercase();
    let number = |prefix: &str| {
        path.rsplit(|c: char| !c.is_alphanumeric())
            .find_map(|word| word.strip_prefix(prefix)?.parse().ok())
    };
    Some([number("set")?, number("v")?, number("i")?])
}
