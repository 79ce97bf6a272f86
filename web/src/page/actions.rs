//! What follows when pictures come, finish, or have to be looked at again.

use std::rc::Rc;

use super::dom::{append, element, set_mode, set_text};
use super::engine::Outcome;
use super::library::{Item, Progress};
use super::{App, offline, queue, scoring, stage, status, strip, video};
use crate::protocol::Arrival;

/// How many failed pictures are listed. The others say why when they are chosen.
const LISTED_FAILURES: usize = 100;

/// Queues pictures, and shows each as it finishes.
pub(super) fn add_pictures(app: App, files: Vec<Arrival>, credit: Option<&str>) -> Vec<Rc<Item>> {
    let items = add_in_background(app, files, credit);
    if !items.is_empty() {
        video::stop(app);
        stage::follow(app);
        set_text("status", "Looking…");
    }
    items
}

/// Queues pictures, and leaves the stage as it is.
pub(super) fn add_in_background(
    app: App,
    files: Vec<Arrival>,
    credit: Option<&str>,
) -> Vec<Rc<Item>> {
    let added = app.library.add(files, credit);
    let items = added.inspect_err(|reason| set_text("notice", reason));
    let items = items.unwrap_or_default();
    queue::add_pictures(app, items.iter().cloned());
    show_progress(app);
    items
}

/// Treats a file that was of no use at all as a picture that failed.
pub(super) fn refuse(app: App, file: Arrival, reason: String) {
    for item in app.library.add(vec![file], None).unwrap_or_default() {
        video::stop(app);
        stage::follow(app);
        finish(app, &item, app.library.round(), Err(reason.clone()));
    }
}

/// A worker is done with a picture that it began in `round`. `data-done` changes last.
pub(super) fn finish(app: App, item: &Rc<Item>, round: u32, outcome: Outcome) {
    if round != app.library.round() {
        return outcome.iter().for_each(|(seen, _)| seen.picture.0.close());
    }
    let bitmap = match outcome {
        Ok((seen, backend)) => {
            let done = Progress::Done(Rc::new(seen.findings));
            app.library.set_state(item, done);
            status::show_time(seen.milliseconds, backend);
            offline::prepare(app, backend);
            Some(seen.picture.0)
        }
        Err(reason) => {
            if app.library.counts().failed < LISTED_FAILURES {
                let line = format!("{}: {reason}.", item.path);
                append(&element("failure-list"), "li", "", &line);
            }
            app.library.set_state(item, Progress::Failed(reason));
            set_text("status", "Try another picture");
            None
        }
    };
    stage::offer(app, item, bitmap);
    scoring::update(app, Some(item));
    show_progress(app);
    app.library.finished.update(|count| count + 1);
    status::show_done(app.library.finished.get());
}

/// The weights or the overrides have changed, so all findings are out of date.
pub(super) fn look_again(app: App) {
    app.library.next_round();
    queue::withdraw(app);
    set_text("failure-list", "");
    let mut items = app.library.all();
    let shown = app.stage.item().map(|item| item.id);
    items.sort_by_key(|item| Some(item.id) != shown);
    stage::outdate(app);
    requeue(app, items);
    video::refresh(app);
}

/// The pictures that workers have begun are still finished.
pub(super) fn cancel(app: App) {
    for item in queue::withdraw(app) {
        app.library.set_state(&item, Progress::Cancelled);
    }
    set_text("status", "Cancelled");
    scoring::update(app, None);
    show_progress(app);
}

pub(super) fn resume(app: App) {
    let mut items = app.library.all();
    items.retain(|item| matches!(item.state(), Progress::Cancelled));
    requeue(app, items);
}

/// Takes every picture and label off the page.
pub(super) fn clear(app: App) {
    queue::withdraw(app);
    app.library.clear();
    video::stop(app);
    scoring::forget(app);
    stage::empty(app, "");
    for id in ["failure-list", "notice", "labels"] {
        set_text(id, "");
    }
    set_text("status", "Ready");
    show_progress(app);
}

fn requeue(app: App, items: Vec<Rc<Item>>) {
    for item in &items {
        app.library.set_state(item, Progress::Waiting);
    }
    queue::add_pictures(app, items);
    scoring::update(app, None);
    show_progress(app);
}

fn show_progress(app: App) {
    let counts = app.library.counts();
    if counts.waiting == 0 {
        set_mode("busy", false);
    }
    status::show_progress(counts);
    strip::refresh(app);
}
