//! Finds the picture that a label belongs to, without touching the disk.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use super::{
    Split,
    tree::{self, Tree},
};

use crate::paths::{self, is_drawn, is_thermal, is_visible, preference};

/// FLIR's folders of 16-bit frames.
const FULL_DEPTH: [&str; 2] = ["thermal_16_bit", "analyticsdata"];

/// A tree's pictures by name. Each list is sorted.
pub(super) struct Pictures<'a> {
    tree: &'a Tree,
    /// Whether some folder is named as thermal, so that visible-light ones are only its twins.
    has_thermal: bool,
    by_stem: HashMap<String, Vec<&'a Path>>,
    by_folder_and_stem: HashMap<(String, String), Vec<&'a Path>>,
}

impl<'a> Pictures<'a> {
    pub(super) fn new(tree: &'a Tree) -> Self {
        let folders: HashSet<_> = tree
            .pictures
            .iter()
            .map(|picture| tree::folder(picture))
            .collect();
        let has_thermal = folders.iter().any(|folder| is_thermal(tree.below(folder)));
        let mut index = Self {
            tree,
            has_thermal,
            by_stem: HashMap::new(),
            by_folder_and_stem: HashMap::new(),
        };
        for picture in &tree.pictures {
            let (folder, stem) = keys(picture);
            index.by_stem.entry(stem.clone()).or_default().push(picture);
            index
                .by_folder_and_stem
                .entry((folder, stem))
                .or_default()
                .push(picture);
        }
        index
    }

    /// The picture with the stem of `near` that lies closest to it. `extension` breaks a tie, and
    /// a picture in the folder of another split than `split` is never taken.
    pub(super) fn find(
        &self,
        near: &Path,
        extension: &str,
        split: Option<Split>,
    ) -> Result<Option<&'a Path>, String> {
        let keys = keys(near);
        let Some(candidates) = self
            .by_folder_and_stem
            .get(&keys)
            .or_else(|| self.by_stem.get(&keys.1))
        else {
            return Ok(None);
        };
        let named = |picture: &Path| tree::folder(picture) == tree::folder(near);
        let rank = |picture: &'a Path| {
            let folders = tree::folder(self.tree.below(picture));
            let in_split = Split::of(folders);
            let elsewhere = split.is_some() && in_split.is_some() && in_split != split;
            let twin = self.has_thermal && is_visible(folders);
            let usable = named(picture) || !(elsewhere || twin || is_drawn(folders));
            let rank = (
                paths::stem(picture) == paths::stem(near) && named(picture),
                in_split == split,
                preference(folders),
                tree::extension(picture) == extension,
                paths::mentions(folders, &["jpegimages", "images"]),
            );
            usable.then_some((rank, picture))
        };
        let mut ranked: Vec<_> = nearest(candidates, near)
            .iter()
            .copied()
            .filter_map(rank)
            .collect();
        ranked.sort();
        match ranked.as_slice() {
            [.., (a, first), (b, second)] if a == b => Err(format!(
                "could belong to {} or to {}; move or rename one",
                first.display(),
                second.display()
            )),
            _ => Ok(ranked.last().map(|(_, picture)| *picture)),
        }
    }

    /// The 16-bit twin of one of FLIR's 8-bit frames, which need not exist itself.
    pub(super) fn full_depth(&self, picture: &Path) -> Option<PathBuf> {
        let (stem, split_folder) = (keys(picture).1, tree::folder(tree::folder(picture)));
        let twins = FULL_DEPTH.iter().filter_map(|folder| {
            self.by_folder_and_stem
                .get(&(folder.to_string(), stem.clone()))
        });
        twins
            .flatten()
            .find(|twin| twin.starts_with(split_folder))
            .map(|twin| twin.to_path_buf())
    }
}

/// The name of a file's folder, and its stem without the random ending that FLIR's second release
/// puts after `video-ID-frame-N`.
fn keys(file: &Path) -> (String, String) {
    let mut stem = paths::stem(file).to_lowercase();
    if let Some((video, rest)) = stem
        .split_once("-frame-")
        .filter(|_| stem.starts_with("video-"))
    {
        stem = format!("{video}-frame-{}", rest.split('-').next().unwrap_or(rest));
    }
    (tree::name(tree::folder(file)), stem)
}

/// The candidates under the innermost folder of `near` that has any.
fn nearest<'a, 'b>(sorted: &'b [&'a Path], near: &Path) -> &'b [&'a Path] {
    let under = |folder: &Path| {
        let from = &sorted[sorted.partition_point(|path| *path < folder)..];
        &from[..from.partition_point(|path| path.starts_with(folder))]
    };
    near.ancestors()
        .skip(1)
        .map(under)
        .find(|found| !found.is_empty())
        .unwrap_or(sorted)
}
