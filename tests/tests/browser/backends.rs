//! The three workers, the choice among them, and what happens when one fails.

use std::fs;

use anyhow::Result;
use thermoscope_tests::{Host, Page};

use crate::scene::Scene;
use crate::scripts::NO_STORE;
use crate::site::built_file;

const WEBGPU_MODULE: &str = "worker-webgpu_bg.wasm";

fn times_fetched(host: &Host, name: &str) -> usize {
    host.requests().iter().filter(|path| *path == name).count()
}

async fn assert_note(page: &Page, start: &str) -> Result<()> {
    let note = page.wait_for_text("note").await?;
    assert!(note.starts_with(start), "{note}");
    Ok(())
}

/// The page must do the picture on the CPU, and say so.
async fn check_fallback(host: &Host, backend: &str) -> Result<()> {
    let scene = Scene::new(1)?;
    let page = scene.open_page(host, backend).await?;
    scene.pick_and_check(&page, 1, "cpu").await?;
    assert_note(&page, "Using the CPU instead of WebGPU").await
}

/// A browser refuses a whole module for one instruction that it lacks.
#[test]
fn only_the_relaxed_worker_uses_relaxed_simd() -> Result<()> {
    // In the `target_features` section, the linker names each feature that any function uses.
    let entry = b"+\x0crelaxed-simd";
    for binary in [
        "page",
        "worker-files",
        "worker-cpu",
        "worker-relaxed",
        "worker-webgpu",
    ] {
        let module = fs::read(built_file(&format!("{binary}_bg.wasm")))?;
        let uses_it = module.windows(entry.len()).any(|bytes| bytes == entry);
        assert_eq!(uses_it, binary == "worker-relaxed", "{binary}");
    }
    Ok(())
}

#[tokio::test]
async fn a_browser_without_relaxed_simd_gets_the_plain_worker() -> Result<()> {
    let host = Host::with_scripts(&[
        NO_STORE,
        ("index.html", "WebAssembly.validate = () => false;"),
    ])?;
    let scene = Scene::new(1)?;
    let page = scene.open_page(&host, "cpu").await?;
    scene.pick_and_check(&page, 1, "cpu").await?;
    assert_eq!(times_fetched(&host, "worker-cpu_bg.wasm"), 1);
    Ok(())
}

#[tokio::test]
async fn a_worker_that_dies_is_replaced_without_new_downloads() -> Result<()> {
    const CRASH: &str = "
        const read = File.prototype.arrayBuffer;
        File.prototype.arrayBuffer = function () {
            if (this.name == 'crash.png') throw new WebAssembly.RuntimeError('out of memory');
            return read.call(this);
        };";
    let (scene, host) = (
        Scene::new(1)?,
        Host::with_scripts(&[NO_STORE, ("worker-relaxed.js", CRASH)])?,
    );
    let page = scene.open_page(&host, "cpu").await?;
    page.send("drop", "crash.png", b"").await?;
    page.wait_for_done(1).await?;
    let message = page.text("message").await?;
    assert!(
        message.starts_with("crash.png: the detector stopped"),
        "{message}"
    );

    scene.pick_and_check(&page, 2, "cpu").await?;
    for name in ["worker-relaxed_bg.wasm", "street.safetensors"] {
        assert_eq!(times_fetched(&host, name), 1);
    }
    Ok(())
}

#[tokio::test]
async fn webgpu_gives_the_command_line_s_boxes_and_the_cpu_takes_over_a_lost_device() -> Result<()>
{
    const LOSE_DEVICE: &str = "
        const request = GPUAdapter.prototype.requestDevice, read = File.prototype.arrayBuffer;
        let device;
        GPUAdapter.prototype.requestDevice = async function (options) {
            return (device = await request.call(this, options));
        };
        File.prototype.arrayBuffer = function () {
            if (this.name == 'lose.png') device.destroy();
            return read.call(this);
        };";
    let (scene, host) = (
        Scene::new(1)?,
        Host::with_scripts(&[("worker-webgpu.js", LOSE_DEVICE)])?,
    );
    let page = scene.open_page(&host, "webgpu").await?;
    scene.pick_and_check(&page, 1, "webgpu").await?;

    page.send("drop", "lose.png", &scene.bytes()?).await?;
    scene.check(&page, 2, "cpu").await?;
    assert_note(&page, "Using the CPU instead of WebGPU").await
}

#[tokio::test]
async fn shaders_that_silently_do_nothing_fail_the_check() -> Result<()> {
    const SKIP_SHADERS: &str = "GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};";
    let host = Host::with_scripts(&[("worker-webgpu.js", SKIP_SHADERS)])?;
    check_fallback(&host, "webgpu").await?;
    assert_eq!(times_fetched(&host, WEBGPU_MODULE), 1);
    Ok(())
}

#[tokio::test]
async fn without_webgpu_the_cpu_is_used() -> Result<()> {
    let host = Host::with_scripts(&[("index.html", "delete Navigator.prototype.gpu;")])?;
    check_fallback(&host, "webgpu").await?;
    assert_eq!(times_fetched(&host, WEBGPU_MODULE), 0);
    Ok(())
}

#[tokio::test]
async fn a_software_adapter_is_not_worth_the_download() -> Result<()> {
    const SOFTWARE: &str =
        "Object.defineProperty(GPUAdapterInfo.prototype, 'isFallbackAdapter', { value: true });";
    let host = Host::with_scripts(&[("index.html", SOFTWARE)])?;
    check_fallback(&host, "").await?;
    assert_eq!(times_fetched(&host, WEBGPU_MODULE), 0);
    Ok(())
}

/// Passes the software adapter off as hardware, and shrinks the trial to what it can do quickly.
const HARDWARE: &str = "
    Object.defineProperty(GPUAdapterInfo.prototype, 'isFallbackAdapter', { value: false });
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (request) {
        post.call(this, request.Rehearse ? { Rehearse: { width: 64, height: 64 } } : request);
    };";
/// Makes whatever a worker times seem to take an hour.
const SLOW_CLOCK: &str = "{ let time = 0; performance.now = () => (time += 3.6e6); }";

#[tokio::test]
async fn a_faster_gpu_takes_over() -> Result<()> {
    let host = Host::with_scripts(&[("index.html", HARDWARE), ("worker-relaxed.js", SLOW_CLOCK)])?;
    let page = Page::open(&host, "").await?;
    assert_note(&page, "WebGPU is faster").await?;
    assert_eq!(page.status("backend").await?, "webgpu");
    Ok(())
}

#[tokio::test]
async fn a_slower_gpu_does_not() -> Result<()> {
    let host = Host::with_scripts(&[("index.html", HARDWARE), ("worker-webgpu.js", SLOW_CLOCK)])?;
    let scene = Scene::new(1)?;
    let page = scene.open_page(&host, "").await?;
    assert_note(&page, "The CPU is faster").await?;
    scene.pick_and_check(&page, 1, "cpu").await
}
