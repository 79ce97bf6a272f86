//! Training crops.

pub(crate) mod photometric;
mod recipe;
mod window;

use rand::Rng;
pub use recipe::Recipe;
use thermoscope_vision::{Frame, Plane, Rect, ToneMap};

use self::window::Window;
use crate::{
    Classes, Labels, Object,
    ilda::{self, Plan, Roles},
    labels::share_in,
    random::Draw,
};

/// The grey of whatever lies outside the picture.
pub const OUTSIDE: f32 = 114.0 / 255.0;

/// One training crop, from 0 to 1, with its labels in its own pixels.
pub fn crop(
    frame: &Frame,
    labels: &Labels,
    classes: &Classes,
    recipe: &Recipe,
    rng: &mut impl Rng,
) -> (Plane, Labels) {
    let curve = ToneMap {
        blend: rng.between(recipe.blend),
        cap: rng.between(recipe.cap),
    }
    .fit(frame);
    let mut plan = Plan::original(labels, frame.bounds());
    if recipe.ilda && rng.chance(recipe.ilda_chance) {
        plan = ilda::online(plan, &Roles::of(classes), &recipe.ilda_settings, rng);
    }
    let window = Window::choose(frame.bounds(), &plan.labels, classes, recipe, rng);
    let (region, columns, rows) = window.visible();
    let mut patch = if plan.edits.is_empty() {
        frame.view(&curve, region, columns.len(), rows.len())
    } else {
        let mut whole = frame.to_plane(&curve);
        // Resizing reads a little beyond its region.
        let (x, y) = region.centre();
        plan.paint_for(
            &mut whole,
            Rect::from_centre(x, y, region.width() + 6.0, region.height() + 6.0),
        );
        whole.resize(region, columns.len(), rows.len())
    };
    photometric::change(&mut patch, recipe, rng);

    let flip = rng.chance(recipe.flip_chance);
    let mut crop = Plane::filled(recipe.width, recipe.height, OUTSIDE);
    for (y, from) in rows.zip(patch.pixels.chunks_exact(patch.width)) {
        let row = &mut crop.pixels[y * recipe.width..][..recipe.width];
        row[columns.clone()].copy_from_slice(from);
        if flip {
            row.reverse();
        }
    }
    let width = recipe.width as f32;
    let mirror = |rect: Rect| {
        if flip {
            Rect::new(width - rect.x1, rect.y0, width - rect.x0, rect.y1)
        } else {
            rect
        }
    };
    let labels = cut(
        plan.labels.map(|rect| mirror(window.to_crop(rect))),
        crop.bounds(),
        recipe,
    );
    (crop, labels)
}

/// Clips labels to the crop. An object of which too little is left becomes an ignore region.
fn cut(mut labels: Labels, bounds: Rect, recipe: &Recipe) -> Labels {
    let too_little = |object: &mut Object| {
        let shown = object.rect.overlap(&bounds);
        share_in(object.rect, bounds) < recipe.min_visible
            || shown.width().min(shown.height()) <= recipe.min_side
    };
    labels.ignore.extend(
        labels
            .objects
            .extract_if(.., too_little)
            .map(|object| object.rect),
    );
    labels.map(|rect| rect.overlap(&bounds))
}
