//! Training crops.

mod camera;
mod flaw;
mod paste;
pub(crate) mod photometric;
mod recipe;
mod window;

use std::sync::Arc;

pub use flaw::Flaw;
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

/// A decoded picture and its labels.
pub type Picture = Arc<(Frame, Labels)>;

/// One training crop of a single picture, from 0 to 1, with its labels in its own pixels.
pub fn crop(
    frame: &Frame,
    labels: &Labels,
    classes: &Classes,
    recipe: &Recipe,
    rng: &mut impl Rng,
) -> (Plane, Labels) {
    crop_with(frame, labels, &[], classes, recipe, rng)
}

/// A training crop of `first`, with the mosaics and pasted objects that `recipe` asks for.
/// `another` draws one more picture, which should hold the class if one is given.
pub fn compose<R: Rng, E>(
    first: &Picture,
    mut another: impl FnMut(Option<usize>, &mut R) -> Result<Picture, E>,
    classes: &Classes,
    recipe: &Recipe,
    rng: &mut R,
) -> Result<(Plane, Labels), E> {
    if !rng.sometimes(recipe.mosaic_chance) {
        let mut donors = Vec::new();
        for (name, chance) in &recipe.paste {
            if let Some(class) = classes.find(name).filter(|_| rng.sometimes(*chance)) {
                donors.push((class, another(Some(class), rng)?));
            }
        }
        return Ok(crop_with(&first.0, &first.1, &donors, classes, recipe, rng));
    }
    let [x, y] =
        [recipe.width, recipe.height].map(|side| (side as f32 * rng.between((0.3, 0.7))) as usize);
    let mut mosaic = Plane::filled(recipe.width, recipe.height, OUTSIDE);
    let mut labels = Labels::default();
    for (top, height) in [(0, y), (y, recipe.height - y)] {
        for (left, width) in [(0, x), (x, recipe.width - x)] {
            let picture = if left + top == 0 {
                first.clone()
            } else {
                another(None, rng)?
            };
            let recipe = Recipe {
                width,
                height,
                ..recipe.clone()
            };
            let (piece, known) = crop(&picture.0, &picture.1, classes, &recipe, rng);
            lay(&mut mosaic, &piece, left, top);
            labels.extend(&known.map(|rect| rect.translate(left as f32, top as f32)));
        }
    }
    Ok((mosaic, labels))
}

/// [`crop`], with an object of each donor's class pasted in.
fn crop_with(
    frame: &Frame,
    labels: &Labels,
    donors: &[(usize, Picture)],
    classes: &Classes,
    recipe: &Recipe,
    rng: &mut impl Rng,
) -> (Plane, Labels) {
    let tone_map = ToneMap {
        blend: rng.between(recipe.blend),
        cap: rng.between(recipe.cap),
    };
    let curve = tone_map.fit(frame);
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
    let (left, top) = (columns.start as f32, rows.start as f32);
    let mut labels = plan
        .labels
        .map(|rect| window.to_crop(rect).translate(-left, -top));
    for (class, donor) in donors {
        paste::paste(
            (&mut patch, &mut labels),
            (&donor.0, &donor.1),
            *class,
            (recipe, tone_map),
            rng,
        );
    }
    photometric::change(&mut patch, recipe, rng);

    let mut crop = Plane::filled(recipe.width, recipe.height, OUTSIDE);
    lay(&mut crop, &patch, columns.start, rows.start);
    let labels = cut(
        labels.map(|rect| rect.translate(left, top)),
        crop.bounds(),
        recipe,
    );
    match rng.chance(recipe.flip_chance) {
        true => mirror(crop, &labels),
        false => (crop, labels),
    }
}

/// Swaps left and right.
pub fn mirror(mut picture: Plane, labels: &Labels) -> (Plane, Labels) {
    let right = picture.width as f32;
    picture
        .pixels
        .chunks_mut(picture.width)
        .for_each(<[f32]>::reverse);
    (
        picture,
        labels.map(|rect| Rect::new(right - rect.x1, rect.y0, right - rect.x0, rect.y1)),
    )
}

fn lay(picture: &mut Plane, piece: &Plane, left: usize, top: usize) {
    let rows = picture.pixels.chunks_exact_mut(picture.width).skip(top);
    for (row, from) in rows.zip(piece.pixels.chunks_exact(piece.width)) {
        row[left..][..piece.width].copy_from_slice(from);
    }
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
