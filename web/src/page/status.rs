//! What the page says about its detector and its progress.

use web_sys::HtmlProgressElement;

use super::App;
use super::dom::{by_id, counted, element, set_attribute, set_mode, set_shown, set_text};
use super::library::Counts;
use super::settings::Backend;

/// More of the detector's bytes are here.
pub(super) fn show_arrived(bytes: u32) {
    let bar: HtmlProgressElement = by_id("loading");
    bar.set_value(bar.value() + f64::from(bytes));
}

/// A worker is ready.
pub(super) fn show_backend(app: App, backend: Backend) {
    set_attribute(&element("status"), "data-backend", backend.id());
    set_shown("loading", false);
    if app.library.is_empty() {
        set_text("status", &format!("Ready, on {}", backend.label()));
    }
}

pub(super) fn show_fallback(reason: &str) {
    set_text(
        "note",
        &format!("Using the CPU instead of WebGPU: {reason}."),
    );
}

/// No worker could start.
pub(super) fn show_broken(reason: &str) {
    set_text("message", &format!("Please reload the page: {reason}."));
    set_text("status", "Not loaded");
    set_shown("loading", false);
}

/// Says whether a user's weights are now in use.
pub(super) fn show_weights(name: &str, outcome: &Result<(), String>) {
    let text = match outcome {
        Ok(()) => format!("Using the weights in {name}."),
        Err(reason) => format!("{name} was not loaded: {reason}."),
    };
    set_text("weights", &text);
}

pub(super) fn show_time(milliseconds: f64, backend: Backend) {
    let text = format!("{milliseconds:.0} ms on {}", backend.label());
    set_text("status", &text);
    set_attribute(&element("status"), "data-ms", &format!("{milliseconds:.1}"));
}

pub(super) fn show_done(count: usize) {
    set_attribute(&element("status"), "data-done", &count.to_string());
}

pub(super) fn show_progress(counts: Counts) {
    let Counts {
        waiting,
        cancelled,
        failed,
        done,
    } = counts;
    let all = waiting + cancelled + failed + done;
    let mut text = counted(all, "picture", "pictures");
    if waiting + cancelled > 0 {
        text = format!("{} of {text}", failed + done);
    }
    if failed > 0 {
        text += &format!(", {failed} failed");
    }
    set_text("progress-text", &text);
    let bar: HtmlProgressElement = by_id("progress");
    bar.set_max(all.max(1) as f64);
    bar.set_value((failed + done) as f64);
    set_shown("progress", waiting + cancelled > 0);
    set_shown("cancel", waiting > 0);
    set_shown("resume", waiting == 0 && cancelled > 0);
    set_shown("failures", failed > 0 && all > 1);
    set_shown("export", done > 0);
    set_mode("holding", all > 0);
}
