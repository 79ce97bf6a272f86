//! An object of one picture, with a little of its surroundings, set into another.

use rand::{Rng, RngExt, seq::IteratorRandom};
use thermoscope_vision::{Frame, Plane, Rect, ToneMap};

use super::{Recipe, cut};
use crate::{Labels, labels::share_in, random::Draw};

/// Pixels round the object, over which it fades in.
const MARGIN: f32 = 5.0;

/// Places that are tried for one that hides no object.
const TRIES: usize = 8;

/// The share of an object or of an ignore region that may be hidden.
const HIDDEN: f32 = 0.1;

/// Pastes one of `donor`'s objects of `class`, and the objects that touch it, if there is room.
pub(super) fn paste(
    (picture, labels): (&mut Plane, &mut Labels),
    (frame, known): (&Frame, &Labels),
    class: usize,
    (recipe, tone_map): (&Recipe, ToneMap),
    rng: &mut impl Rng,
) {
    let rects = || known.objects.iter().map(|object| object.rect);
    let of_class = known.objects.iter().filter(|object| object.class == class);
    let Some(chosen) = of_class.choose(rng) else {
        return;
    };
    // A bicycle brings its rider.
    let group = rects()
        .filter(|rect| share_in(*rect, chosen.rect) > 0.2)
        .fold(chosen.rect, |group, rect| group.hull(&rect));
    let scale = recipe.scale(frame.bounds(), rng);
    let ((x, y), margins) = (group.centre(), 2.0 * MARGIN / scale);
    let region = Rect::from_centre(x, y, group.width() + margins, group.height() + margins);
    let [width, height] = [region.width(), region.height()].map(|side| (side * scale) as usize);
    if 2 * width > picture.width || 3 * height > 2 * picture.height {
        return;
    }
    let taken = || (labels.objects.iter().map(|object| &object.rect)).chain(&labels.ignore);
    let place = |_| {
        let left = rng.random_range(0..=picture.width - width);
        let top = rng.random_range(0..=picture.height - height);
        let place = Rect::from_size(width, height).translate(left as f32, top as f32);
        let is_clear = |rect: &Rect| share_in(*rect, place).max(share_in(place, *rect)) <= HIDDEN;
        taken().all(is_clear).then_some((left, top))
    };
    let Some((left, top)) = (0..TRIES).find_map(place) else {
        return;
    };
    let piece = frame.view(&tone_map.fit(frame), region, width, height);
    let (sx, sy) = (
        width as f32 / region.width(),
        height as f32 / region.height(),
    );
    let moved = known.map(|rect| rect.translate(-region.x0, -region.y0).scale(sx, sy));
    let mut piece = (piece, cut(moved, Rect::from_size(width, height), recipe));
    if rng.chance(recipe.flip_chance) {
        piece = super::mirror(piece.0, &piece.1);
    }
    blend(picture, &piece.0, left, top);
    labels.extend(&piece.1.map(|rect| rect.translate(left as f32, top as f32)));
}

/// Fades `piece` in, shifted to the grey of what its rim covers.
fn blend(picture: &mut Plane, piece: &Plane, left: usize, top: usize) {
    let stride = picture.width;
    let pixels = || {
        piece.pixels.iter().enumerate().map(move |(index, &grey)| {
            let (x, y) = (index % piece.width, index / piece.width);
            let depth = x.min(y).min(piece.width - 1 - x).min(piece.height - 1 - y);
            ((top + y) * stride + left + x, grey, depth as f32)
        })
    };
    let rim = pixels().filter(|&(_, _, depth)| depth < MARGIN / 2.0);
    let (count, total) = rim.fold((0.0, 0.0), |(count, total), (at, grey, _)| {
        (count + 1.0, total + picture.pixels[at] - grey)
    });
    for (at, grey, depth) in pixels() {
        let (pixel, grey) = (&mut picture.pixels[at], grey + total / count);
        *pixel += ((depth + 0.5) / MARGIN).min(1.0) * (grey.clamp(0.0, 1.0) - *pixel);
    }
}
