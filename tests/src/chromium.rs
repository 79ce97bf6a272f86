//! A headless Chromium with an empty profile, driven through chromedriver.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use fantoccini::wd::WebDriverCompatibleCommand;
use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;
use thermoscope_xtask::browser::Browser;
use url::Url;

const FLAGS: [&str; 8] = [
    "--headless",
    "--window-size=1440,900",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-quic",
    // Gives WebGPU a software adapter, and leaves it time to be slow.
    "--enable-unsafe-webgpu",
    "--disable-gpu-watchdog",
];

/// One browser. Dropping it closes it, even if a test has panicked.
pub struct Chromium {
    /// The WebDriver session. Navigation returns at once, while the page is still loading.
    pub client: Client,
    _driver: Driver,
}

impl Chromium {
    /// Starts a browser of its own.
    pub async fn start() -> Result<Self> {
        Self::launch(&[], None).await
    }

    /// With a camera that plays this Y4M file, and that every page may use.
    pub async fn with_camera(film: &Path) -> Result<Self> {
        let film = format!("--use-file-for-fake-video-capture={}", film.display());
        let flags = [
            "--use-fake-device-for-media-stream",
            "--use-fake-ui-for-media-stream",
            &film,
        ];
        Self::launch(&flags, None).await
    }

    /// Recording each task of each thread, for [`Chromium::longest_tasks`].
    pub async fn tracing() -> Result<Self> {
        let categories = "blink.user_timing,disabled-by-default-devtools.timeline";
        Self::launch(&[], Some(categories)).await
    }

    async fn launch(more_flags: &[&str], traced: Option<&str>) -> Result<Self> {
        let browser = Browser::find()?;
        let driver = Driver::start(&browser)?;
        let mut flags = [&FLAGS, more_flags].concat();
        if is_root() {
            // Chromium does not start as root without it.
            flags.push("--no-sandbox");
        }
        let mut capabilities = json!({
            "pageLoadStrategy": "none",
            "goog:chromeOptions": { "binary": browser.chromium, "args": flags },
        });
        if let Some(categories) = traced {
            capabilities["goog:loggingPrefs"] = json!({ "performance": "ALL" });
            capabilities["goog:chromeOptions"]["perfLoggingPrefs"] = json!({ "enableNetwork": false, "enablePage": false, "traceCategories": categories });
        }
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(serde_json::from_value(capabilities)?)
            .connect(&format!("http://{}:{}", Ipv4Addr::LOCALHOST, driver.port))
            .await?;
        Ok(Self {
            client,
            _driver: driver,
        })
    }

    /// Calls a method of the DevTools protocol.
    pub async fn devtools(&self, method: &str, parameters: Value) -> Result<Value> {
        let command = Post(
            "goog/cdp/execute",
            json!({ "cmd": method, "params": parameters }),
        );
        Ok(self.client.issue_cmd(command).await?)
    }

    /// Ends the trace. Gives the milliseconds of processor time of the longest task on a page's own
    /// thread, before that page called `performance.mark(mark)` and after. Unlike time on the clock,
    /// these do not grow on a busy machine.
    pub async fn longest_tasks(&self, mark: &str) -> Result<[f64; 2]> {
        let mut events = Vec::new();
        let next = || Post("se/log", json!({ "type": "performance" }));
        while let Value::Array(entries) = self.client.issue_cmd(next()).await?
            && !entries.is_empty()
        {
            for entry in entries {
                let text = entry["message"].as_str().context("an entry is text")?;
                events.push(serde_json::from_str::<Value>(text)?["message"]["params"].take());
            }
        }
        let mark = events.iter().find(|event| event["name"] == mark);
        let mark = mark.context("the mark is not in the trace")?;
        let tasks = events.iter().filter(|event| {
            event["name"] == "RunTask" && event["pid"] == mark["pid"] && event["tid"] == mark["tid"]
        });
        let (before, after): (Vec<_>, Vec<_>) =
            tasks.partition(|task| task["ts"].as_f64() < mark["ts"].as_f64());
        let longest = |tasks: Vec<&Value>| {
            let longest = tasks.iter().filter_map(|task| task["tdur"].as_u64()).max();
            anyhow::Ok(longest.context("no task was traced")? as f64 / 1000.0)
        };
        Ok([longest(before)?, longest(after)?])
    }
}

/// One of chromedriver's own commands: its path, and its body.
#[derive(Debug)]
struct Post(&'static str, Value);

impl WebDriverCompatibleCommand for Post {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        base.join(&format!(
            "session/{}/{}",
            session.unwrap_or_default(),
            self.0
        ))
    }

    fn method_and_body(&self, _: &Url) -> (http::Method, Option<String>) {
        (http::Method::POST, Some(self.1.to_string()))
    }
}

struct Driver {
    process: Child,
    port: u16,
    /// Chromium leaves temporary files behind.
    _scratch: TempDir,
}

impl Driver {
    fn start(browser: &Browser) -> Result<Self> {
        let scratch = TempDir::new()?;
        let mut process = Command::new(&browser.driver)
            .arg("--port=0")
            .env("TMPDIR", scratch.path())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", browser.driver.display()))?;
        let mut output = BufReader::new(process.stdout.take().expect("it is piped"));
        let port = (&mut output)
            .lines()
            .map_while(Result::ok)
            .find_map(|line| {
                let (_, port) = line.split_once("started successfully on port ")?;
                port.trim_end_matches('.').parse().ok()
            });
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        let port = port.context("chromedriver stopped without naming its port")?;
        Ok(Self {
            process,
            port,
            _scratch: scratch,
        })
    }

    /// Killing chromedriver would leave its browser running; asking it to stop does not.
    fn shut_down(&self) -> io::Result<()> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        stream.write_all(b"GET /shutdown HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
        stream.read_exact(&mut [0])
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if self.shut_down().is_err() {
            _ = self.process.kill();
        }
        _ = self.process.wait();
    }
}

fn is_root() -> bool {
    let id = Command::new("id").arg("-u").output();
    id.is_ok_and(|id| id.stdout.trim_ascii() == b"0")
}
