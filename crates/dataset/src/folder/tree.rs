//! One walk of a folder, which is all the scanning that a dataset needs.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::Problem;

/// How many folders deep files are looked for.
const MAX_DEPTH: usize = 16;

/// The files under a folder by kind, each kind sorted.
#[derive(Default)]
pub(super) struct Tree {
    pub root: PathBuf,
    pub pictures: Vec<PathBuf>,
    pub json: Vec<PathBuf>,
    pub text: Vec<PathBuf>,
    pub xml: Vec<PathBuf>,
    pub yaml: Vec<PathBuf>,
    pub others: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

impl Tree {
    pub(super) fn walk(root: &Path) -> Self {
        Self::walk_to(root, MAX_DEPTH)
    }

    /// The files in the folder itself.
    pub(super) fn list(folder: &Path) -> Self {
        Self::walk_to(folder, 1)
    }

    fn walk_to(root: &Path, depth: usize) -> Self {
        let mut tree = Self {
            root: root.into(),
            ..Self::default()
        };
        let walk = WalkDir::new(root)
            .follow_links(true)
            .max_depth(depth)
            .into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_stray(entry.path())) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => tree.add(entry.into_path()),
                Ok(_) => {}
                Err(error) => {
                    let cause = error
                        .io_error()
                        .map_or("a link to its own parent".into(), ToString::to_string);
                    tree.problems.push(Problem::warning(
                        error.path().unwrap_or(root),
                        format!("passed over: {cause}"),
                    ));
                }
            }
        }
        for files in [
            &mut tree.pictures,
            &mut tree.json,
            &mut tree.text,
            &mut tree.xml,
            &mut tree.yaml,
        ] {
            files.sort_unstable();
        }
        tree
    }

    fn add(&mut self, file: PathBuf) {
        let files = match extension(&file).as_str() {
            "json" => &mut self.json,
            "txt" | "names" | "labels" => &mut self.text,
            "xml" => &mut self.xml,
            "yaml" | "yml" => &mut self.yaml,
            _ if is_picture(&file) => &mut self.pictures,
            _ => &mut self.others,
        };
        files.push(file);
    }

    /// The part of `path` below the root, whose names alone say anything about the dataset.
    pub(super) fn below<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(Path::new(""))
    }
}

/// The pictures under a folder, sorted, and what could not be searched. A picture is known by its
/// extension or, failing that, by its first bytes.
pub fn find_pictures(folder: &Path) -> (Vec<PathBuf>, Vec<Problem>) {
    let mut tree = Tree::walk(folder);
    let looks_like_one = |file: &PathBuf| {
        let mut start = Vec::new();
        let read = File::open(file).and_then(|file| file.take(64).read_to_end(&mut start));
        read.is_ok() && thermoscope_vision::is_picture(&start)
    };
    tree.pictures
        .extend(tree.others.into_iter().filter(looks_like_one));
    tree.pictures.sort_unstable();
    (tree.pictures, tree.problems)
}

pub(crate) fn is_picture(path: &Path) -> bool {
    let known = [
        "jpg", "jpeg", "png", "tif", "tiff", "bmp", "webp", "pgm", "ppm", "pnm",
    ];
    known.contains(&extension(path).as_str())
}

/// What file managers and archivers leave behind.
fn is_stray(path: &Path) -> bool {
    let name = name(path);
    name.starts_with('.') || name == "__macosx" || name == "@eadir"
}

/// The last part of a path, in lower case.
pub(super) fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// In lower case.
pub(super) fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

pub(super) fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
