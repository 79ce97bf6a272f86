//! What the commands that write one dataset from another have in common.

use std::path::Path;

use rayon::prelude::*;

use crate::{
    Classes, Dataset, Error, Problem, Summary,
    folder::{Entry, Listing, load_frame},
    formats::{Mark, Page},
    output::{Store, Stored, ensure_free, unique_stems},
};

/// A dataset that is known to be sound, so that nothing is left half written.
pub(super) struct Source {
    pub listing: Listing,
    pub classes: Classes,
    pub summary: Summary,
    /// For each entry: its new file name, its size, and no boxes yet.
    pub pages: Vec<Page>,
}

impl Source {
    /// With no `classes`, every name in the dataset is a class.
    pub(super) fn open(path: &Path, out: &Path, classes: Option<&Classes>) -> Result<Self, Error> {
        ensure_free(out)?;
        ensure_outside(path, out)?;
        let listing = Listing::read(path)?;
        let classes = classes
            .cloned()
            .unwrap_or_else(|| Classes::new(&listing.names()));
        let mut summary = Dataset::new(path, &listing, &classes).summary;

        let images: Vec<_> = listing
            .entries
            .iter()
            .map(|entry| entry.image.as_path())
            .collect();
        let page = |(image, stem): (&&Path, String)| {
            let frame = load_frame(image)?;
            let file_name = format!("{stem}.{}", image.extension().unwrap_or_default().display());
            Ok::<_, Error>(Page {
                file_name,
                width: frame.width(),
                height: frame.height(),
                marks: Vec::new(),
            })
        };
        let pages: Vec<_> = images
            .par_iter()
            .zip(unique_stems(&images))
            .map(page)
            .collect();
        summary.problems.extend(
            pages
                .iter()
                .filter_map(|page| page.as_ref().err())
                .flat_map(|error| error.problems.clone()),
        );
        summary.problems = Error::unless_warnings(summary.problems)?;
        Ok(Self {
            listing,
            classes,
            summary,
            pages: pages.into_iter().flatten().collect(),
        })
    }
}

/// A dataset inside another would change how the outer one is read.
fn ensure_outside(path: &Path, out: &Path) -> Result<(), Problem> {
    let out_in_full = std::path::absolute(out).map_err(|error| Problem::error(out, error))?;
    let existing = out_in_full
        .ancestors()
        .find_map(|folder| folder.canonicalize().ok());
    match (path.canonicalize(), existing) {
        (Ok(path), Some(existing)) if existing.starts_with(&path) => Err(Problem::error(
            out,
            "lies inside the dataset that is read; choose a folder beside it",
        )),
        _ => Ok(()),
    }
}

/// Writes an entry's picture, byte for byte, with these boxes.
pub(super) fn copy(
    store: &Store,
    entry: &Entry,
    page: &Page,
    marks: Vec<Mark>,
) -> Result<Stored, Error> {
    let bytes = std::fs::read(&entry.image).map_err(|error| Error::new(&entry.image, error))?;
    store.add(
        entry.split,
        Page {
            marks,
            ..page.clone()
        },
        &bytes,
    )
}
