//! The page: takes files from the user, queues them for a worker, and shows what comes back.

mod boxes;
mod capabilities;
mod dom;
mod download;
mod engine;
mod intake;
mod overrides;
mod queue;
mod remote;
mod settings;
mod view;

use std::rc::Rc;

use queue::Queue;
use settings::Settings;
use view::View;

/// Brings the document to life.
pub fn start() {
    console_error_panic_hook::set_once();
    let settings = Settings::from_address();
    let view = View::attach(&settings);
    let queue = Queue::start(settings, Rc::clone(&view));
    let shared = Rc::clone(&queue);
    overrides::attach(move || shared.repeat());
    intake::listen_for_files(view, move |file| queue.add(file));
}
