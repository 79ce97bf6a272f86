//! A video file or a camera. The detector takes the newest frame whenever it is free, so frames are
//! skipped and never queued. Each is shown with its own boxes.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use async_channel::{Receiver, Sender, bounded};
use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{
    Blob, Event, File, HtmlCanvasElement, HtmlInputElement, HtmlMediaElement, HtmlVideoElement, Url,
};

use super::dom::{
    by_id, context, create, element, now, on, on_click, set_attribute, set_mode, set_text, window,
};
use super::{App, actions, camera, offline, queue, stage, status, strip};
use crate::js::{describe, settle};
use crate::protocol::Arrival;

/// How many of the last frames the rate is measured over.
const RATE_FRAMES: usize = 10;

// web-sys has this only behind an unstable flag.
#[wasm_bindgen]
extern "C" {
    type FrameSource;
    #[wasm_bindgen(method, catch, js_name = requestVideoFrameCallback)]
    fn on_next_frame(this: &FrameSource, callback: &Function) -> Result<u32, JsValue>;
}

#[derive(Default)]
pub(super) struct Video {
    /// Says that there is a new frame, while a video is on. It holds one word at most.
    news: RefCell<Option<Sender<()>>>,
    /// When the last frames were shown.
    times: RefCell<VecDeque<f64>>,
    /// How often a video was stopped, so that what was asked for before can tell.
    pub stops: Cell<u32>,
}

impl Video {
    pub fn is_on(&self) -> bool {
        self.news.borrow().is_some()
    }
}

pub(super) fn player() -> HtmlVideoElement {
    by_id("video")
}

pub(super) fn attach(app: App) {
    watch_frames(app);
    for name in ["loadeddata", "seeked"] {
        on("video", name, move |_: Event| refresh(app));
    }
    for (name, action) in [("play", "Pause"), ("pause", "Play")] {
        on("video", name, move |_: Event| {
            app.video.times.take();
            set_text("play", action);
        });
    }
    on("video", "error", move |_: Event| {
        let name = element("video").title();
        fail(
            app,
            &name,
            "this browser cannot play it; MP4 and WebM work best",
        );
    });
    on("video", "timeupdate", |_: Event| {
        let share = player().current_time() / player().duration();
        by_id::<HtmlInputElement>("seek").set_value(&share.to_string());
    });
    on("seek", "input", |_: Event| {
        let time = by_id::<HtmlInputElement>("seek").value_as_number() * player().duration();
        if time.is_finite() {
            player().set_current_time(time);
        }
    });
    on_click("play", || match player().paused() {
        true => start_playing(),
        false => _ = player().pause(),
    });
    on_click("keep", move || {
        spawn_local(async move {
            if let Err(reason) = keep_frame(app).await {
                set_text("notice", &format!("The frame was not kept: {reason}."));
            }
        });
    });
    on_click("stop", move || {
        stop(app);
        if let Some(last) = app.library.all().last() {
            stage::choose(app, last);
        }
    });
}

/// Browsers that do not announce each frame still tell the time a few times a second.
fn watch_frames(app: App) {
    let source: FrameSource = player().unchecked_into();
    let next = Closure::once_into_js(move || {
        refresh(app);
        watch_frames(app);
    });
    if source.on_next_frame(next.unchecked_ref()).is_err() {
        on("video", "timeupdate", move |_: Event| refresh(app));
    }
}

pub(super) fn play(app: App, file: &File) {
    stop(app);
    match Url::create_object_url_with_blob(file) {
        Ok(address) => {
            player().set_src(&address);
            begin(app, &file.name());
        }
        Err(thrown) => stage::show_error(app, &file.name(), &describe(thrown)),
    }
}

/// Starts on whatever the player has been given.
pub(super) fn begin(app: App, name: &str) {
    let (sender, news) = bounded(1);
    app.video.news.replace(Some(sender));
    element("video").set_title(name);
    stage::empty(app, "");
    set_mode("live", true);
    set_text("rate", "");
    strip::refresh(app);
    start_playing();
    spawn_local(run(app, name.to_owned(), news));
}

/// A failure also raises the player's `error` event.
fn start_playing() {
    if let Ok(started) = player().play() {
        spawn_local(async { _ = settle::<JsValue>(started).await });
    }
}

/// Looks at the present frame, even if it has been looked at before.
pub(super) fn refresh(app: App) {
    if let Some(news) = &*app.video.news.borrow() {
        _ = news.try_send(());
    }
}

pub(super) fn stop(app: App) {
    app.video.stops.update(|count| count + 1);
    if app.video.news.take().is_none() {
        return;
    }
    let player = player();
    camera::release(&player);
    _ = Url::revoke_object_url(&player.src());
    _ = player.remove_attribute("src");
    player.load();
    set_mode("live", false);
    stage::empty(app, "");
    strip::refresh(app);
}

pub(super) fn fail(app: App, name: &str, reason: &str) {
    if app.video.is_on() {
        stop(app);
        stage::show_error(app, name, reason);
    }
}

async fn run(app: App, name: String, news: Receiver<()>) {
    let mut frames = 0;
    while news.recv().await.is_ok() && !news.is_closed() {
        let player = player();
        if player.ready_state() >= HtmlMediaElement::HAVE_CURRENT_DATA && player.video_width() == 0
        {
            return fail(app, &name, "it has no picture that this browser can play");
        }
        // There is no frame while the player is loading or seeking; more news will follow.
        let grabbed = window().create_image_bitmap_with_html_video_element(&player);
        let Ok(grabbed) = grabbed else { continue };
        let Ok(frame) = settle(grabbed).await else {
            continue;
        };
        match queue::detect_frame(app, frame).await {
            Some(Ok((seen, _))) if news.is_closed() => seen.picture.0.close(),
            Some(Ok((seen, backend))) => {
                stage::show_frame(app, &name, seen.picture.0, seen.findings);
                status::show_time(seen.milliseconds, backend);
                offline::prepare(app, backend);
                frames += 1;
                show_rate(app, frames);
            }
            Some(Err(reason)) if !news.is_closed() => return fail(app, &name, &reason),
            Some(Err(_)) | None => {}
        }
    }
}

fn show_rate(app: App, frames: u32) {
    let mut times = app.video.times.borrow_mut();
    if times.len() == RATE_FRAMES {
        times.pop_front();
    }
    let time = now();
    if let Some(first) = times.front().filter(|_| !player().paused()) {
        let rate = 1000.0 * times.len() as f64 / (time - first);
        set_text("rate", &format!("{rate:.1} frames/s"));
    }
    times.push_back(time);
    set_attribute(&element("rate"), "data-frames", &frames.to_string());
}

/// Adds the present frame to the pictures, where it can be probed and exported.
async fn keep_frame(app: App) -> Result<(), String> {
    let (player, canvas) = (player(), create::<HtmlCanvasElement>("canvas"));
    canvas.set_width(player.video_width());
    canvas.set_height(player.video_height());
    let drawn = context(&canvas).draw_image_with_html_video_element(&player, 0.0, 0.0);
    drawn.map_err(describe)?;
    let path =
        format!("{} at {:.2} s.png", player.title(), player.current_time()).replace('/', "_");
    let encoded = Promise::new(&mut |resolve, _| _ = canvas.to_blob(&resolve));
    let png = settle::<JsValue>(encoded).await?.dyn_into::<Blob>();
    let png = png.map_err(|_| "there is none yet")?;
    let file = File::new_with_blob_sequence(&Array::of1(&png), &path).map_err(describe)?;
    actions::add_in_background(app, vec![Arrival { file, path }], None);
    Ok(())
}
