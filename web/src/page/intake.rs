//! Files arrive picked, dropped or pasted, and are sorted by what they are.

use async_channel::unbounded;
use js_sys::Array;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{
    ClipboardEvent, DataTransfer, DragEvent, Event, File, FileList, FileSystemEntry,
    HtmlInputElement,
};

use super::dom::{by_id, counted, on, pause, set_mode, set_text, window};
use super::{App, actions, folders, queue, scoring, video};
use crate::js::listen;
use crate::protocol::Arrival;

const LABELS: [&str; 7] = ["xml", "json", "txt", "yaml", "yml", "names", "labels"];
const VIDEOS: [&str; 6] = ["mp4", "m4v", "mov", "webm", "mkv", "ogv"];
/// How many files are looked at before the browser gets a turn.
const AT_A_TIME: usize = 1000;

/// What the user gave in one go.
struct Delivery {
    files: Array,
    folders: Vec<FileSystemEntry>,
}

impl Delivery {
    fn of_files(list: Option<FileList>) -> Self {
        Self {
            files: list.map_or_default(|list| Array::from(&list)),
            folders: Vec::new(),
        }
    }

    /// A drop's contents can only be reached during its event.
    fn of_drop(transfer: &DataTransfer) -> Self {
        let (mut delivery, items) = (Self::of_files(None), transfer.items());
        for item in (0..items.length()).filter_map(|index| items.get(index)) {
            let Ok(Some(file)) = item.get_as_file() else {
                continue;
            };
            // Asking for an entry is slow, and what has a type is no folder.
            let entry = file
                .type_()
                .is_empty()
                .then(|| item.webkit_get_as_entry().ok().flatten());
            match entry.flatten().filter(FileSystemEntry::is_directory) {
                Some(folder) => delivery.folders.push(folder),
                None => _ = delivery.files.push(&file),
            }
        }
        delivery
    }
}

/// Starts with the files that were picked before this module had loaded.
pub(super) fn attach(app: App) {
    let (sender, deliveries) = unbounded::<Delivery>();
    spawn_local(async move {
        while let Ok(delivery) = deliveries.recv().await {
            if delivery.files.length() > 0 || !delivery.folders.is_empty() {
                let notice = receive(app, delivery).await;
                notice.unwrap_or_else(|notice| set_text("notice", &notice));
            }
        }
    });
    let deliver = move |delivery| _ = sender.try_send(delivery);

    for id in ["picker", "folder-picker"] {
        let (picker, deliver) = (by_id::<HtmlInputElement>(id), deliver.clone());
        let empty_picker = move || {
            deliver(Delivery::of_files(picker.files()));
            // Otherwise picking the same file again would be no change.
            picker.set_value("");
        };
        empty_picker();
        on(id, "change", move |_: Event| empty_picker());
    }
    let pasted = deliver.clone();
    listen(&window(), "paste", move |event: ClipboardEvent| {
        pasted(Delivery::of_files(
            event.clipboard_data().and_then(|data| data.files()),
        ));
    });
    for (name, dragging) in [("dragover", true), ("dragleave", false), ("drop", false)] {
        listen(&window(), name, move |event: DragEvent| {
            // The default is to leave the page and open the file.
            event.prevent_default();
            set_mode("dragging", dragging);
        });
    }
    listen(&window(), "drop", move |event: DragEvent| {
        if let Some(transfer) = event.data_transfer() {
            deliver(Delivery::of_drop(&transfer));
        }
    });
}

/// The error is a sentence for the user.
async fn receive(app: App, delivery: Delivery) -> Result<(), String> {
    set_text("notice", "");
    if delivery.files.length() as usize > folders::MOST_FILES {
        return Err(folders::too_many());
    }
    let (mut given, mut found) = (Vec::new(), Vec::new());
    for (index, file) in delivery.files.iter().enumerate() {
        let file: File = file.unchecked_into();
        match folders::picked_path(&file) {
            Some(path) if path.split('/').skip(1).any(folders::is_stray) => {}
            Some(path) => found.push(Arrival { file, path }),
            None => given.push(Arrival {
                path: file.name(),
                file,
            }),
        }
        take_turns(index).await;
    }
    for folder in delivery.folders {
        folders::walk(folder, &mut found).await?;
    }
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));

    let (mut pictures, mut labels, mut videos) = (Vec::new(), Vec::new(), Vec::new());
    let (mut passed_over, has_weights) = (0, given.iter().any(is_weights));
    let by_hand = given.len();
    for (index, arrival) in given.into_iter().chain(found).enumerate() {
        let (extension, by_hand) = (extension(&arrival.path), index < by_hand);
        if LABELS.contains(&&*extension) {
            labels.push(arrival);
        } else if by_hand && is_weights(&arrival) {
            queue::add_weights(app, arrival.file);
        } else if by_hand
            && (VIDEOS.contains(&&*extension) || arrival.file.type_().starts_with("video/"))
        {
            videos.push(arrival.file);
        } else if by_hand || folders::is_picture(&arrival.file).await {
            pictures.push(arrival);
        } else {
            passed_over += 1;
        }
        take_turns(index).await;
    }

    let has_pictures = !pictures.is_empty();
    if !has_pictures && !has_weights && labels.is_empty() && videos.is_empty() {
        return Err("That folder holds no pictures.".into());
    }
    let items = actions::add_pictures(app, pictures, None);
    if has_pictures && items.is_empty() {
        return Ok(());
    }
    if !labels.is_empty() {
        scoring::read(app, labels, items);
    }
    if let Some(first) = videos.first() {
        video::play(app, first);
        passed_over += videos.len() - 1;
    }
    match passed_over {
        0 => Ok(()),
        count => Err(format!(
            "{} passed over.",
            counted(count, "other file was", "other files were")
        )),
    }
}

async fn take_turns(index: usize) {
    if index % AT_A_TIME == AT_A_TIME - 1 {
        pause(0).await;
    }
}

fn is_weights(arrival: &Arrival) -> bool {
    extension(&arrival.path) == "safetensors"
}

/// In lower case.
fn extension(path: &str) -> String {
    let extension = path.rsplit_once('.').map(|(_, extension)| extension);
    extension.unwrap_or_default().to_ascii_lowercase()
}
