//! What the network is trained on: a batch, and the proposals that OHEM finds hardest.

use std::path::Path;

use maud::{Html, html};
use thermoscope_dataset::Labels;
use thermoscope_model::Hard;
use thermoscope_vision::Plane;

use super::{legend, picture::Picture, section};
use crate::loader::Crops;

/// The most pictures of each kind.
const SHOWN: usize = 12;

/// The hardest are those of the last two stretches of so many steps. Of all time, they would be
/// those of the first steps.
const STRETCH: u64 = 50;

pub(crate) fn batch(crops: &Crops, classes: &[String]) -> Html {
    let shown = || (crops.planes.iter().zip(&crops.labels).zip(&crops.images)).take(SHOWN);
    let occurring = shown().flat_map(|((_, labels), _)| &labels.objects);
    let pictures = html! {
        (legend(occurring.map(|object| object.class), classes))
        div.pictures {
            @for ((plane, labels), file) in shown() {
                @let caption = String::new();
                @let picture = Picture { window: plane.bounds(), labels, marked: None, file, caption };
                (picture.draw(|window, width, height| plane.resize(window, width, height)))
            }
        }
    };
    let explanation =
        "Pictures as the network sees them in training. Dotted boxes count neither way.";
    section("An augmented batch", explanation, pictures)
}

struct Example<'a> {
    step: u64,
    hard: Hard,
    plane: Plane,
    labels: Labels,
    file: &'a Path,
}

/// The hardest proposals of recent steps, one for each picture, hardest first.
#[derive(Default)]
pub(crate) struct Hardest<'a> {
    earlier: Vec<Example<'a>>,
    current: Vec<Example<'a>>,
}

/// Puts an example of this loss and file in its place, if it has one.
fn offer<'a>(
    kept: &mut Vec<Example<'a>>,
    loss: f32,
    file: &Path,
    make: impl FnOnce() -> Example<'a>,
) {
    let place = kept.partition_point(|other| other.hard.loss >= loss);
    if place < SHOWN && kept[..place].iter().all(|other| other.file != file) {
        kept.retain(|other| other.file != file);
        kept.insert(place, make());
        kept.truncate(SHOWN);
    }
}

impl<'a> Hardest<'a> {
    pub fn note(&mut self, step: u64, crops: &Crops<'a>, chosen: &[Hard]) {
        if step.is_multiple_of(STRETCH) {
            self.earlier = std::mem::take(&mut self.current);
        }
        for &hard in chosen {
            let file = crops.images[hard.picture];
            offer(&mut self.current, hard.loss, file, || Example {
                step,
                hard,
                plane: crops.planes[hard.picture].clone(),
                labels: crops.labels[hard.picture].clone(),
                file,
            });
        }
    }

    /// Nothing if OHEM has chosen nothing.
    pub fn section(&self, classes: &[String]) -> Html {
        let mut all: Vec<_> = self.earlier.iter().chain(&self.current).collect();
        all.sort_by(|a, b| b.hard.loss.total_cmp(&a.hard.loss));
        let mut seen = std::collections::HashSet::new();
        all.retain(|example| seen.len() < SHOWN && seen.insert(example.file));
        let draw = |Example {
                        step,
                        hard,
                        plane,
                        labels,
                        file,
                    }: &Example| {
            let truth = hard.class.map_or("background", |class| &classes[class]);
            let picture = Picture {
                window: plane.bounds(),
                labels,
                marked: Some(hard.rect),
                file,
                caption: format!("{truth}: loss {:.2} at step {step}", hard.loss),
            };
            picture.draw(|window, width, height| plane.resize(window, width, height))
        };
        let explanation = "The proposals, in red, that cost stage two most in the latest steps, and \
                           what each should be called. Wrong or missing labels show up here.";
        html! {
            @if !all.is_empty() {
                (section("Hardest examples", explanation, html! {
                    div.pictures { @for example in &all { (draw(example)) } }
                }))
            }
        }
    }
}
