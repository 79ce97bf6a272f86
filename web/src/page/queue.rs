//! Gives the engine one job at a time, the user's files first and in their order.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use wasm_bindgen_futures::spawn_local;
use web_sys::File;

use super::engine::{Challenger, Engine};
use super::overrides;
use super::settings::Settings;
use super::view::View;

/// Work that waits until no picture does.
enum Chore {
    WarmUp,
    FindChallenger,
    Compare(Challenger),
}

pub(super) struct Queue {
    view: Rc<View>,
    /// Pictures and weights.
    files: RefCell<VecDeque<File>>,
    /// The last picture that was added.
    latest: RefCell<Option<File>>,
    chores: RefCell<VecDeque<Chore>>,
    /// The engine, while it has nothing to do. Whoever takes it out empties the queue.
    idle: Cell<Option<Engine>>,
}

impl Queue {
    pub fn start(settings: Settings, view: Rc<View>) -> Rc<Self> {
        let mut engine = Engine::new(settings, Rc::clone(&view));
        let queue = Rc::new(Self {
            view,
            files: RefCell::default(),
            latest: RefCell::default(),
            chores: RefCell::new([Chore::WarmUp, Chore::FindChallenger].into()),
            idle: Cell::new(None),
        });
        let shared = Rc::clone(&queue);
        spawn_local(async move {
            engine.start().await;
            shared.drain(engine).await;
        });
        queue
    }

    /// A picture, or weights, which are then tried on the latest picture.
    pub fn add(self: &Rc<Self>, file: File) {
        if !is_weights(&file) {
            self.latest.replace(Some(file.clone()));
            self.view.show_accepted();
        }
        self.files.borrow_mut().push_back(file);
        self.wake();
    }

    /// Looks at the latest picture again.
    pub fn repeat(self: &Rc<Self>) {
        if let Some(file) = self.latest.take() {
            self.add(file);
        }
    }

    fn wake(self: &Rc<Self>) {
        if let Some(engine) = self.idle.take() {
            spawn_local(Rc::clone(self).drain(engine));
        }
    }

    async fn drain(self: Rc<Self>, mut engine: Engine) {
        loop {
            let file = self.files.borrow_mut().pop_front();
            if let Some(file) = file {
                if is_weights(&file) {
                    self.load(&mut engine, &file).await;
                } else {
                    let outcome = engine.detect(&file, overrides::chosen()).await;
                    self.view.show_finished(&file.name(), outcome);
                }
                continue;
            }
            let chore = self.chores.borrow_mut().pop_front();
            match chore {
                Some(Chore::WarmUp) if self.view.is_unused() => engine.warm_up().await,
                Some(Chore::WarmUp) => {}
                Some(Chore::FindChallenger) => self.await_challenger(&engine),
                Some(Chore::Compare(challenger)) => engine.compare(challenger).await,
                None => return self.idle.set(Some(engine)),
            }
        }
    }

    async fn load(self: &Rc<Self>, engine: &mut Engine, file: &File) {
        let outcome = engine.load(file).await;
        if outcome.is_ok() {
            self.chores.replace([Chore::FindChallenger].into());
            if self.files.borrow().is_empty() {
                self.repeat();
            }
        }
        self.view.show_weights(&file.name(), outcome);
    }

    fn await_challenger(self: &Rc<Self>, engine: &Engine) {
        let (queue, search) = (Rc::clone(self), engine.find_challenger());
        spawn_local(async move {
            if let Some(challenger) = search.await {
                queue
                    .chores
                    .borrow_mut()
                    .push_back(Chore::Compare(challenger));
                queue.wake();
            }
        });
    }
}

fn is_weights(file: &File) -> bool {
    file.name().to_lowercase().ends_with(".safetensors")
}
