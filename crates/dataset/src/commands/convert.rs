//! Writes a dataset again in another format.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use serde::Serialize;

use super::{
    Losses,
    rewrite::{Source, copy},
};
use crate::{
    Classes, Error, Role, Summary,
    folder::Entry,
    formats::{Kind, Mark, Page},
    output::{Format, Store},
};

/// What [`convert`] did.
#[derive(Clone, Debug, Serialize)]
pub struct Converted {
    /// The dataset that was read.
    pub source: Summary,
    /// The folder that was written.
    pub out: PathBuf,
    /// Its format.
    pub format: Format,
    /// What that format could not hold.
    pub losses: Losses,
}

/// Copies a dataset's pictures and splits into a new folder, with labels in `format`. With no
/// `classes`, every box keeps its name; otherwise boxes are renamed and dropped as in training.
pub fn convert(
    path: &Path,
    out: &Path,
    format: Format,
    classes: Option<&Classes>,
) -> Result<Converted, Error> {
    let source = Source::open(path, out, classes)?;
    let names = source.classes.names();
    let store = Store::create(out, format, names)?;
    let write = |(entry, page): (&Entry, &Page)| {
        let rewritten = |mark: &Mark| {
            let rect = entry
                .annotation
                .units
                .to_pixels(mark.rect, page.width, page.height);
            let (name, kind) = match source.classes.role(&mark.name) {
                Role::Class(class) => (names[class].clone(), mark.kind),
                Role::Ignore => (mark.name.clone(), Kind::Crowd),
                Role::Drop => return None,
            };
            Some(Mark {
                name,
                rect,
                kind,
                ..*mark
            })
        };
        copy(
            &store,
            entry,
            page,
            entry
                .annotation
                .marks
                .iter()
                .filter_map(rewritten)
                .collect(),
        )
    };
    let stored: Vec<_> = source
        .listing
        .entries
        .par_iter()
        .zip(&source.pages)
        .map(write)
        .collect::<Result<_, _>>()?;
    store.finish(&stored)?;
    let losses = Losses::new(format, stored.iter().map(|picture| &picture.page));
    Ok(Converted {
        source: source.summary,
        out: out.into(),
        format,
        losses,
    })
}

impl fmt::Display for Converted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\n\nwrote {} as {}{}",
            self.source,
            self.out.display(),
            self.format,
            self.losses
        )
    }
}
