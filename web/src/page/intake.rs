//! The three ways in which a file arrives: picked, dropped or pasted.

use std::rc::Rc;

use web_sys::{ClipboardEvent, DataTransfer, DragEvent, Event, File, FileList, HtmlInputElement};

use super::dom::{by_id, window};
use super::view::View;
use crate::js::listen;

/// Calls `accept` with each file, starting with those picked before this module had loaded.
pub(super) fn listen_for_files(view: Rc<View>, accept: impl Fn(File) + 'static) {
    let accept_all = Rc::new(move |list: Option<FileList>| {
        let Some(list) = list else { return };
        (0..list.length())
            .filter_map(|index| list.get(index))
            .for_each(&accept);
    });

    let picker: HtmlInputElement = by_id("picker");
    let empty_picker = {
        let (picker, accept_all) = (picker.clone(), Rc::clone(&accept_all));
        move || {
            accept_all(picker.files());
            // Otherwise picking the same file again would be no change.
            picker.set_value("");
        }
    };
    empty_picker();
    listen(&picker, "change", move |_: Event| empty_picker());

    let files = |transfer: Option<DataTransfer>| transfer?.files();
    let pasted = Rc::clone(&accept_all);
    listen(&window(), "paste", move |event: ClipboardEvent| {
        pasted(files(event.clipboard_data()));
    });

    for (name, dragging) in [("dragover", true), ("dragleave", false), ("drop", false)] {
        let view = Rc::clone(&view);
        listen(&window(), name, move |event: DragEvent| {
            // The default is to leave the page and open the file.
            event.prevent_default();
            view.show_dragging(dragging);
        });
    }
    listen(&window(), "drop", move |event: DragEvent| {
        accept_all(files(event.data_transfer()));
    });
}
