//! The files in a folder that was dropped or picked.

use js_sys::{Array, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{
    File, FileSystemDirectoryEntry, FileSystemDirectoryReader, FileSystemEntry, FileSystemFileEntry,
};

use crate::js::{describe, settle};
use crate::protocol::Arrival;

/// How many files can be given at once, labels and all.
pub(super) const MOST_FILES: usize = 30_000;
/// How many folders deep files are looked for.
const DEEPEST: usize = 16;

pub(super) fn too_many() -> String {
    format!("The page takes at most {MOST_FILES} files at once, so none of these was added.")
}

/// Adds the files under a dropped folder to `files`.
pub(super) async fn walk(root: FileSystemEntry, files: &mut Vec<Arrival>) -> Result<(), String> {
    let mut folders = vec![(root, 0)];
    while let Some((folder, depth)) = folders.pop() {
        let unreadable = |reason| format!("{} cannot be read: {reason}.", path(&folder));
        let reader = folder
            .unchecked_ref::<FileSystemDirectoryEntry>()
            .create_reader();
        while let entries = next_entries(&reader).await.map_err(unreadable)?
            && !entries.is_empty()
        {
            let mut opening = Vec::new();
            for entry in entries.into_iter().filter(|entry| !is_stray(&entry.name())) {
                if entry.is_file() {
                    opening.push((path(&entry), open(entry.unchecked_ref())));
                } else if depth < DEEPEST {
                    folders.push((entry, depth + 1));
                }
            }
            for (path, file) in opening {
                // One that cannot be opened fails later, by name, as an empty file.
                let empty = |_| File::new_with_str_sequence(&Array::new(), &path);
                let file = settle(file).await.or_else(empty).map_err(describe)?;
                files.push(Arrival { file, path });
            }
            if files.len() > MOST_FILES {
                return Err(too_many());
            }
        }
    }
    Ok(())
}

/// The next few of a folder's entries, or none at its end.
async fn next_entries(reader: &FileSystemDirectoryReader) -> Result<Vec<FileSystemEntry>, String> {
    let entries = Promise::new(&mut |resolve, reject| {
        if let Err(thrown) = reader.read_entries_with_callback_and_callback(&resolve, &reject) {
            _ = reject.call1(&JsValue::NULL, &thrown);
        }
    });
    let entries: Array = settle(entries).await?;
    Ok(entries.iter().map(JsCast::unchecked_into).collect())
}

fn open(entry: &FileSystemFileEntry) -> Promise {
    Promise::new(&mut |resolve, reject| entry.file_with_callback_and_callback(&resolve, &reject))
}

fn path(entry: &FileSystemEntry) -> String {
    entry.full_path().trim_start_matches('/').into()
}

/// A picked file's path, if it came in a folder.
pub(super) fn picked_path(file: &File) -> Option<String> {
    let path = Reflect::get(file, &"webkitRelativePath".into()).ok()?;
    path.as_string().filter(|path| !path.is_empty())
}

/// What file managers and archivers leave behind.
pub(super) fn is_stray(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "__MACOSX" | "@eaDir" | "Thumbs.db" | "desktop.ini")
}

/// By its type or, failing that, by its first bytes.
pub(super) async fn is_picture(file: &File) -> bool {
    let start = async {
        let start = file.slice_with_i32_and_i32(0, 64).ok()?;
        let start: JsValue = settle(start.array_buffer()).await.ok()?;
        Some(Uint8Array::new(&start).to_vec())
    };
    file.type_().starts_with("image/")
        || start
            .await
            .is_some_and(|start| thermoscope_vision::is_picture(&start))
}
