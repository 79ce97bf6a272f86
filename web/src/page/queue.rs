//! Hands out the work. The engine takes every kind; while pictures are left waiting, extra CPU
//! workers start on the other cores, and they stop when none is left.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use async_channel::{Sender, bounded};
use wasm_bindgen_futures::spawn_local;
use web_sys::{File, ImageBitmap};

use super::dom::window;
use super::engine::{Challenger, Detector, Engine, Outcome, detect_on_cpu, find_challenger};
use super::library::Item;
use super::settings::Backend;
use super::{App, actions, status};
use crate::protocol::Source;

/// Larger files are done one at a time, since each may decode to hundreds of megabytes.
const LARGEST_SHARED_FILE: f64 = 8e6;
/// The bytes that all workers may take together, by the two estimates below.
const MEMORY: f64 = 4e9;
const MEMORY_OF_A_WORKER: f64 = 1e8;
const MEMORY_FOR_A_BYTE_OF_WEIGHTS: f64 = 8.0;

/// Work that waits until no picture does.
enum Chore {
    WarmUp,
    FindChallenger,
    Compare(Challenger),
}

#[derive(Default)]
pub(super) struct Queue {
    /// These go first, and no picture starts until they are loaded.
    weights: RefCell<VecDeque<File>>,
    loading: Cell<bool>,
    /// A video has only one frame here at a time.
    frame: Cell<Option<(ImageBitmap, Sender<Outcome>)>>,
    pictures: RefCell<VecDeque<Rc<Item>>>,
    chores: RefCell<VecDeque<Chore>>,
    /// The engine, while it has nothing to do. Whoever takes it out empties the queue.
    idle: Cell<Option<Engine>>,
    /// Whether the engine is on a picture.
    looking: Cell<bool>,
    extras: Cell<usize>,
    /// Those that have yet to take a picture.
    extras_starting: Cell<usize>,
    most_extras: Cell<usize>,
}

pub(super) fn start(app: App) {
    (app.queue.chores).replace([Chore::WarmUp, Chore::FindChallenger].into());
    spawn_local(async move {
        let mut engine = Engine::new(app);
        restart(app, &mut engine).await;
        drain(app, engine).await;
    });
}

pub(super) fn add_pictures(app: App, items: impl IntoIterator<Item = Rc<Item>>) {
    app.queue.pictures.borrow_mut().extend(items);
    wake(app);
    add_workers(app);
}

/// Takes back the pictures that no worker has begun.
pub(super) fn withdraw(app: App) -> VecDeque<Rc<Item>> {
    app.queue.pictures.take()
}

pub(super) fn add_weights(app: App, file: File) {
    app.queue.weights.borrow_mut().push_back(file);
    wake(app);
}

/// Gives `None` if a later frame takes its place.
pub(super) async fn detect_frame(app: App, frame: ImageBitmap) -> Option<Outcome> {
    let (answer, answered) = bounded(1);
    app.queue.frame.set(Some((frame.clone(), answer)));
    wake(app);
    let outcome = answered.recv().await.ok();
    frame.close();
    outcome
}

fn wake(app: App) {
    if let Some(engine) = app.queue.idle.take() {
        spawn_local(drain(app, engine));
    }
}

async fn drain(app: App, mut engine: Engine) {
    let queue = &app.queue;
    loop {
        if let Some(file) = pop(&queue.weights) {
            load(app, &mut engine, &file).await;
        } else if let Some((frame, answer)) = queue.frame.take() {
            _ = answer.try_send(engine.detect(Source::Frame(frame)).await);
        } else if let Some(item) = pop(&queue.pictures) {
            queue.looking.set(true);
            add_workers(app);
            let round = app.library.round();
            let outcome = engine.detect(Source::File(item.file.clone())).await;
            queue.looking.set(false);
            actions::finish(app, &item, round, outcome);
        } else {
            match pop(&queue.chores) {
                Some(Chore::WarmUp) if app.library.is_empty() => engine.warm_up().await,
                Some(Chore::WarmUp) => {}
                Some(Chore::FindChallenger) => spawn_local(await_challenger(app)),
                Some(Chore::Compare(challenger)) => engine.compare(challenger).await,
                None => return queue.idle.set(Some(engine)),
            }
        }
    }
}

fn pop<T>(queue: &RefCell<VecDeque<T>>) -> Option<T> {
    queue.borrow_mut().pop_front()
}

async fn load(app: App, engine: &mut Engine, file: &File) {
    app.queue.loading.set(true);
    let outcome = engine.load(file).await;
    if outcome.is_ok() {
        app.queue.chores.replace([Chore::FindChallenger].into());
        actions::look_again(app);
        restart(app, engine).await;
    }
    status::show_weights(&file.name(), &outcome);
    app.queue.loading.set(false);
}

/// Starts the engine on the weights in use, and works out how many more workers have room.
async fn restart(app: App, engine: &mut Engine) {
    engine.start().await;
    let workers = match app.downloads.weights().bytes().await {
        Ok(weights) if app.settings.backend != Some(Backend::WebGpu) => {
            let weights = f64::from(weights.byte_length());
            let room = MEMORY / (MEMORY_OF_A_WORKER + MEMORY_FOR_A_BYTE_OF_WEIGHTS * weights);
            room.min(window().navigator().hardware_concurrency()) as usize
        }
        _ => 1,
    };
    app.queue.most_extras.set(workers.saturating_sub(1));
}

async fn await_challenger(app: App) {
    if let Some(challenger) = find_challenger(app).await {
        let chore = Chore::Compare(challenger);
        app.queue.chores.borrow_mut().push_back(chore);
        wake(app);
    }
}

impl Queue {
    /// Whether an extra worker may take the next picture.
    fn can_share(&self) -> bool {
        let pictures = self.pictures.borrow();
        let is_small = |item: &Rc<Item>| item.file.size() <= LARGEST_SHARED_FILE;
        !self.loading.get()
            && self.weights.borrow().is_empty()
            && pictures.front().is_some_and(is_small)
    }
}

fn add_workers(app: App) {
    let queue = &app.queue;
    while queue.looking.get()
        && queue.can_share()
        && queue.extras.get() < queue.most_extras.get()
        && queue.extras_starting.get() < queue.pictures.borrow().len()
    {
        queue.extras.update(|count| count + 1);
        queue.extras_starting.update(|count| count + 1);
        spawn_local(work_beside(app));
    }
}

async fn work_beside(app: App) {
    let (queue, downloads) = (&app.queue, &app.downloads);
    let mut slot = Detector::start(&downloads.cpu, downloads.weights())
        .await
        .ok();
    queue.extras_starting.update(|count| count - 1);
    if slot.is_none() {
        // The browser has no room for so many.
        queue.most_extras.update(|most| most.saturating_sub(1));
    }
    let is_current = |detector: &Detector| detector.weights.is(&downloads.weights());
    while slot.as_ref().is_some_and(is_current)
        && queue.can_share()
        && let Some(item) = pop(&queue.pictures)
    {
        let round = app.library.round();
        let outcome = detect_on_cpu(&mut slot, Source::File(item.file.clone())).await;
        actions::finish(app, &item, round, outcome);
    }
    queue.extras.update(|count| count - 1);
}
