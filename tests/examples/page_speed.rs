//! Times the built site on the CPU, with a picture of your choice:
//!
//! ```text
//! cargo run --release -p thermoscope-tests --example page_speed -- PICTURE [PAUSE_MS]
//! ```
//!
//! Each visit has a new browser with an empty cache. The picture is picked as soon as the picker
//! exists, or after the pause. Counting bytes needs `gzip`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use thermoscope_tests::{Chromium, Host, Page};

const VISITS: usize = 5;
const WARM_PICTURES: usize = 11;

/// Notes when `data-done` first changes, on the clock that starts with the navigation.
const STOPWATCH: &str = "
    new MutationObserver(() => { window.firstBoxes ??= performance.now(); })
        .observe(document, { subtree: true, attributeFilter: ['data-done'] });";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let picture = PathBuf::from(
        arguments
            .next()
            .context("usage: page_speed PICTURE [PAUSE_MS]")?,
    );
    let pause = Duration::from_millis(arguments.next().map_or(Ok(0), |text| text.parse())?);

    let (mut first_boxes, mut first, mut warm) = (Vec::new(), Vec::new(), Vec::new());
    let mut files = Vec::new();
    for _ in 0..VISITS {
        let host = Host::with_scripts(&[("index.html", STOPWATCH)])?;
        let chromium = Chromium::start().await?;
        // The browser's own start-up would otherwise compete for the cores.
        tokio::time::sleep(Duration::from_secs(2)).await;
        let page = Page::open_in(chromium, &host, "?backend=cpu").await?;
        tokio::time::sleep(pause).await;

        first.push(time_picture(&page, &picture, 1).await?);
        let elapsed = page.run("return firstBoxes", vec![]).await?;
        first_boxes.push(elapsed.as_f64().context("the stopwatch did not run")?);
        files = host.files_served();
        for done in 2..2 + WARM_PICTURES {
            warm.push(time_picture(&page, &picture, done).await?);
        }
    }

    let sizes = files.iter().map(|file| gzipped_size(file));
    let names: Vec<_> = files
        .iter()
        .filter_map(|file| file.file_name()?.to_str())
        .collect();
    let result = json!({
        "first_boxes_ms": median(first_boxes),
        "first_picture_ms": median(first),
        "warm_ms": median(warm),
        "gzipped_bytes": sizes.sum::<Result<usize>>()?,
        "files": names,
    });
    println!("{result:#}");
    Ok(())
}

async fn time_picture(page: &Page, picture: &Path, done: usize) -> Result<f64> {
    page.pick(picture).await?;
    page.wait_for_done(done).await?;
    let message = page.text("message").await?;
    ensure!(message.is_empty(), "the page says: {message}");
    Ok(page.status("ms").await?.parse()?)
}

fn gzipped_size(file: &Path) -> Result<usize> {
    let gzip = Command::new("gzip").arg("-c").arg(file).output();
    let gzip = gzip.context("cannot run gzip")?;
    ensure!(gzip.status.success(), "gzip failed on {}", file.display());
    Ok(gzip.stdout.len())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2].round()
}
