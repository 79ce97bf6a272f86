//! Which detections are shown and exported: the threshold, and a switch for each class.

use std::rc::Rc;

use thermoscope_vision::Detection;
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlElement, HtmlInputElement};

use super::dom::{append, by_id, element, on, set_attribute, set_colour, set_text, target_index};
use super::{App, boxes, scoring, strip};
use crate::protocol::Findings;

/// With more classes than this, only those that are in the picture or switched off are listed.
const ALWAYS_LISTED: usize = 12;

#[derive(Clone, Default)]
pub(super) struct Filter {
    pub threshold: f32,
    pub classes: Rc<[String]>,
    /// By class.
    pub hidden: Vec<bool>,
    /// Each class's switch, and its count.
    switches: Vec<(HtmlElement, HtmlElement)>,
}

impl Filter {
    pub fn keeps(&self, found: &Detection) -> bool {
        found.score >= self.threshold && !self.hidden[found.class]
    }

    /// The findings, with only the objects that are kept.
    pub fn apply(&self, findings: &Findings) -> Findings {
        let mut kept = findings.clone();
        kept.objects.retain(|object| self.keeps(&object.found));
        kept
    }

    /// Puts beside each switch how many of its class reach the threshold.
    pub fn show_counts(&self, findings: Option<&Findings>) {
        let mut counts = vec![0; self.classes.len()];
        for object in findings.iter().flat_map(|findings| &findings.objects) {
            counts[object.found.class] += usize::from(object.found.score >= self.threshold);
        }
        for (class, (switch, count)) in self.switches.iter().enumerate() {
            let text = findings.map(|_| format!(" × {}", counts[class]));
            count.set_text_content(text.as_deref());
            let is_listed = self.classes.len() <= ALWAYS_LISTED
                || (findings.is_none() && class < ALWAYS_LISTED)
                || counts[class] > 0
                || self.hidden[class];
            switch.set_hidden(!is_listed);
        }
    }
}

pub(super) fn attach(app: App) {
    let slider: HtmlInputElement = by_id("slider");
    slider.set_min(&app.settings.slider_minimum().to_string());
    slider.set_value(&app.settings.threshold.to_string());
    set_threshold(app, app.settings.threshold);
    on("slider", "input", move |_: Event| {
        set_threshold(app, slider.value_as_number() as f32);
    });
    on("summary", "change", move |event: Event| {
        if let Some(class) = target_index(&event) {
            app.filter.borrow_mut().hidden[class] ^= true;
            changed(app);
        }
    });
}

/// The caller sees to it that no findings of other classes are left.
pub(super) fn set_classes(app: App, classes: &[String]) {
    let mut filter = app.filter.borrow_mut();
    if *filter.classes == *classes {
        return;
    }
    set_text("summary", "");
    let list = element("summary");
    let switch = |(class, name): (usize, &String)| {
        let switch = append(&list, "label", "switch", "");
        set_colour(&switch, class);
        set_attribute(&switch, "data-index", &class.to_string());
        let input = append(&switch, "input", "", "");
        set_attribute(&input, "type", "checkbox");
        set_attribute(&input, "data-testid", "class");
        input.unchecked_ref::<HtmlInputElement>().set_checked(true);
        let count = append(&append(&switch, "span", "", name), "span", "count", "");
        (switch, count)
    };
    filter.switches = classes.iter().enumerate().map(switch).collect();
    (filter.classes, filter.hidden) = (classes.into(), vec![false; classes.len()]);
    filter.show_counts(None);
}

fn set_threshold(app: App, threshold: f32) {
    app.filter.borrow_mut().threshold = threshold;
    set_text("threshold", &format!("{threshold:.2}"));
    changed(app);
}

fn changed(app: App) {
    boxes::refresh(app);
    strip::refresh(app);
    scoring::show_tally(app);
}
