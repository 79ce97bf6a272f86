//! The HTML report of a run or of an evaluation: one file, with no script and nothing to fetch.

mod chart;
mod examples;
mod history;
mod picture;
mod scores;

use std::path::Path;

use anyhow::Result;
use maud::{Html, html};

use crate::OwnFile;
pub(crate) use examples::{Hardest, batch};
pub(crate) use history::history;
pub use scores::Scored;

const OPENING: &str = "<!DOCTYPE html><!--thermoscope-report-->";

/// A report, as a kind of file.
pub const REPORT: OwnFile = OwnFile {
    name: "an earlier report",
    openings: &[OPENING.as_bytes()],
};

/// What stands at the top of a report.
pub struct Heading {
    /// What it is about.
    pub title: String,
    /// Names and values.
    pub facts: Vec<(&'static str, String)>,
    /// What a reader must know before trusting the figures.
    pub caution: Option<String>,
}

impl Scored {
    /// Writes the report of an evaluation of these classes.
    pub fn write_report(&self, file: &Path, heading: &Heading, classes: &[String]) -> Result<()> {
        write(file, heading, &[self.figures(classes)?])
    }
}

pub(crate) fn write(file: &Path, heading: &Heading, sections: &[Html]) -> Result<()> {
    let page = html! {
        (Html::from_already_escaped_const(OPENING))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; img-src data:; style-src 'unsafe-inline'";
                title { (heading.title) }
                style { (Html::from_already_escaped_const(include_str!("style.css"))) }
            }
            body {
                header {
                    p.brand { "thermoscope " (env!("CARGO_PKG_VERSION")) }
                    h1 { (heading.title) }
                    @if let Some(caution) = &heading.caution { p.caution { (caution) } }
                    dl.facts {
                        @for (name, value) in &heading.facts { div { dt { (name) } dd { (value) } } }
                    }
                }
                main { @for section in sections { (section) } }
            }
        }
    };
    REPORT.write(file, page.into_string().as_bytes())
}

fn section(title: &str, explanation: &str, contents: Html) -> Html {
    html! { section { h2 { (title) } p.note { (explanation) } (contents) } }
}

/// The name of a class's colour in CSS.
fn colour(class: usize) -> String {
    let [red, green, blue] = thermoscope_vision::class_colour(class);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// A name beside the colour of `class`.
fn tag(class: usize, name: &str) -> Html {
    html! { span.tag { i style={ "background:" (colour(class)) } {} (name) } }
}

/// The names of the classes that occur, with their colours.
fn legend(occurring: impl Iterator<Item = usize>, classes: &[String]) -> Html {
    let occurring: std::collections::BTreeSet<_> = occurring.collect();
    html! { p.legend { @for class in occurring { (tag(class, &classes[class])) } } }
}
