//! Which part of a picture a crop shows, and at what scale.

use std::ops::Range;

use rand::{Rng, seq::IndexedRandom};
use thermoscope_vision::Rect;

use super::Recipe;
use crate::{Classes, Labels, Object, random::Draw};

/// The resized picture, laid over the crop on whole pixels.
pub(super) struct Window {
    x: Axis,
    y: Axis,
}

struct Axis {
    /// Crop pixels to a picture pixel.
    scale: f32,
    /// Where the picture starts, in the crop.
    start: f32,
    /// The crop's pixels that show the picture; never empty.
    shown: Range<usize>,
}

impl Window {
    pub(super) fn choose(
        picture: Rect,
        labels: &Labels,
        classes: &Classes,
        recipe: &Recipe,
        rng: &mut impl Rng,
    ) -> Self {
        let weights: Vec<_> = recipe
            .class_weights
            .iter()
            .map(|(name, weight)| (classes.find(name), *weight))
            .collect();
        let weight = |object: &Object| {
            weights
                .iter()
                .find(|(class, _)| *class == Some(object.class))
                .map_or(1.0, |found| found.1)
        };
        let near_object = rng.chance(recipe.near_object_chance);
        let chosen = labels
            .objects
            .choose_weighted(rng, weight)
            .ok()
            .filter(|_| near_object)
            .map(|object| object.rect);

        let scale = recipe.scale(picture, rng);
        let stretch = (1.0 + rng.within(recipe.aspect)).sqrt();
        let (mut sx, mut sy) = (scale * stretch, scale / stretch);
        let fills = chosen.map_or(0.0, |rect| {
            (rect.width() * sx / recipe.width as f32).max(rect.height() * sy / recipe.height as f32)
        });
        if fills > 1.0 {
            let factor = rng.between(recipe.fill) / fills;
            (sx, sy) = (sx * factor, sy * factor);
        }
        Self {
            x: Axis::choose(
                picture.width(),
                sx,
                recipe.width,
                chosen.map(|rect| (rect.x0, rect.x1)),
                rng,
            ),
            y: Axis::choose(
                picture.height(),
                sy,
                recipe.height,
                chosen.map(|rect| (rect.y0, rect.y1)),
                rng,
            ),
        }
    }

    /// The part of the picture that shows, and the crop's columns and rows that show it.
    pub(super) fn visible(&self) -> (Rect, Range<usize>, Range<usize>) {
        let ((x0, x1), (y0, y1)) = (self.x.source(), self.y.source());
        (
            Rect::new(x0, y0, x1, y1),
            self.x.shown.clone(),
            self.y.shown.clone(),
        )
    }

    pub(super) fn to_crop(&self, rect: Rect) -> Rect {
        rect.scale(self.x.scale, self.y.scale)
            .translate(self.x.start, self.y.start)
    }
}

impl Axis {
    /// Places a picture so that `object` is in the crop, and as much of the picture as can be.
    fn choose(
        picture: f32,
        scale: f32,
        crop: usize,
        object: Option<(f32, f32)>,
        rng: &mut impl Rng,
    ) -> Self {
        let length = (picture * scale).round().max(1.0);
        let scale = length / picture;
        let slack = crop as f32 - length;
        let (first, last) = (slack.min(0.0), slack.max(0.0));
        let allowed = object.map_or((first, last), |(from, to)| {
            (
                (-from * scale).clamp(first, last),
                (crop as f32 - to * scale).clamp(first, last),
            )
        });
        let start = rng.between(allowed).round();
        Self {
            scale,
            start,
            shown: start as usize..((start + length) as usize).min(crop),
        }
    }

    fn source(&self) -> (f32, f32) {
        let source = |pixel: usize| (pixel as f32 - self.start) / self.scale;
        (source(self.shown.start), source(self.shown.end))
    }
}
