//! Stores the site for use without a network, once the first result is there. The service worker,
//! `web/js/offline.js`, serves what is stored.

use std::cell::{Cell, RefCell};

use js_sys::{Array, JsString, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Cache, Request, RequestCache, RequestInit, Response, Url};

use super::App;
use super::dom::{pause, set_text, window};
use super::download::{CPU_BINARIES, WEBGPU_BINARY, address, cpu_binary, release};
use super::settings::Backend;
use crate::js::{describe, settle};

/// The milliseconds from the first result to the first request.
const DELAY: i32 = 1500;

#[derive(Default)]
pub(super) struct Offline {
    /// The backends that have given a result.
    seen: RefCell<Vec<Backend>>,
    /// The large WebGPU worker is stored only where it is used.
    with_webgpu: Cell<bool>,
}

pub(super) fn prepare(app: App, backend: Backend) {
    let offline = &app.offline;
    // There is no service worker without HTTPS, or in some private windows.
    if offline.seen.borrow().contains(&backend)
        || !window().navigator().service_worker().is_truthy()
    {
        return;
    }
    offline.seen.borrow_mut().push(backend);
    offline
        .with_webgpu
        .update(|with| with || backend == Backend::WebGpu);
    spawn_local(async move {
        pause(DELAY).await;
        let text = match store(offline.with_webgpu.get()).await {
            Ok(()) => "Stored for use offline.".into(),
            Err(reason) => format!("Not stored for use offline: {reason}."),
        };
        set_text("offline", &text);
    });
}

/// The page goes in last, so that the stored page always has all of its files.
async fn store(with_webgpu: bool) -> Result<(), String> {
    let here = window().location().href().map_err(describe)?;
    let home = Url::new_with_base("./", &here).map_err(describe)?.href();
    let page = newest(&home).await?;
    let text = page.clone().and_then(|copy| copy.text());
    let text: JsString = settle(text.map_err(describe)?).await?;
    if !text.includes(&release("content"), 0) {
        return Err("the host no longer has this release; reload the page".into());
    }
    let caches = window().caches().map_err(describe)?;
    let cache: Cache = settle(caches.open(&format!("thermoscope {home}"))).await?;

    let is_unused = |name: &&str| {
        let other_cpu = CPU_BINARIES
            .into_iter()
            .filter(|&name| name != cpu_binary());
        let mut unused = other_cpu.chain((!with_webgpu).then_some(WEBGPU_BINARY));
        unused.any(|binary| name.starts_with(binary))
    };
    for name in release("data-files")
        .split(' ')
        .filter(|name| !is_unused(name))
    {
        let request = request(&address(name), RequestCache::ForceCache)?;
        if !done(cache.match_with_request(&request)).await?.is_truthy() {
            done(cache.add_with_request(&request)).await?;
        }
    }
    done(cache.put_with_str(&home, &page)).await?;

    let current = format!("{home}{}", address(""));
    for request in settle::<Array>(cache.keys()).await? {
        let stored = request.unchecked_into::<Request>().url();
        if stored != home && !stored.starts_with(&current) {
            done(cache.delete_with_str(&stored)).await?;
        }
    }
    let workers = window().navigator().service_worker();
    done(workers.register("offline.js")).await?;
    done(workers.ready().map_err(describe)?).await.map(drop)
}

/// From the host if it answers, and else from the store.
async fn newest(address: &str) -> Result<Response, String> {
    let asked = window().fetch_with_request(&request(address, RequestCache::NoCache)?);
    match settle(asked).await {
        Err(reason) => {
            let stored = window().caches().map_err(describe)?.match_with_str(address);
            done(stored).await?.dyn_into().map_err(|_| reason)
        }
        answered => answered,
    }
}

fn request(address: &str, cache: RequestCache) -> Result<Request, String> {
    let options = RequestInit::new();
    options.set_cache(cache);
    Request::new_with_str_and_init(address, &options).map_err(describe)
}

async fn done(promise: Promise) -> Result<JsValue, String> {
    settle(promise).await
}
