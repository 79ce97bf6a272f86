//! A picture's detections and misses, as boxes over it and as a list beside it.

use std::rc::Rc;

use thermoscope_vision::{Rect, Temperature};
use web_sys::{Event, HtmlElement, KeyboardEvent};

use super::dom::{
    append, element, on, set_active, set_attribute, set_class, set_colour, set_shown, set_style,
    set_text, step, target_index,
};
use super::filter::Filter;
use super::tags::{self, Tag};
use super::{App, scoring, viewer};
use crate::protocol::{Findings, Marking, Verdict};

#[derive(Default)]
pub(super) struct Boxes {
    findings: Option<Rc<Findings>>,
    marking: Option<Rc<Marking>>,
    /// Detections, best first, and then misses; each with its row and its box.
    shown: Vec<(Entry, [HtmlElement; 2])>,
    highlighted: Option<usize>,
}

struct Entry {
    class: usize,
    rect: Rect,
    /// A miss has none.
    score: Option<f32>,
    temperature: Option<Temperature>,
    /// What the labels make of it, in words; also its class in the style sheet, once hyphenated.
    verdict: Option<&'static str>,
}

pub(super) fn attach(app: App) {
    on("rows", "pointerover", move |event: Event| {
        highlight(app, target_index(&event));
    });
    for name in ["pointerleave", "blur"] {
        on("rows", name, move |_: Event| highlight(app, None));
    }
    on("rows", "click", move |event: Event| {
        close_in(app, target_index(&event));
    });
    on("rows", "keydown", move |event: KeyboardEvent| {
        let (from, count) = {
            let boxes = app.boxes.borrow();
            (boxes.highlighted, boxes.shown.len())
        };
        if let Some(to) = step(&event, from, count) {
            highlight(app, Some(to));
            scroll_to_row(app);
        } else if event.key() == "Enter" {
            close_in(app, from);
        }
    });
}

pub(super) fn set(app: App, findings: Option<Rc<Findings>>, marking: Option<Rc<Marking>>) {
    let mut boxes = app.boxes.borrow_mut();
    (boxes.findings, boxes.marking) = (findings, marking);
    drop(boxes);
    refresh(app);
}

/// Replaces what is shown with what passes the filter.
pub(super) fn refresh(app: App) {
    // This comes first, while the document needs no new layout.
    let placed = viewer::placement(app);
    let (mut boxes, filter) = (app.boxes.borrow_mut(), app.filter.borrow());
    let Boxes {
        findings, marking, ..
    } = std::mem::take(&mut *boxes);
    filter.show_counts(findings.as_deref());
    set_text("rows", "");
    set_text("boxes", "");
    set_active("rows", None);
    let (rows, overlay) = (element("rows"), element("boxes"));
    let mut shown = Vec::new();
    if let Some(findings) = &findings {
        for entry in entries(findings, marking.as_deref(), &filter) {
            let row = add_row(&rows, &entry, shown.len(), &filter.classes[entry.class]);
            let outline = add_box(&overlay, &entry, findings);
            shown.push((entry, [row, outline]));
        }
    }
    set_shown("rows", !shown.is_empty());
    set_shown("nothing", findings.is_some() && shown.is_empty());
    let marked = findings.as_deref().zip(marking.as_deref());
    let tally = marked.map(|marked| scoring::tally([marked], &filter));
    set_text("tally", &tally.unwrap_or_default());
    *boxes = Boxes {
        findings,
        marking,
        shown,
        highlighted: None,
    };
    boxes.tag(app, placed);
}

fn entries(findings: &Findings, marking: Option<&Marking>, filter: &Filter) -> Vec<Entry> {
    let objects = findings.objects.iter().enumerate();
    let found = objects
        .filter(|(_, object)| filter.keeps(&object.found))
        .map(|(index, object)| Entry {
            class: object.found.class,
            rect: object.found.rect,
            score: Some(object.found.score),
            temperature: object.temperature,
            verdict: marking.map(|marking| match marking.verdicts[index] {
                Verdict::Hit => "hit",
                Verdict::FalseAlarm => "false alarm",
                Verdict::Excused => "ignored",
            }),
        });
    let missed = marking
        .into_iter()
        .flat_map(|marking| scoring::misses(marking, filter));
    let missed = missed.map(|truth| Entry {
        class: truth.class,
        rect: truth.rect,
        score: None,
        temperature: None,
        verdict: Some("missed"),
    });
    found.chain(missed).collect()
}

impl Entry {
    fn style(&self) -> String {
        self.verdict.unwrap_or_default().replace(' ', "-")
    }
}

