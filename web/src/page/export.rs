//! Saves the boxes that pass the filter: on the picture, or as data for every finished picture.

use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlAnchorElement, Url};

use super::dom::{counted, create, on_click, pause, set_text};
use super::remote::{BATCH, Remote};
use super::{App, painter};
use crate::js::describe;
use crate::protocol::{Download, FilesRequest, Format, OrRefused};

/// Each format's button, and the name of its file.
const FORMATS: [(Format, &str, &str); 5] = [
    (Format::Json, "export-json", "detections.json"),
    (Format::Csv, "export-csv", "detections.csv"),
    (Format::Coco, "export-coco", "detections.coco.json"),
    (Format::Voc, "export-voc", "detections.voc.zip"),
    (Format::Yolo, "export-yolo", "detections.yolo.zip"),
];
/// The milliseconds that the browser gets to start saving a file.
const SAVING: i32 = 60_000;

pub(super) fn attach(app: App) {
    on_click("export-picture", move || spawn_local(report(picture(app))));
    for (format, button, name) in FORMATS {
        on_click(button, move || spawn_local(report(data(app, format, name))));
    }
}

async fn report(export: impl Future<Output = Result<String, String>>) {
    set_text("saved", "Writing…");
    let outcome = export.await;
    let text = outcome.unwrap_or_else(|reason| format!("Nothing was saved: {reason}."));
    set_text("saved", &text);
}

async fn picture(app: App) -> Result<String, String> {
    let shown = app.stage.visible();
    let (findings, item) = shown
        .and_then(|item| Some((item.findings()?, item)))
        .ok_or("choose a finished picture first")?;
    let filter = app.filter.borrow().clone();
    let kept = filter.apply(&findings).objects;
    let kept = kept.iter().map(|object| object.found).collect();
    let request = FilesRequest::Draw(painter::subject(&item), kept, filter.classes.to_vec());
    let mut remote = Remote::start(app.downloads.files()).await?;
    let drawn: OrRefused<_> = remote.call(&request).await?;

    let name = item.file.name();
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let name = format!("{stem}.boxes.png");
    save(&drawn?, &name)?;
    Ok(format!("Saved {name}."))
}

async fn data(app: App, format: Format, name: &str) -> Result<String, String> {
    let (filter, items) = (app.filter.borrow().clone(), app.library.all());
    let finished = items
        .iter()
        .filter_map(|item| Some((item, item.findings()?)));
    let finished: Vec<_> = finished.collect();
    let mut remote = Remote::start(app.downloads.files()).await?;
    for batch in finished.chunks(BATCH) {
        let kept = batch
            .iter()
            .map(|(item, findings)| (item.unique_path.clone(), filter.apply(findings)));
        let () = remote
            .call(&FilesRequest::AddFindings(kept.collect()))
            .await?;
    }
    let request = FilesRequest::Export(format, filter.classes.to_vec());
    save(&remote.call(&request).await?, name)?;
    let all = counted(items.len(), "picture", "pictures");
    Ok(format!("Saved {name}, with {} of {all}.", finished.len()))
}

fn save(Download(blob): &Download, name: &str) -> Result<(), String> {
    let address = Url::create_object_url_with_blob(blob).map_err(describe)?;
    let link: HtmlAnchorElement = create("a");
    link.set_href(&address);
    link.set_download(name);
    link.click();
    spawn_local(async move {
        pause(SAVING).await;
        _ = Url::revoke_object_url(&address);
    });
    Ok(())
}
