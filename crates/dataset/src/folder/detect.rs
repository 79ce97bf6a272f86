//! Works out a dataset's format from a folder or an index file.

use std::path::{Path, PathBuf};

use super::{
    Error, Listing, Problem, coco, kaist, problem,
    split::Lists,
    tree::{self, Tree},
    voc, yolo,
};
use crate::{
    formats::{self, LARGE_FILE, SMALL_FILE},
    paths::{self, is_visible},
};

impl Listing {
    /// Reads every label. Problems in single files are noted in the listing.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let is_folder = path
            .metadata()
            .map_err(|error| Error::new(path, error))?
            .is_dir();
        // Readers look at the folders above, which a relative path need not name.
        let full = std::path::absolute(path).map_err(|error| Error::new(path, error))?;
        let full = match full
            .components()
            .any(|part| part == std::path::Component::ParentDir)
        {
            true => full
                .canonicalize()
                .map_err(|error| Error::new(path, error))?,
            false => full,
        };
        let mut listing = if is_folder {
            from_folder(&full)
        } else {
            from_index(&full)
        }?;
        listing.tidy(&full);
        Ok(listing)
    }
}

fn from_index(file: &Path) -> Result<Listing, Error> {
    let folder = tree::folder(file);
    match tree::extension(file).as_str() {
        "yaml" | "yml" => yolo::read_index(file),
        "json" => Ok(coco::read(
            &[file],
            None,
            &Tree::walk(pictures_root(folder)),
        )),
        _ if yolo::is_class_list(file) => yolo::read_folder(&Tree::walk(folder)),
        "txt" if Lists::scope(file) != folder => voc::read_list(file),
        _ => Err(Error::new(
            file,
            "not a dataset; give its folder, data.yaml, COCO JSON file or a list in ImageSets",
        )),
    }
}

fn from_folder(folder: &Path) -> Result<Listing, Error> {
    let labels = Tree::walk(folder);
    let root = pictures_root(folder);
    let above = (labels.pictures.is_empty() && root != folder).then(|| Tree::walk(root));
    let pictures = above.as_ref().unwrap_or(&labels);

    let (yaml, json) = (yolo_index(&labels)?, coco_files(&labels));
    let mut listing = if let Some(yaml) = yaml {
        yolo::read_index(yaml)?
    } else if !json.is_empty() {
        coco::read(&json, Some(&labels), pictures)
    } else if let Some(listing) =
        voc::read(&labels, pictures).or_else(|| kaist::read(&labels, pictures))
    {
        listing
    } else {
        yolo::read_folder(pictures)?
    };

    let unread_json = json.first().copied().filter(|_| yaml.is_some());
    let unread_xml = labels
        .xml
        .first()
        .filter(|_| yaml.is_some() || !json.is_empty())
        .map(|xml| tree::folder(xml));
    for other in unread_json.into_iter().chain(unread_xml) {
        let message = format!(
            "the {} labels are read, and not those here; to read these, give this path",
            listing.layout
        );
        listing.problems.push(Problem::warning(other, message));
    }
    listing.problems.extend(labels.problems);
    Ok(listing)
}

/// Pictures lie beside a folder that is named for its labels, not in it.
fn pictures_root(folder: &Path) -> &Path {
    let is_labels = |name: String| {
        ["annot", "label", "xml"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    if is_labels(tree::name(folder)) {
        tree::folder(folder)
    } else {
        folder
    }
}

pub(super) fn yolo_index(tree: &Tree) -> Result<Option<&Path>, Error> {
    let mut found = resembling(tree.yaml.iter(), SMALL_FILE, formats::yolo_index::resembles);
    let nearest = found.iter().map(|file| file.components().count()).min();
    found.retain(|file| Some(file.components().count()) == nearest);
    prefer(&mut found, |file| {
        paths::stem(file).eq_ignore_ascii_case("data")
    });
    match found[..] {
        [first, second, ..] => Err(Error::new(
            &tree.root,
            format!(
                "holds both {} and {}; give the path of one",
                tree.below(first).display(),
                tree.below(second).display()
            ),
        )),
        _ => Ok(found.first().copied()),
    }
}

fn coco_files(tree: &Tree) -> Vec<&Path> {
    // These stand beside the boxes in COCO itself.
    let other_task = |file: &&PathBuf| {
        paths::mentions(
            Path::new(&tree::name(file)),
            &["captions", "keypoints", "panoptic", "stuff"],
        )
    };
    let files = tree.json.iter().filter(|file| !other_task(file));
    let mut found = resembling(files, LARGE_FILE, formats::coco::resembles);
    prefer(&mut found, |file| !is_visible(tree.below(file)));
    found
}

/// The files that look like a format. One that cannot be read is kept, so that its reader says why.
fn resembling<'a>(
    files: impl Iterator<Item = &'a PathBuf>,
    limit: usize,
    resembles: fn(&[u8]) -> bool,
) -> Vec<&'a Path> {
    let looks_right =
        |file: &&Path| problem::read(file, limit).map_or(true, |bytes| resembles(&bytes));
    files.map(PathBuf::as_path).filter(looks_right).collect()
}

/// Keeps the items that pass, unless none does.
pub(super) fn prefer<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if items.iter().any(&test) {
        items.retain(test);
    }
}
