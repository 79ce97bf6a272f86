//! Labels on the page: hits, misses, false alarms and AP. A files worker of its own holds them.

use std::cell::Cell;
use std::rc::Rc;

use async_channel::{Receiver, Sender, unbounded};
use wasm_bindgen_futures::spawn_local;

use super::dom::{append, counted, element, set_attribute, set_shown, set_text};
use super::filter::Filter;
use super::library::Item;
use super::remote::{BATCH, Remote};
use super::{App, actions, boxes};
use crate::protocol::{
    Arrival, ClassScore, FilesRequest, Findings, Marking, Paired, Scores, Truth, Verdict,
};

enum Task {
    /// Label files, and the pictures that came with them.
    Read(Vec<Arrival>, Vec<Rc<Item>>),
    Mark(Rc<Item>),
    Score,
    Forget,
}

pub(super) struct Scoring {
    tasks: Sender<Task>,
    waiting: Receiver<Task>,
    /// Whether any picture has labels.
    in_use: Cell<bool>,
}

impl Scoring {
    pub fn new() -> Self {
        let (tasks, waiting) = unbounded();
        Self {
            tasks,
            waiting,
            in_use: Cell::default(),
        }
    }

    fn ask(&self, task: Task) {
        _ = self.tasks.try_send(task);
    }
}

pub(super) fn attach(app: App) {
    spawn_local(async move {
        let mut remote = None;
        while let Ok(task) = app.scoring.waiting.recv().await {
            if let Err(reason) = work(app, &mut remote, task).await {
                remote = None;
                unlabel(app);
                set_text(
                    "labels",
                    &format!("The labels could not be used ({reason})."),
                );
            }
        }
    });
}

/// Labels that come with no pictures are for those on the page.
pub(super) fn read(app: App, files: Vec<Arrival>, pictures: Vec<Rc<Item>>) {
    app.scoring.ask(Task::Read(files, pictures));
}

/// Some pictures have changed their state; this one, if any, has finished.
pub(super) fn update(app: App, finished: Option<&Rc<Item>>) {
    if app.scoring.in_use.get() {
        hide_scores();
        let task = finished.map_or(Task::Score, |item| Task::Mark(Rc::clone(item)));
        app.scoring.ask(task);
    }
}

pub(super) fn forget(app: App) {
    while app.scoring.waiting.try_recv().is_ok() {}
    app.scoring.ask(Task::Forget);
}

fn unlabel(app: App) {
    app.scoring.in_use.set(false);
    hide_scores();
    for item in app.library.all() {
        item.labelled.set(false);
        set_marking(app, &item, None);
    }
}

fn hide_scores() {
    set_shown("scores", false);
    _ = element("scores").remove_attribute("data-map50");
}

async fn work(app: App, slot: &mut Option<Remote>, task: Task) -> Result<(), String> {
    if let Task::Forget = task {
        *slot = None;
        unlabel(app);
        set_text("labels", "");
        return Ok(());
    }
    let remote = match slot {
        Some(remote) => remote,
        None => slot.insert(Remote::start(app.downloads.files()).await?),
    };
    match task {
        Task::Read(files, pictures) => pair(app, remote, files, pictures).await?,
        Task::Mark(item) => mark(app, remote, &item).await?,
        Task::Score | Task::Forget => {}
    }
    let is_settled = || app.scoring.waiting.is_empty() && app.library.counts().waiting == 0;
    if app.scoring.in_use.get() && is_settled() {
        let mut items = app.library.all();
        items.retain(|item| item.marking.borrow().is_some());
        let ids = items.iter().map(|item| item.id).collect();
        let classes = Rc::clone(&app.filter.borrow().classes);
        let scores = remote
            .call(&FilesRequest::Score(ids, classes.len()))
            .await?;
        if is_settled() && !items.is_empty() {
            show_scores(&scores, &classes, items.len());
            show_tally(app);
        }
    }
    Ok(())
}

