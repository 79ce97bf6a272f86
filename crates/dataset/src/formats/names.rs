//! Names for output files that do not collide.

use std::{
    collections::{HashMap, HashSet},
    path::{Component, Path},
};

use crate::paths::stem;

/// A different stem for each path, even where the file system ignores case. A stem that only one
/// path has is kept; the others take in their folders' names, and failing that a number.
pub fn unique_stems(paths: &[&Path]) -> Vec<String> {
    let mut uses = HashMap::<_, usize>::new();
    for path in paths {
        *uses.entry(stem(path).to_lowercase()).or_default() += 1;
    }
    // YOLO's list of classes lies among the label files.
    *uses.entry("classes".into()).or_default() += 1;
    let is_alone = |stem: &str| uses[&stem.to_lowercase()] == 1;
    let mut taken: HashSet<_> = uses
        .keys()
        .filter(|stem| is_alone(stem))
        .cloned()
        .chain(["classes".into()])
        .collect();
    let unique = |(path, relative): (&&Path, String)| {
        if is_alone(&stem(path)) {
            return stem(path).into();
        }
        let base = Path::new(&relative)
            .with_extension("")
            .to_string_lossy()
            .replace(['/', '\\'], "_");
        let numbered = (2..).map(|number| format!("{base}-{number}"));
        let mut names = [base.clone()].into_iter().chain(numbered);
        names
            .find(|name| taken.insert(name.to_lowercase()))
            .expect("numbers do not run out")
    };
    paths
        .iter()
        .zip(relative_names(paths))
        .map(unique)
        .collect()
}

/// Each path without the folders that all share, with forward slashes.
pub(super) fn relative_names(paths: &[&Path]) -> Vec<String> {
    let names = |path: &&Path| -> Vec<String> {
        let names = path
            .components()
            .filter(|part| matches!(part, Component::Normal(_)));
        names
            .map(|name| name.as_os_str().to_string_lossy().into())
            .collect()
    };
    let paths: Vec<_> = paths.iter().map(names).collect();
    let shared_with_first = |path: &Vec<String>| {
        path.iter()
            .zip(&paths[0])
            .take(path.len().saturating_sub(1))
            .take_while(|(a, b)| a == b)
            .count()
    };
    let shared = paths.iter().map(shared_with_first).min().unwrap_or(0);
    paths.iter().map(|path| path[shared..].join("/")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_colliding_stems_change() {
        let paths = [
            "in/a/x.png",
            "in/b/X.png",
            "in/b/y.1.png",
            "in/a_x.png",
            "in/z.png",
            "in/z.jpg",
            "in/classes.png",
        ];
        assert_eq!(
            unique_stems(&paths.map(Path::new)),
            ["a_x-2", "b_X", "y.1", "a_x", "z", "z-2", "classes-2"]
        );
    }
}
