//! Pairs the pictures of a YOLO dataset with their label files, a folder at a time.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{
    Listing, Problem, Split,
    listing::{Entry, NO_PICTURE, REPEATED},
    problem,
    tree::{self, Tree},
    yolo::is_class_list,
};
use crate::{
    formats::{Annotation, SMALL_FILE, Units, yolo},
    paths,
};

type Picture = (PathBuf, Option<Split>);

/// The pictures of each folder in which at least one has a label file.
pub(super) fn pictures_in(tree: &Tree) -> Vec<Picture> {
    let all = tree.pictures.iter().map(|picture| {
        (
            picture.clone(),
            Split::of(tree::folder(tree.below(picture))),
        )
    });
    let labelled =
        |(folder, pictures): &(PathBuf, Vec<Picture>)| !label_files(folder, pictures).is_empty();
    by_folder(all)
        .into_iter()
        .filter(labelled)
        .flat_map(|(_, pictures)| pictures)
        .collect()
}

fn by_folder(pictures: impl IntoIterator<Item = Picture>) -> BTreeMap<PathBuf, Vec<Picture>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for picture in pictures {
        folders
            .entry(tree::folder(&picture.0).into())
            .or_default()
            .push(picture);
    }
    folders
}

/// The label files for a folder of pictures, by stem: those of the first usual place that has one
/// for any of them.
fn label_files(folder: &Path, pictures: &[Picture]) -> BTreeMap<String, PathBuf> {
    let images = folder
        .ancestors()
        .find(|folder| matches!(tree::name(folder).as_str(), "images" | "jpegimages"));
    let mirrored = |name: &str| {
        let images = images.unwrap_or(folder);
        Some(
            tree::folder(images)
                .join(name)
                .join(folder.strip_prefix(images).ok()?),
        )
    };
    let places = ["labels", "Labels", "LABELS"]
        .map(mirrored)
        .into_iter()
        .flatten()
        .chain([folder.into(), folder.join("labels")]);
    let files = |place: PathBuf| -> BTreeMap<_, _> {
        let files = Tree::list(&place)
            .text
            .into_iter()
            .filter(|file| !is_class_list(file));
        files.map(|file| (stem(&file), file)).collect()
    };
    let in_use = |files: &BTreeMap<_, _>| {
        pictures
            .iter()
            .any(|(picture, _)| files.contains_key(&stem(picture)))
    };
    places.map(files).find(in_use).unwrap_or_default()
}

fn stem(path: &Path) -> String {
    paths::stem(path).to_lowercase()
}

pub(super) fn read_labels(pictures: Vec<Picture>, names: &[String], listing: &mut Listing) {
    listing.categories = names
        .iter()
        .enumerate()
        .map(|(id, name)| (id.to_string(), name.clone()))
        .collect();
    let mut paired = Vec::new();
    for (folder, pictures) in by_folder(pictures) {
        let files = label_files(&folder, &pictures);
        if files.is_empty() {
            let message = format!(
                "no picture here has a label file, so all {} count as empty",
                pictures.len()
            );
            listing.problems.push(Problem::warning(&folder, message));
        }
        let present: HashSet<_> = Tree::list(&folder)
            .pictures
            .iter()
            .map(|picture| stem(picture))
            .collect();
        let is_orphan = |stem: &str, file: &Path| {
            !present.contains(stem)
                && Split::of(Path::new(stem)).is_none()
                && !tree::name(file).starts_with("readme")
        };
        let orphans = files.iter().filter(|(stem, file)| is_orphan(stem, file));
        listing
            .problems
            .extend(orphans.map(|(_, file)| Problem::warning(file, NO_PICTURE)));
        paired.extend(
            pictures
                .into_iter()
                .map(|picture| (files.get(&stem(&picture.0)).cloned(), picture)),
        );
    }
    let entry = |(file, (picture, split)): (Option<PathBuf>, Picture)| {
        let annotation = match &file {
            Some(file) => problem::parse(file, SMALL_FILE, |bytes| yolo::parse(bytes, names))?,
            None => Annotation {
                file_name: None,
                units: Units::Shares,
                marks: Vec::new(),
            },
        };
        Ok(Entry::new(
            &picture,
            file.as_ref().unwrap_or(&picture),
            split,
            annotation,
        ))
    };
    listing.extend(paired.into_par_iter().map(entry).collect());
    for entry in &mut listing.entries {
        let mut seen = HashSet::new();
        let repeats = (entry.annotation.marks).extract_if(.., |mark| {
            !seen.insert((
                mark.name.clone(),
                <[f32; 4]>::from(mark.rect).map(f32::to_bits),
            ))
        });
        listing
            .problems
            .extend(repeats.map(|mark| Problem::warning(&entry.source, REPEATED).at(mark.line)));
    }
}
