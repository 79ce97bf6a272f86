//! VOC datasets, FLIR-aligned among them.

use std::{collections::HashSet, path::Path};

use rayon::prelude::*;

use super::{
    Error, Layout, Listing, Problem, Split,
    listing::{Entry, NO_PICTURE},
    pictures::Pictures,
    problem,
    split::Lists,
    tree::{self, Tree},
};
use crate::{
    formats::{SMALL_FILE, voc},
    paths,
};

/// Reads the XML files of `labels`, if any is meant as VOC.
pub(super) fn read(labels: &Tree, tree: &Tree) -> Option<Listing> {
    if labels.xml.is_empty() {
        return None;
    }
    let aligned = labels
        .xml
        .iter()
        .all(|file| paths::stem(file).ends_with("_PreviewData"));
    let mut listing = Listing::new(if aligned {
        Layout::FlirAligned
    } else {
        Layout::Voc
    });
    let mut lists = Lists::default();
    listing.take(lists.add_all(tree));
    let split = |file: &Path| {
        lists
            .split(file)
            .or_else(|| Split::of(tree::folder(labels.below(file))))
    };
    let entries = entries(labels.xml.iter().map(AsRef::as_ref).collect(), tree, split);
    if entries.is_empty() {
        return None;
    }
    listing.extend(entries);
    let stems = stems(labels);
    listing.problems.extend(lists.unmatched(&stems));
    note_unlabelled(&mut listing, &stems, tree);
    Some(listing)
}

/// Reads the pictures that one list names, as a dataset with no split.
pub(super) fn read_list(list: &Path) -> Result<Listing, Error> {
    let mut lists = Lists::default();
    lists.add(list, Split::Train)?;
    let tree = Tree::walk(Lists::scope(list));
    let files = tree
        .xml
        .iter()
        .map(AsRef::as_ref)
        .filter(|file| lists.split(file).is_some());
    let mut listing = Listing::new(Layout::Voc);
    listing.extend(entries(files.collect(), &tree, |_| None));
    listing.problems.extend(lists.unmatched(&stems(&tree)));
    Ok(listing)
}

fn entries(
    files: Vec<&Path>,
    tree: &Tree,
    split: impl Fn(&Path) -> Option<Split> + Sync,
) -> Vec<Result<Entry, Error>> {
    let pictures = Pictures::new(tree);
    let entry = |file: &Path| {
        let Some(annotation) = problem::parse(file, SMALL_FILE, voc::parse)? else {
            return Ok(None);
        };
        // `filename` is often stale, so it only chooses between pictures of the right stem.
        let extension = tree::extension(Path::new(
            annotation.file_name.as_deref().unwrap_or_default(),
        ));
        let picture = (pictures.find(file, &extension, Split::of(tree::folder(tree.below(file)))))
            .map_err(|cause| Problem::error(file, cause))?
            .ok_or_else(|| Problem::warning(file, NO_PICTURE))?;
        let by_folder = || Split::of(tree::folder(tree.below(picture)));
        Ok(Some(Entry::new(
            picture,
            file,
            split(file).or_else(by_folder),
            annotation,
        )))
    };
    files
        .into_par_iter()
        .filter_map(|file| entry(file).transpose())
        .collect()
}

fn stems(labels: &Tree) -> HashSet<String> {
    labels
        .xml
        .iter()
        .map(|file| paths::stem(file).to_lowercase())
        .collect()
}

/// In VOC a picture with no file is unlabelled, not empty.
fn note_unlabelled(listing: &mut Listing, stems: &HashSet<String>, tree: &Tree) {
    let folders: HashSet<_> = listing
        .entries
        .iter()
        .map(|entry| tree::folder(&entry.image))
        .collect();

    let unlabelled = |picture: &&std::path::PathBuf| {
        let stem = paths::stem(picture).to_lowercase();
        folders.contains(tree::folder(picture)) && !stems.contains(&stem) && !stem.ends_with("_rgb")
    };
    let unlabelled: Vec<_> = tree.pictures.iter().filter(unlabelled).collect();
    if let Some(first) = unlabelled.first() {
        let message = format!(
            "pictures with no XML file, like this one, are left out: {}",
            unlabelled.len()
        );
        listing.problems.push(Problem::warning(first, message));
    }
}
