//! Fetches pixels again from the pictures' files: for the stage, for the pointer and for thumbnails.
//! Only the newest wish of each kind counts, so nothing piles up.

use std::cell::Cell;

use serde::de::DeserializeOwned;
use wasm_bindgen_futures::spawn_local;

use super::dom::set_text;
use super::library::{Item, Progress};
use super::remote::Remote;
use super::{App, controls, stage, strip};
use crate::protocol::{Bitmap, FilesRequest, OrRefused, Reading, Subject};

#[derive(Default)]
pub(super) struct Painter {
    remote: Cell<Option<Remote>>,
    working: Cell<bool>,
    stage_is_stale: Cell<bool>,
    /// The pixel under the pointer, and whether it has been asked about.
    pixel: Cell<Option<(usize, usize)>>,
    pixel_is_stale: Cell<bool>,
}

/// A picture, to be shown as the controls say now.
pub(super) fn subject(item: &Item) -> Subject {
    Subject {
        id: item.id,
        file: item.file.clone(),
        read_as: controls::overrides().read_as,
        shades: controls::shades(),
    }
}

/// Paints the chosen picture anew.
pub(super) fn repaint(app: App) {
    app.painter.stage_is_stale.set(true);
    wake(app);
}

/// Says what the picture holds at this point.
pub(super) fn probe(app: App, point: Option<(f32, f32)>) {
    let pixel = point.map(|(x, y)| (x as usize, y as usize));
    app.painter.pixel.set(pixel);
    app.painter.pixel_is_stale.set(true);
    wake(app);
}

pub(super) fn wake(app: App) {
    if !app.painter.working.replace(true) {
        spawn_local(async move {
            while work(app).await {}
            app.painter.working.set(false);
        });
    }
}

/// Whether there was anything to do.
async fn work(app: App) -> bool {
    let painter = &app.painter;
    let is_readable = |item: &Item| !matches!(item.state(), Progress::Failed(_));
    if painter.stage_is_stale.take()
        && let Some(item) = app.stage.item().filter(|item| is_readable(item))
    {
        let painted = paint(app, &item, None).await;
        match (painted, app.stage.has(&item) && is_readable(&item)) {
            (Ok(Bitmap(bitmap)), true) => stage::show(app, &item, Some(bitmap)),
            (Ok(Bitmap(bitmap)), false) => bitmap.close(),
            (Err(reason), true) => stage::show_error(app, &item.path, &reason),
            (Err(_), false) => {}
        }
    } else if painter.pixel_is_stale.take()
        && let Some(((x, y), item)) = painter.pixel.get().zip(app.stage.visible())
    {
        let reading = call(app, &FilesRequest::Probe(subject(&item), x, y)).await;
        if painter.pixel.get().is_some() && app.stage.has(&item) {
            let text = reading
                .ok()
                .flatten()
                .map(|reading| describe(x, y, &reading));
            set_text("reading", &text.unwrap_or_default());
        }
    } else if let Some(item) = strip::next_unpainted(app) {
        if let Ok(Bitmap(bitmap)) = paint(app, &item, Some(strip::SIDE)).await {
            strip::paint(app, &item, &bitmap);
        }
    } else {
        return false;
    }
    true
}

fn describe(x: usize, y: usize, Reading { value, celsius }: &Reading) -> String {
    match celsius {
        Some(celsius) => format!("{x}, {y}: {celsius:.1} °C"),
        None => format!("{x}, {y}: value {value}"),
    }
}

async fn paint(app: App, item: &Item, longest: Option<u32>) -> OrRefused<Bitmap> {
    let painted = call(app, &FilesRequest::Paint(subject(item), longest)).await;
    painted.map_err(|reason| format!("it cannot be shown; try reloading the page ({reason})"))?
}

async fn call<Answer: DeserializeOwned>(
    app: App,
    request: &FilesRequest,
) -> Result<Answer, String> {
    let mut remote = match app.painter.remote.take() {
        Some(remote) => remote,
        None => Remote::start(app.downloads.files()).await?,
    };
    let answer = remote.call(request).await?;
    app.painter.remote.set(Some(remote));
    Ok(answer)
}