fn add_row(rows: &HtmlElement, entry: &Entry, index: usize, class: &str) -> HtmlElement {
    let row = append(rows, "li", &entry.style(), "");
    let Rect { x0, y0, x1, y1 } = entry.rect;
    for (name, value) in [
        ("id", &*format!("row-{index}")),
        ("role", "option"),
        ("data-index", &index.to_string()),
        ("data-testid", entry.score.map_or("miss", |_| "detection")),
        ("data-class", class),
        ("data-box", &format!("{x0:.2},{y0:.2},{x1:.2},{y1:.2}")),
    ] {
        set_attribute(&row, name, value);
    }
    set_colour(&row, entry.class);
    append(&row, "span", "class", class);
    if let Some(Temperature { mean, max }) = entry.temperature {
        append(
            &row,
            "span",
            "remark",
            &format!("{mean:.1} °C, max {max:.1}"),
        );
    }
    if let Some(verdict) = entry.verdict {
        set_attribute(&row, "data-verdict", verdict);
        append(&row, "span", "remark verdict", verdict);
    }
    if let Some(score) = entry.score {
        set_attribute(&row, "data-score", &score.to_string());
        append(&row, "span", "score", &format!("{score:.2}"));
    }
    row
}

fn add_box(overlay: &HtmlElement, entry: &Entry, findings: &Findings) -> HtmlElement {
    let outline = append(overlay, "div", &format!("box {}", entry.style()), "");
    let rect = (entry.rect).scale(
        100.0 / findings.width as f32,
        100.0 / findings.height as f32,
    );
    let (right, bottom) = (100.0 - rect.x1, 100.0 - rect.y1);
    set_style(
        &outline,
        "inset",
        &format!("{}% {right}% {bottom}% {}%", rect.y0, rect.x0),
    );
    set_colour(&outline, entry.class);
    outline
}

/// Highlights the smallest box round this point of the picture.
pub(super) fn point_at(app: App, point: Option<(f32, f32)>) {
    let boxes = app.boxes.borrow();
    let rects = boxes.shown.iter().map(|(entry, _)| entry.rect).enumerate();
    let smallest = rects
        .filter(|(_, rect)| point.is_some_and(|(x, y)| rect.contains(x, y)))
        .min_by(|a, b| a.1.area().total_cmp(&b.1.area()));
    drop(boxes);
    highlight(app, smallest.map(|(index, _)| index));
    scroll_to_row(app);
}

fn highlight(app: App, index: Option<usize>) {
    let mut boxes = app.boxes.borrow_mut();
    let before = std::mem::replace(&mut boxes.highlighted, index);
    if before == index {
        return;
    }
    let parts = |index: Option<usize>| Some(&boxes.shown.get(index?)?.1);
    for (parts, on) in [(parts(before), false), (parts(index), true)] {
        if let Some([row, outline]) = parts {
            set_attribute(row, "aria-selected", &on.to_string());
            set_class(outline, "lit", on);
        }
    }
    set_active("rows", parts(index).map(|[row, _]| row));
    drop(boxes);
    place_tags(app);
}

/// Scrolls the list alone, and never the page.
fn scroll_to_row(app: App) {
    let (boxes, rows) = (app.boxes.borrow(), element("rows"));
    if let Some((_, [row, _])) = boxes.highlighted.and_then(|index| boxes.shown.get(index)) {
        let lowest = row.offset_top() + row.offset_height() - rows.client_height();
        rows.set_scroll_top(rows.scroll_top().max(lowest).min(row.offset_top()));
    }
}

fn close_in(app: App, index: Option<usize>) {
    let rect = index.and_then(|index| Some(app.boxes.borrow().shown.get(index)?.0.rect));
    if let Some(rect) = rect {
        viewer::close_in_on(app, &rect);
    }
}

pub(super) fn place_tags(app: App) {
    let placed = viewer::placement(app);
    app.boxes.borrow().tag(app, placed);
}

impl Boxes {
    fn tag(&self, app: App, placed: Option<viewer::Placement>) {
        let filter = app.filter.borrow();
        set_text("tags", "");
        let Some(placed) = placed else { return };
        let tags = self
            .shown
            .iter()
            .enumerate()
            .map(|(index, (entry, _))| Tag {
                rect: placed.to_viewport(&entry.rect),
                class: entry.class,
                name: &filter.classes[entry.class],
                score: entry.score,
                is_false_alarm: entry.verdict == Some("false alarm"),
                is_lit: self.highlighted == Some(index),
            });
        tags::show(tags.collect(), placed.viewport, &mut app.ruler.borrow_mut());
    }
}