async fn pair(
    app: App,
    remote: &mut Remote,
    files: Vec<Arrival>,
    pictures: Vec<Rc<Item>>,
) -> Result<(), String> {
    let came_alone = pictures.is_empty();
    let pictures = if came_alone {
        app.library.all()
    } else {
        pictures
    };
    for batch in files.chunks(BATCH) {
        let () = remote
            .call(&FilesRequest::AddLabels(batch.to_vec()))
            .await?;
    }
    let paths = pictures.iter().map(|item| (item.id, item.path.clone()));
    let Paired { labelled, problems } = remote.call(&FilesRequest::Pair(paths.collect())).await?;
    let problems = problems.join("\n");
    if labelled.is_empty() {
        match files.into_iter().next() {
            Some(first) if came_alone => {
                let reason = "it is neither a picture, nor the labels of one that is on the page";
                actions::refuse(app, first, reason.into());
                set_text("labels", &problems);
            }
            _ => set_text("labels", &problems),
        }
        return Ok(());
    }
    let all = counted(pictures.len(), "picture", "pictures");
    let text = format!("Labels for {} of {all}.\n{problems}", labelled.len());
    set_text("labels", text.trim_end());
    app.scoring.in_use.set(true);
    hide_scores();
    for item in pictures {
        // Ids rise with the pictures' order, which `labelled` keeps.
        if labelled.binary_search(&item.id).is_ok() {
            item.labelled.set(true);
            app.scoring.ask(Task::Mark(item));
        }
    }
    Ok(())
}

async fn mark(app: App, remote: &mut Remote, item: &Item) -> Result<(), String> {
    let Some(findings) = item.findings().filter(|_| item.labelled.get()) else {
        return Ok(());
    };
    let classes = app.filter.borrow().classes.to_vec();
    let request = FilesRequest::Mark(item.id, Findings::clone(&findings), classes);
    let marking = remote.call(&request).await?;
    if item
        .findings()
        .is_some_and(|now| Rc::ptr_eq(&now, &findings))
    {
        set_marking(app, item, Some(Rc::new(marking)));
    }
    Ok(())
}

fn set_marking(app: App, item: &Item, marking: Option<Rc<Marking>>) {
    item.marking.replace(marking.clone());
    if app.stage.visible().is_some_and(|shown| shown.id == item.id) {
        boxes::set(app, item.findings(), marking);
    }
}

fn show_scores(scores: &Scores, classes: &[String], pictures: usize) {
    set_text("score-rows", "");
    let named = classes.iter().map(String::as_str).zip(&scores.classes);
    let present = named.filter(|(_, score)| score.objects > 0);
    for (name, score) in present.chain([("all", &scores.mean)]) {
        let ClassScore {
            objects,
            ap50,
            ap50_95,
        } = score;
        let row = append(&element("score-rows"), "tr", "", "");
        set_attribute(&append(&row, "th", "", name), "scope", "row");
        append(&row, "td", "", &objects.to_string());
        for figure in [ap50, ap50_95] {
            let percent = figure.map_or("–".into(), |figure| format!("{:.1}", figure * 100.0));
            append(&row, "td", "", &percent);
        }
    }
    let over = counted(pictures, "labelled picture", "labelled pictures");
    set_text("score-title", &format!("Over {over}"));
    set_text("score-notes", &scores.notes.join("\n"));
    let map50 = scores.mean.ap50.unwrap_or(0.0).to_string();
    set_attribute(&element("scores"), "data-map50", &map50);
    set_shown("scores", true);
}

/// Sums all marked pictures up, at the threshold.
pub(super) fn show_tally(app: App) {
    if app.scoring.in_use.get() {
        let both = |item: &Rc<Item>| item.findings().zip(item.marking.borrow().clone());
        let marked: Vec<_> = app.library.all().iter().filter_map(both).collect();
        let marked = marked
            .iter()
            .map(|(findings, marking)| (&**findings, &**marking));
        set_text("total", &tally(marked, &app.filter.borrow()));
    }
}

/// Such as "3 hits, 1 miss, 0 false alarms".
pub(super) fn tally<'a>(
    pictures: impl IntoIterator<Item = (&'a Findings, &'a Marking)>,
    filter: &Filter,
) -> String {
    let (mut hits, mut missed, mut alarms) = (0, 0, 0);
    for (findings, marking) in pictures {
        let judged = findings.objects.iter().zip(&marking.verdicts);
        for (_, verdict) in judged.filter(|(object, _)| filter.keeps(&object.found)) {
            hits += usize::from(*verdict == Verdict::Hit);
            alarms += usize::from(*verdict == Verdict::FalseAlarm);
        }
        missed += misses(marking, filter).count();
    }
    [
        counted(hits, "hit", "hits"),
        counted(missed, "miss", "misses"),
        counted(alarms, "false alarm", "false alarms"),
    ]
    .join(", ")
}

/// The objects of the classes shown that nothing finds at the threshold.
pub(super) fn misses<'a>(
    marking: &'a Marking,
    filter: &'a Filter,
) -> impl Iterator<Item = &'a Truth> {
    marking.truths.iter().filter(|truth| {
        !filter.hidden[truth.class] && truth.found_at.is_none_or(|score| score < filter.threshold)
    })
}
