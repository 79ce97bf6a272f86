//! COCO datasets, FLIR's two releases among them.

use std::path::Path;

use rayon::prelude::*;

use super::{
    Error, Layout, Listing, Problem, Split,
    listing::Entry,
    pictures::Pictures,
    problem,
    tree::{self, Tree},
};
use crate::formats::{LARGE_FILE, coco};

/// Reads these files. Their names give their splits only where they were found in a folder,
/// `labels`: a file that the user names is a whole dataset.
pub(super) fn read(files: &[&Path], labels: Option<&Tree>, tree: &Tree) -> Listing {
    let pictures = Pictures::new(tree);
    let mut listing = Listing::new(layout(files[0]));
    for file in files {
        let Some(coco) = listing.take(problem::parse(file, LARGE_FILE, coco::parse)) else {
            continue;
        };
        let split = labels.and_then(|labels| Split::of(labels.below(file)));
        // Ids can differ from file to file, and those of the scored split are the ones that matter.
        let at = if split == Some(Split::Val) {
            0
        } else {
            listing.categories.len()
        };
        listing.categories.splice(at..at, coco.categories);
        let entry = |image| {
            let entry = locate(image, file, tree, &pictures)?;
            let by_folder = || Split::of(tree::folder(labels?.below(&entry.image)));
            Ok(Entry {
                split: split.or_else(by_folder),
                ..entry
            })
        };
        listing.extend(coco.images.into_par_iter().map(entry).collect());
    }
    listing
}

fn layout(file: &Path) -> Layout {
    match tree::name(file).as_str() {
        "thermal_annotations.json" => Layout::FlirV1,
        "coco.json" if tree::name(tree::folder(file)).contains("_thermal_") => Layout::FlirV2,
        _ => Layout::Coco,
    }
}

fn locate(
    image: coco::Image,
    file: &Path,
    tree: &Tree,
    pictures: &Pictures,
) -> Result<Entry, Error> {
    let name = image.annotation.file_name.as_deref().unwrap_or_default();
    let stated = tree::folder(file).join(name);
    let full_depth = pictures.full_depth(&stated);
    let found = if stated.is_file() {
        Some(stated.as_path())
    } else if full_depth.is_some() {
        full_depth.as_deref()
    } else {
        // An absolute path from another computer still says how its last folders are called.
        let near = tree::folder(file).join(name.trim_start_matches('/'));
        let found = pictures.find(&near, &tree::extension(&near), Split::of(tree.below(file)));
        found.map_err(|cause| Problem::error(file, format!("`{name}` {cause}")).at(image.line))?
    };
    let missing = || {
        Problem::warning(
            file,
            format!("`{name}` is not there, so its labels are left out"),
        )
        .at(image.line)
    };
    let found = found.ok_or_else(missing)?;
    let entry = Entry::new(found, file, None, image.annotation);
    Ok(Entry {
        id: Some(image.id),
        full_depth,
        ..entry
    })
}
