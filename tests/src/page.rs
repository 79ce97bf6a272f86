//! The page, through its fixed names.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fantoccini::Locator;
use fantoccini::elements::Element;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Chromium, Host};

/// Enough for a software WebGPU adapter on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(100);
const SHORTHANDS: &str = "
    const $ = (id) => document.querySelector(`[data-testid=${id}]`);
    const $$ = (selector) => [...document.querySelectorAll(selector)];";

/// A detection, as the page or the command line gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// The class's name.
    pub class: String,
    /// From 0 to 1.
    pub score: f64,
    /// `[x0, y0, x1, y1]`.
    pub corners: [f64; 4],
}

impl Found {
    /// Reads an array of `{class, score, box}`.
    pub fn list(detections: &Value) -> Result<Vec<Self>> {
        let read = |found: &Value| {
            Some(Self {
                class: found["class"].as_str()?.to_owned(),
                score: found["score"].as_f64()?,
                corners: serde_json::from_value(found["box"].clone()).ok()?,
            })
        };
        let list = detections
            .as_array()
            .and_then(|list| list.iter().map(read).collect());
        list.with_context(|| format!("not a list of detections: {detections}"))
    }
}

/// The page, open in a browser of its own.
pub struct Page {
    /// Its browser.
    pub chromium: Chromium,
}

impl Page {
    /// Opens the page with a `query` such as `?backend=cpu`, and waits only until its picker exists.
    pub async fn open(host: &Host, query: &str) -> Result<Self> {
        Self::open_in(Chromium::start().await?, host, query).await
    }

    /// [`Page::open`], in a browser that is already running.
    pub async fn open_in(chromium: Chromium, host: &Host, query: &str) -> Result<Self> {
        chromium
            .client
            .goto(&format!("{}{query}", host.url()))
            .await?;
        let page = Self { chromium };
        page.element("picker").await?;
        Ok(page)
    }

