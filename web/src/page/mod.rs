//! The page: takes files from the user, queues them for workers, and shows what comes back.
//!
//! [`actions`] says what follows from each thing that the user or a worker does. The other modules
//! each keep one part of the state, or of the document.

mod actions;
mod boxes;
mod camera;
mod capabilities;
mod controls;
mod dom;
mod download;
mod engine;
mod export;
mod filter;
mod folders;
mod gallery;
mod gestures;
mod intake;
mod library;
mod offline;
mod painter;
mod queue;
mod remote;
mod scoring;
mod settings;
mod stage;
mod status;
mod strip;
mod tags;
mod video;
mod viewer;

use std::cell::RefCell;

/// All that the page knows. It lives as long as the document.
type App = &'static State;

struct State {
    settings: settings::Settings,
    downloads: download::Downloads,
    queue: queue::Queue,
    library: library::Library,
    filter: RefCell<filter::Filter>,
    stage: stage::Stage,
    viewer: RefCell<viewer::Viewer>,
    boxes: RefCell<boxes::Boxes>,
    ruler: RefCell<tags::Ruler>,
    strip: RefCell<strip::Strip>,
    painter: painter::Painter,
    scoring: scoring::Scoring,
    video: video::Video,
    offline: offline::Offline,
}

/// Brings the document to life.
pub fn start() {
    console_error_panic_hook::set_once();
    let settings = settings::Settings::from_address();
    let app: App = Box::leak(Box::new(State {
        settings,
        downloads: download::Downloads::start(),
        queue: Default::default(),
        library: Default::default(),
        filter: Default::default(),
        stage: Default::default(),
        viewer: Default::default(),
        boxes: Default::default(),
        ruler: Default::default(),
        strip: Default::default(),
        painter: Default::default(),
        scoring: scoring::Scoring::new(),
        video: Default::default(),
        offline: Default::default(),
    }));
    for attach in [
        queue::start,
        filter::attach,
        controls::attach,
        gestures::attach,
        boxes::attach,
        strip::attach,
        scoring::attach,
        export::attach,
        video::attach,
        camera::attach,
        gallery::attach,
        intake::attach,
    ] {
        attach(app);
    }
}
