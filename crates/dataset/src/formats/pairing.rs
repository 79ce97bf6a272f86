//! Pairs labels with pictures by their paths alone. Where the paths leave doubt, there is no pair.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use crate::paths::{preference, stem};

/// Past this many pictures of one stem, only a label in a folder of like name finds its own.
const MOST_NAMESAKES: usize = 32;

/// Why a label has no picture.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unpaired {
    NoPicture,
    /// It suits these two pictures equally.
    Pictures(usize, usize),
    /// It and this other label suit one picture equally.
    Rival(usize),
}

/// A path, in lower case.
pub(super) struct Place {
    /// The whole of it.
    path: String,
    stem: String,
    /// Without those, such as `images` and `labels`, that only say what kind of file is inside.
    folders: Vec<String>,
    /// The runs of letters and digits in the folders' names, and in any hint.
    words: Vec<String>,
    preference: [bool; 3],
}

impl Place {
    /// `hint` is a further name that may tell namesakes apart, such as `instances_val`.
    pub fn new(path: &str, hint: &str) -> Self {
        let path = path.to_lowercase();
        let tells_only_kind = |name: &str| {
            let kinds = ["annotation", "image", "jpegimage", "img", "label", "xml"];
            matches!(name, "" | "." | "..") || kinds.contains(&name.trim_end_matches('s'))
        };
        let mut folders: Vec<_> = path.split('/').map(String::from).collect();
        folders.pop();
        folders.retain(|name| !tells_only_kind(name));
        let names = format!("{} {}", folders.join(" "), hint.to_lowercase());
        let words = names.split(|c: char| !c.is_alphanumeric());
        Self {
            stem: stem(Path::new(&path)).into(),
            words: words.filter(|w| !w.is_empty()).map(String::from).collect(),
            preference: preference(Path::new(&folders.join("/"))),
            folders,
            path,
        }
    }

    /// How well a label here suits a picture; `None` if they lie in different branches of one tree,
    /// as `set/train/labels` and `set/val/images` do.
    fn likeness(&self, picture: &Self) -> Option<(bool, bool, usize, [bool; 3])> {
        let within = |short: &[String], long: &[String]| {
            let mut long = long.iter();
            short.iter().all(|name| long.any(|other| other == name))
        };
        let (ours, theirs) = (&self.folders, &picture.folders);
        let apart =
            ours.first() == theirs.first() && !within(ours, theirs) && !within(theirs, ours);
        let shared = picture
            .words
            .iter()
            .filter(|word| self.words.contains(word));
        (!apart).then(|| {
            (
                self.path == picture.path,
                ours == theirs,
                shared.count(),
                picture.preference,
            )
        })
    }
}

/// For each label, the index of its picture: the one that suits it best, and that it suits best.
pub(super) fn pair(labels: &[Place], pictures: &[Place]) -> Vec<Result<usize, Unpaired>> {
    let mut by_stem = HashMap::<_, Vec<_>>::new();
    let mut by_folders = HashMap::<_, Vec<_>>::new();
    for (index, Place { stem, folders, .. }) in pictures.iter().enumerate() {
        by_stem.entry(stem).or_default().push(index);
        by_folders.entry((stem, folders)).or_default().push(index);
    }
    let choose = |label: &Place| {
        let candidates = by_folders
            .get(&(&label.stem, &label.folders))
            .or_else(|| by_stem.get(&label.stem))
            .ok_or(Unpaired::NoPicture)?;
        if candidates.len() > MOST_NAMESAKES {
            return Err(Unpaired::Pictures(candidates[0], candidates[1]));
        }
        let rank = |&index: &usize| Some((label.likeness(&pictures[index])?, index));
        let mut ranked: Vec<_> = candidates.iter().filter_map(rank).collect();
        ranked.sort_unstable();
        match ranked[..] {
            [.., (a, first), (b, second)] if a == b => Err(Unpaired::Pictures(first, second)),
            _ => ranked.pop().ok_or(Unpaired::NoPicture),
        }
    };

    let mut suitors = BTreeMap::<_, Vec<_>>::new();
    let mut pairs = Vec::new();
    for (label, place) in labels.iter().enumerate() {
        let chosen = choose(place).map(|(likeness, picture)| {
            suitors.entry(picture).or_default().push((likeness, label));
        });
        pairs.push(Err(chosen.err().unwrap_or(Unpaired::NoPicture)));
    }
    for (picture, mut suitors) in suitors {
        suitors.sort_unstable();
        match suitors[..] {
            [.., (a, first), (b, second)] if a == b => pairs[second] = Err(Unpaired::Rival(first)),
            [.., (_, best)] => pairs[best] = Ok(picture),
            [] => {}
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::{Unpaired::*, *};

    fn paired(labels: &[&str], pictures: &[&str]) -> Vec<Result<usize, Unpaired>> {
        let places = |paths: &[&str]| -> Vec<_> {
            let place = |path: &&str| {
                let (hint, path) = path.split_once(':').unwrap_or(("", path));
                Place::new(path, hint)
            };
            paths.iter().map(place).collect()
        };
        pair(&places(labels), &places(pictures))
    }

    #[test]
    fn namesakes_are_told_apart_by_their_folders() {
        let pictures = ["set/images/train/1.png", "set/images/val/1.png"];
        let labels = ["set/labels/val/1.txt", "set/labels/train/1.TXT"];
        assert_eq!(paired(&labels, &pictures), [Ok(1), Ok(0)]);
        assert_eq!(paired(&["val/1.txt"], &pictures), [Ok(1)]);
        assert_eq!(paired(&["boxes_val:set/1.png"], &pictures), [Ok(1)]);
    }

    #[test]
    fn a_label_of_another_split_is_not_borrowed() {
        let pictures = ["set/val/images/1.png"];
        assert_eq!(
            paired(&["set/train/labels/1.txt"], &pictures),
            [Err(NoPicture)]
        );
        let labels = ["train/1.txt", "val/1.txt"];
        assert_eq!(paired(&labels, &pictures), [Err(NoPicture), Ok(0)]);
    }

    #[test]
    fn doubt_gives_no_pair() {
        assert_eq!(
            paired(&["1.xml"], &["a/1.png", "b/1.png"]),
            [Err(Pictures(0, 1))]
        );
        assert_eq!(
            paired(&["a/1.xml", "b/1.xml"], &["1.png"]),
            [Err(NoPicture), Err(Rival(0))]
        );
    }

    #[test]
    fn a_thermal_picture_wins_over_its_visible_twin_and_its_mask() {
        let pictures = [
            "set/vi/val/1.png",
            "set/ir/val/1.png",
            "set/masks/val/1.png",
            "set/ir/train/1.png",
        ];
        assert_eq!(paired(&["set/labels/val/1.txt"], &pictures), [Ok(1)]);
        assert_eq!(paired(&["set/vi/val/1.txt"], &pictures), [Ok(0)]);
        assert_eq!(
            paired(&["1.xml"], &["masks/1.png", "images/1.png"]),
            [Ok(1)]
        );
    }

    #[test]
    fn a_stated_extension_decides() {
        assert_eq!(paired(&["1.jpg"], &["1.png", "1.jpg"]), [Ok(1)]);
    }
}
