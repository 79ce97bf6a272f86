//! Gives the engine one job at a time, the user's pictures first and in their order.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use wasm_bindgen_futures::spawn_local;
use web_sys::File;

use super::engine::{Challenger, Engine};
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
    pictures: RefCell<VecDeque<File>>,
    chores: RefCell<VecDeque<Chore>>,
    /// The engine, while it has nothing to do. Whoever takes it out empties the queue.
    idle: Cell<Option<Engine>>,
}

impl Queue {
    pub fn start(settings: Settings, view: Rc<View>) -> Rc<Self> {
        let mut engine = Engine::new(settings, Rc::clone(&view));
        let queue = Rc::new(Self {
            view,
            pictures: RefCell::default(),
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

    pub fn add_picture(self: &Rc<Self>, file: File) {
        self.pictures.borrow_mut().push_back(file);
        self.view.show_accepted();
        self.wake();
    }

    fn wake(self: &Rc<Self>) {
        if let Some(engine) = self.idle.take() {
            spawn_local(Rc::clone(self).drain(engine));
        }
    }

    async fn drain(self: Rc<Self>, mut engine: Engine) {
        loop {
            let picture = self.pictures.borrow_mut().pop_front();
            if let Some(file) = picture {
                let outcome = engine.detect(&file).await;
                self.view.show_finished(&file.name(), outcome);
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