    /// Opens an address in place of this page, and waits for the new one's picker.
    pub async fn visit(&self, address: &str) -> Result<()> {
        self.run("window.left = true", vec![]).await?;
        self.chromium.client.goto(address).await?;
        let arrived =
            "return !window.left && Boolean(document.querySelector('[data-testid=status]'))";
        let start = Instant::now();
        // A script can fail while one document replaces the other.
        while !self
            .run(arrived, vec![])
            .await
            .is_ok_and(|answer| answer == true)
        {
            ensure!(start.elapsed() < PATIENCE, "{address} did not open");
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    /// Waits for the element with this `data-testid`.
    pub async fn element(&self, id: &str) -> Result<Element> {
        let wait = self
            .chromium
            .client
            .wait()
            .at_most(PATIENCE)
            .every(POLL / 20);
        let selector = format!("[data-testid={id}]");
        Ok(wait.for_element(Locator::Css(&selector)).await?)
    }

    /// Runs a function body in the page. It sees `arguments`, and may return a promise.
    pub async fn run(&self, script: &str, arguments: Vec<Value>) -> Result<Value> {
        Ok(self.chromium.client.execute(script, arguments).await?)
    }

    /// The value of a JavaScript expression, in which `$(id)` is the element with that `data-testid`
    /// and `$$(selector)` an array of elements.
    pub async fn get<T: DeserializeOwned>(&self, expression: &str) -> Result<T> {
        let value = self
            .run(&format!("{SHORTHANDS} return ({expression});"), vec![])
            .await?;
        serde_json::from_value(value.clone()).with_context(|| format!("`{expression}` is {value}"))
    }

    /// Clicks the element with this `data-testid`.
    pub async fn click(&self, id: &str) -> Result<()> {
        Ok(self.element(id).await?.click().await?)
    }

    /// Chooses an option of the list with this `data-testid`.
    pub async fn choose(&self, id: &str, value: &str) -> Result<()> {
        Ok(self.element(id).await?.select_by_value(value).await?)
    }

    /// Waits until a detector is loaded.
    pub async fn wait_until_ready(&self) -> Result<()> {
        self.wait_until("$('status')?.dataset.backend").await
    }

    /// Drops files or folders from the disk on the page.
    pub async fn drop(&self, paths: &[PathBuf]) -> Result<()> {
        self.wait_until_ready().await?;
        let data = json!({ "items": [], "files": paths, "dragOperationsMask": 1 });
        for kind in ["dragEnter", "dragOver", "drop"] {
            let event = json!({ "type": kind, "x": 200, "y": 200, "data": data });
            self.chromium
                .devtools("Input.dispatchDragEvent", event)
                .await?;
        }
        Ok(())
    }

    /// Moves, presses or releases the mouse, or turns its wheel; `more` are the event's other fields.
    pub async fn mouse(&self, kind: &str, [x, y]: [f64; 2], mut more: Value) -> Result<()> {
        (more["type"], more["x"], more["y"]) = (json!(kind), json!(x), json!(y));
        self.chromium
            .devtools("Input.dispatchMouseEvent", more)
            .await
            .map(drop)
    }

    /// Gives a file to the picker.
    pub async fn pick(&self, file: &Path) -> Result<()> {
        let path = std::path::absolute(file)?;
        let picker = self.element("picker").await?;
        Ok(picker.send_keys(&path.to_string_lossy()).await?)
    }

    /// Sends the page a `drop` or `paste` event that carries a file.
    pub async fn send(&self, event: &str, name: &str, bytes: &[u8]) -> Result<()> {
        // Unlike the picker, these events need the page's code to be running.
        self.wait_until("document.querySelector('output').value")
            .await?;
        let script = "
            const [type, name, bytes] = arguments;
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], name));
            const options = { bubbles: true, dataTransfer: data, clipboardData: data };
            document.body.dispatchEvent(new (type == 'drop' ? DragEvent : ClipboardEvent)(type, options));";
        self.run(script, vec![json!(event), json!(name), json!(bytes)])
            .await?;
        Ok(())
    }

    /// Waits until an expression for [`Page::get`] is truthy.
    pub async fn wait_until(&self, condition: &str) -> Result<()> {
        let (start, truth) = (Instant::now(), format!("Boolean({condition})"));
        while !self.get::<bool>(&truth).await? {
            if start.elapsed() > PATIENCE {
                let text = self.run("return document.body.innerText", vec![]).await?;
                bail!("`{condition}` never held; the page says {text}");
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    /// Waits until `count` pictures are finished.
    pub async fn wait_for_done(&self, count: usize) -> Result<()> {
        self.wait_until(&format!("$('status')?.dataset.done >= {count}"))
            .await
    }

    /// Waits until the element with this `data-testid` has some text, and returns it.
    pub async fn wait_for_text(&self, id: &str) -> Result<String> {
        self.wait_until(&format!("$('{id}')?.innerText")).await?;
        self.text(id).await
    }

    /// The visible text of the element with this `data-testid`.
    pub async fn text(&self, id: &str) -> Result<String> {
        let element = format!("$('{id}')");
        self.get(&format!(
            "{element}.checkVisibility() ? {element}.innerText : ''"
        ))
        .await
    }

    /// The status line's `data-{name}`.
    pub async fn status(&self, name: &str) -> Result<String> {
        let status = self.element("status").await?;
        let value = status.attr(&format!("data-{name}")).await?;
        value.with_context(|| format!("the status has no data-{name}"))
    }

    /// The detection rows, in their order.
    pub async fn detections(&self) -> Result<Vec<Found>> {
        let script = "
            return [...document.querySelectorAll('[data-testid=detection]')].map(({ dataset }) => ({
                class: dataset.class,
                score: Number(dataset.score),
                box: dataset.box.split(',').map(Number),
            }));";
        Found::list(&self.run(script, vec![]).await?)
    }
}
