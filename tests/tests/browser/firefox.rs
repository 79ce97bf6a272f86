//! The CPU path in Firefox. It needs no driver: a script in the page reports to the host.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use thermoscope_tests::{Found, Host, Shell};
use thermoscope_xtask::{browser::firefox, gallery::Gallery};

use crate::scene::{AT_LOW, LOW, assert_alike, detect, png};
use crate::site::release;

/// Opens the sample, reads a pixel, waits until the site is stored, and asks for `/report/BYTES`.
const VISIT: &str = "
    const $ = (id) => document.querySelector(`[data-testid=${id}]`);
    const until = async (test) => { while (!test() && !$('message')?.innerText) await new Promise((wake) => setTimeout(wake, 100)); };
    (async () => {
        await until(() => $('sample')?.matches(':enabled'));
        $('sample').click();
        await until(() => $('status').dataset.done == 1);
        $('viewport').dispatchEvent(new KeyboardEvent('keydown', { key: '+' }));
        await until(() => $('reading').textContent && $('offline').textContent);
        const detections = [...document.querySelectorAll('[data-testid=detection]')].map(({ dataset }) => ({
            class: dataset.class, score: Number(dataset.score), box: dataset.box.split(',').map(Number),
        }));
        const said = ['message', 'reading', 'offline'].map((id) => $(id).textContent);
        const bytes = new TextEncoder().encode(JSON.stringify({ detections, said }));
        fetch(`/report/${[...bytes].join('-')}`);
    })();";

/// Keeps Firefox from looking up any name, and so from calling its makers.
const PREFERENCES: &str = r#"
    user_pref("network.dns.disabled", true);
    user_pref("network.captive-portal-service.enabled", false);
    user_pref("network.connectivity-service.enabled", false);
    user_pref("network.proxy.type", 0);
    user_pref("datareporting.policy.dataSubmissionEnabled", false);"#;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn firefox_gives_the_command_line_s_boxes() -> Result<()> {
    let (shell, host) = (
        Shell::default(),
        Host::with_scripts(&[("index.html", VISIT)])?,
    );
    shell.write("open/1207_1712_f0312.png", png(1, 640, 512));
    shell.write("profile/user.js", PREFERENCES);
    let gallery = Gallery::from_folder(&shell.path("open"))?.context("it has a picture")?;
    host.publish(release(&shell, "site", None, gallery)?);
    let mut command = Command::new(firefox()?);
    command
        .args(["--headless", "--no-remote", "--profile"])
        .arg(shell.path("profile"));
    command
        .arg(host.url() + AT_LOW)
        .env("HOME", shell.path("profile"));
    let _firefox = Running(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?,
    );

    let report = (0..3000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(100));
        let requests = host.requests();
        requests
            .iter()
            .find_map(|path| path.strip_prefix("/report/").map(String::from))
    });
    let report = report.with_context(|| format!("no report, only {:?}", host.requests()))?;
    let bytes: Result<Vec<u8>, _> = report.split('-').map(str::parse).collect();
    let report: Value = serde_json::from_slice(&bytes?)?;
    let [message, reading, offline] =
        [0, 1, 2].map(|index| report["said"][index].as_str().unwrap());
    assert_eq!([message, offline], ["", "Stored for use offline."]);
    assert!(reading.contains(": value "), "{reading}");
    let expected = detect(&shell.path("open/1207_1712_f0312.png"), LOW)?;
    assert_alike(&Found::list(&report["detections"])?, &expected, LOW);
    Ok(())
}
