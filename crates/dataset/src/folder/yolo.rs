//! YOLO datasets, with a `data.yaml` or with only a list of classes.

use std::path::{Component, Path, PathBuf};

use super::{
    Error, Layout, Listing, Problem, Split, problem, split,
    tree::{self, Tree},
    yolo_labels::{pictures_in, read_labels},
};
pub(super) use crate::formats::yolo_index::is_class_list;
use crate::formats::{SMALL_FILE, yolo_index};

pub(super) fn read_index(file: &Path) -> Result<Listing, Error> {
    let mut index = problem::parse(file, SMALL_FILE, yolo_index::parse)?;
    let home = tree::folder(file);
    // Roboflow's older exports have a test split that they do not name.
    if index.test.is_empty()
        && index.val == ["../valid/images"]
        && home.join("test/images").is_dir()
    {
        index.test.push("test/images".into());
    }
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
        "has YOLO labels but no class names; add a classes.txt, a name a line, or a data.yaml",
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
