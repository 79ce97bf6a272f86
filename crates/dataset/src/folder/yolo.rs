//! YOLO datasets, with a `data.yaml` or with only a list of classes.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Component, Path, PathBuf},
};

use rayon::prelude::*;

use super::{
    Error, Layout, Listing, Problem, Split,
    listing::{Entry, REPEATED},
    problem, split,
    tree::{self, Tree},
    voc::NO_PICTURE,
};
use crate::formats::{Annotation, SMALL_FILE, Units, yolo, yolo_index};

type Picture = (PathBuf, Option<Split>);

pub(super) fn read_index(file: &Path) -> Result<Listing, Error> {
    let index = problem::parse(file, SMALL_FILE, yolo_index::parse)?;
    let home = tree::folder(file);
    let mut listing = Listing::new(Layout::Yolo);
    let mut pictures = Vec::new();
    for (split, paths) in [
        (Split::Train, &index.train),
        (Split::Val, &index.val),
        (Split::Test, &index.test),
    ] {
        for path in paths {
            let Some(found) = resolve(home, index.path.as_deref(), path) else {
                // Exports name a test split whether or not they have one.
                let problem = if split == Split::Train {
                    Problem::error
                } else {
                    Problem::warning
                };
                listing.problems.push(problem(
                    file,
                    format!("`{}: {path}` is not there", split.name()),
                ));
                continue;
            };
            pictures.extend(
                pictures_at(&found, home, &mut listing)
                    .into_iter()
                    .map(|picture| (picture, Some(split))),
            );
        }
    }
    if index.val.is_empty() && index.test.is_empty() {
        pictures.iter_mut().for_each(|picture| picture.1 = None);
        if index.train.is_empty() {
            pictures = pictures_in(&Tree::walk(home));
        }
    }
    read_labels(pictures, &index.names, &mut listing);
    Ok(listing)
}

/// Reads a folder that has no `data.yaml`; it may be one split of a dataset that has.
pub(super) fn read_folder(tree: &Tree) -> Result<Listing, Error> {
    let pictures = pictures_in(tree);
    if pictures.is_empty() {
        let cause = match tree.pictures.len() {
            0 => "holds no pictures".into(),
            count => {
                format!("holds pictures ({count}) but no labels in VOC, COCO, YOLO or KAIST form")
            }
        };
        return Err(Error::new(&tree.root, cause));
    }
    let mut listing = Listing::new(Layout::Yolo);
    read_labels(pictures, &names(tree)?, &mut listing);
    Ok(listing)
}

pub(super) fn is_class_list(file: &Path) -> bool {
    matches!(
        tree::name(file).as_str(),
        "classes.txt" | "labels.txt" | "_darknet.labels"
    ) || tree::extension(file) == "names"
}

fn names(tree: &Tree) -> Result<Vec<String>, Error> {
    let above: Vec<_> = tree
        .root
        .ancestors()
        .skip(1)
        .take(2)
        .map(Tree::list)
        .collect();
    for tree in [tree].into_iter().chain(&above) {
        let mut lists = tree.text.iter().filter(|file| is_class_list(file));
        if let Some(first) = lists.next() {
            let names = problem::parse(first, SMALL_FILE, yolo_index::parse_names)?;
            for other in lists {
                if problem::parse(other, SMALL_FILE, yolo_index::parse_names)? != names {
                    return Err(Error::new(
                        other,
                        format!("lists other classes than {}", first.display()),
                    ));
                }
            }
            return Ok(names);
        }
        if let Some(file) = super::detect::yolo_index(tree)? {
            return Ok(problem::parse(file, SMALL_FILE, yolo_index::parse)?.names);
        }
    }
    Err(Error::new(
        &tree.root,
        "has YOLO labels but no class names; add a classes.txt with a name on each line, or a data.yaml",
    ))
}

/// Where a path in a `data.yaml` or a list leads. Roboflow's `../train/images` means
/// `train/images`, and a dataset that has moved is found by the end of its old path.
fn resolve(home: &Path, root: Option<&str>, path: &str) -> Option<PathBuf> {
    let parts: Vec<_> = Path::new(path)
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect();
    let ending = |from: usize| {
        parts[from..]
            .iter()
            .fold(home.to_path_buf(), |path, part| path.join(part))
    };
    let rooted = root.map(|root| home.join(root).join(path));
    let endings = (1..parts.len().saturating_sub(1)).map(ending);
    rooted
        .into_iter()
        .chain([ending(0), home.join(path)])
        .chain(endings)
        .find(|path| path.exists())
}

/// The pictures in a folder, or those that a file lists.
fn pictures_at(path: &Path, home: &Path, listing: &mut Listing) -> Vec<PathBuf> {
    if path.is_dir() {
        let tree = Tree::walk(path);
        listing.problems.extend(tree.problems);
        return tree.pictures;
    }
    let lines = listing.take(split::read_list(path)).unwrap_or_default();
    let picture = |(number, line): (usize, String)| {
        let found = resolve(tree::folder(path), None, &line).or_else(|| resolve(home, None, &line));
        listing.take(found.ok_or_else(|| {
            Problem::warning(path, format!("`{line}` is not there"))
                .at(number)
                .into()
        }))
    };
    lines.into_iter().filter_map(picture).collect()
}

/// The pictures of each folder in which at least one has a label file.
fn pictures_in(tree: &Tree) -> Vec<Picture> {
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
    tree::stem(path).to_lowercase()
}

fn read_labels(pictures: Vec<Picture>, names: &[String], listing: &mut Listing) {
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
