//! A headless Chromium with an empty profile, driven through chromedriver.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::json;
use tempfile::TempDir;
use thermoscope_xtask::browser::Browser;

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
        let browser = Browser::find()?;
        let driver = Driver::start(&browser)?;
        let mut flags = FLAGS.to_vec();
        if is_root() {
            // Chromium does not start as root without it.
            flags.push("--no-sandbox");
        }
        let capabilities = json!({
            "pageLoadStrategy": "none",
            "goog:chromeOptions": { "binary": browser.chromium, "args": flags },
        });
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(serde_json::from_value(capabilities)?)
            .connect(&format!("http://{}:{}", Ipv4Addr::LOCALHOST, driver.port))
            .await?;
        Ok(Self {
            client,
            _driver: driver,
        })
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
