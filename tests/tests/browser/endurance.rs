//! Long runs and large inputs. Time here is processor time, which other work does not lengthen.

use anyhow::{Context, Result};
use fantoccini::key::Key;
use serde_json::json;
use thermoscope_tests::{Chromium, Host, Page, Shell};
use thermoscope_vision::Plane;

use crate::scene::{AT_LOW, plane, png};
use crate::scripts::{NO_STORE, ONE_CORE};

/// Tells the page how large a worker's memory is, with each of its answers.
const REPORT_MEMORY: &str = "
    const { Instance } = WebAssembly, post = postMessage, channel = new BroadcastChannel('memory'), id = Math.random();
    let memory;
    WebAssembly.Instance = function (...parts) {
        const instance = new Instance(...parts);
        memory = instance.exports.memory;
        return instance;
    };
    self.postMessage = (...parts) => { channel.postMessage([id, memory.buffer.byteLength]); post(...parts); };";

/// Keeps in `sizes` each module's memory, and in `bitmaps` those that have come and are not closed.
const WATCH_MEMORY: &str = "
    Object.assign(window, { sizes: new Map(), bitmaps: new Set() });
    (window.reports = new BroadcastChannel('memory')).onmessage = ({ data }) => sizes.set(...data);
    const instantiate = WebAssembly.instantiateStreaming;
    WebAssembly.instantiateStreaming = async (...parts) => {
        const made = await instantiate(...parts);
        window.memory = made.instance.exports.memory;
        return made;
    };
    const { addEventListener } = Worker.prototype, { close } = ImageBitmap.prototype;
    Worker.prototype.addEventListener = function (...parts) {
        this.onmessage = ({ data }) => {
            const bitmap = data.Ok?.Ok?.picture ?? data.Ok?.Ok;
            if (bitmap instanceof ImageBitmap) bitmaps.add(bitmap);
        };
        addEventListener.apply(this, parts);
    };
    ImageBitmap.prototype.close = function () { bitmaps.delete(this); close.call(this); };";

fn write_pictures(shell: &Shell, folder: &str, count: usize) {
    let files: Vec<_> = (0..10).map(|seed| png(seed, 160, 48)).collect();
    for index in 0..count {
        shell.write(
            &format!("{folder}/{index:04}.png"),
            &files[index % files.len()],
        );
    }
}

/// One of the page's running totals.
async fn metric(page: &Page, name: &str) -> Result<f64> {
    let answer = page
        .chromium
        .devtools("Performance.getMetrics", json!({}))
        .await?;
    let metrics = answer["metrics"].as_array().context("there are metrics")?;
    let metric = metrics.iter().find(|metric| metric["name"] == name);
    metric
        .and_then(|metric| metric["value"].as_f64())
        .with_context(|| format!("no {name}"))
}

#[tokio::test]
async fn five_hundred_pictures_in_a_row_keep_memory_and_time_steady() -> Result<()> {
    let shell = Shell::default();
    write_pictures(&shell, "hundred", 100);
    let host = Host::with_scripts(&[
        NO_STORE,
        ONE_CORE,
        ("index.html", WATCH_MEMORY),
        ("worker-relaxed.js", REPORT_MEMORY),
        ("worker-files.js", REPORT_MEMORY),
    ])?;
    let page = Page::open(&host, AT_LOW).await?;
    page.wait_until_ready().await?;
    page.choose("size", "320").await?;
    page.chromium
        .devtools("Performance.enable", json!({}))
        .await?;

    // After each hundred: processor seconds, bytes of WebAssembly memory, and document nodes.
    let mut marks = Vec::new();
    for hundreds in 1..=5 {
        page.drop(&[shell.path("hundred")]).await?;
        page.wait_for_done(100 * hundreds).await?;
        page.wait_until("bitmaps.size == 1").await?;
        page.chromium
            .devtools("HeapProfiler.collectGarbage", json!({}))
            .await?;
        let memory =
            "[...sizes.values()].reduce((sum, size) => sum + size, memory.buffer.byteLength)";
        let memory: f64 = page.get(memory).await?;
        marks.push([
            metric(&page, "ProcessTime").await?,
            memory,
            metric(&page, "Nodes").await?,
        ]);
    }
    assert_eq!(page.text("progress").await?, "500 pictures");
    assert_eq!(page.get::<usize>("sizes.size").await?, 2);
    let [first, second, _, fourth, fifth] = marks[..] else {
        unreachable!()
    };
    println!("{marks:?}");
    assert!(
        fifth[0] - fourth[0] < 2.0 * (second[0] - first[0]),
        "time: {marks:?}"
    );
    // Each picture's findings stay, and its pixels would be 30 kB.
    assert!(fifth[1] - second[1] < 300.0 * 8e3, "memory: {marks:?}");
    assert!(fifth[2] < second[2] + 300.0, "nodes: {marks:?}");
    Ok(())
}

#[tokio::test]
async fn no_task_stalls_the_main_thread() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    // The browser itself lists a whole folder in one task, so none is large.
    for folder in (0..5).map(|part| format!("many/{part}")) {
        write_pictures(&shell, &folder, 100);
        for index in 0..100 {
            shell.write(&format!("{folder}/{index:04}.txt"), "0 0.5 0.5 0.2 0.4");
        }
    }
    shell.write("many/classes.txt", "car");
    let street = plane(1, 640, 512);
    let mosaic = Plane::from_fn(2600, 1536, |x, y| street.pixels[y % 512 * 640 + x % 640]);
    shell.write("mosaic.png", mosaic.encode_png());

    let page = Page::open_in(Chromium::tracing().await?, &host, AT_LOW).await?;
    page.drop(&[shell.path("many")]).await?;
    page.wait_for_done(5).await?;
    page.click("cancel").await?;
    page.wait_until("$('scores').dataset.map50").await?;
    page.drop(&[shell.path("mosaic.png")]).await?;
    page.wait_until("$('name').innerText == 'mosaic.png'")
        .await?;
    page.element("threshold")
        .await?
        .send_keys(&Key::Home)
        .await?;
    assert!(page.get::<usize>("$$('.box').length").await? > 50);
    // Keys that are sent together would be handled in one task.
    for key in ["+", "+", "+", "-", "-"] {
        page.element("viewport").await?.send_keys(key).await?;
    }
    page.choose("shades", "iron").await?;
    page.click("export-coco").await?;
    page.wait_until("$('saved').innerText.startsWith('Saved')")
        .await?;

    // The trace must be able to show a stall, whose length also tells how slow this processor is.
    page.run("performance.mark('stall')", vec![]).await?;
    let stall = "let sum = 0; for (let step = 0; step < 1e9; step++) sum += step % 7; return sum";
    page.run(stall, vec![]).await?;
    // A script is answered from inside its task, which the trace holds only once it has ended.
    page.run("return new Promise(requestAnimationFrame)", vec![])
        .await?;
    let [longest, stall] = page.chromium.longest_tasks("stall").await?;
    println!("the longest task took {longest} ms, and the stall {stall} ms");
    assert!(
        longest < (stall / 6.0).max(100.0) && stall > 100.0,
        "{longest} ms, and {stall} ms"
    );
    Ok(())
}
