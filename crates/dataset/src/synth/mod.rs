//! Synthetic thermal street scenes, for trying training without a download, and for tests.

mod brush;
mod figures;
mod street;

use rand::RngExt;
use thermoscope_vision::{Frame, Plane, Rect};

use self::figures::Figure;
use crate::{
    Labels, Object,
    augment::photometric::{add_noise, blur},
    labels::share_in,
    random::Draw,
    seeded,
};

/// No two objects share more than this part of either's box, so that each can be recognised.
const MAX_OVERLAP: f32 = 0.25;

/// A street with at least one object, labelled with [`Classes::street`](crate::Classes::street).
/// Objects keep their share of the picture, whatever its size.
///
/// # Panics
/// If a side is zero.
pub fn scene(seed: u64, width: usize, height: usize) -> (Frame, Labels) {
    let (picture, labels) = paint(seed, width, height);
    (Frame::from_u8(width, height, picture.to_u8()), labels)
}

fn paint(seed: u64, width: usize, height: usize) -> (Plane, Labels) {
    let rng = &mut seeded(seed, u64::MAX, 0);
    let horizon = height as f32 * rng.between((0.3, 0.45));
    let mut picture = street::paint(width, height, horizon, rng);
    let bounds = picture.bounds();

    let wanted = rng.random_range(3..=7);
    let mut placed: Vec<(Object, Figure)> = Vec::new();
    let first = rng.random_range(0..3);
    for attempt in 0..40 {
        // Taking the classes in turn puts all three in nearly every scene.
        let class = (first + placed.len() + attempt / 20) % 3;
        let nearness = rng.between((0.12, 0.95));
        let ground = horizon + nearness * (bounds.y1 - horizon);
        let metre = bounds.width().min(bounds.height()) * (0.035 + 0.16 * nearness);
        let figure = Figure::new(class, rng).scaled(metre);
        let x = rng.between((-figure.rect().x0, bounds.x1 - figure.rect().x1));
        let figure = figure.moved(x, ground);
        let rect = figure.rect().overlap(&bounds);
        let clashes = |other: Rect| share_in(rect, other).max(share_in(other, rect)) > MAX_OVERLAP;
        if placed.len() < wanted && !placed.iter().any(|(other, _)| clashes(other.rect)) {
            placed.push((Object::new(class, rect), figure));
        }
    }
    placed.sort_by(|a, b| a.0.rect.y1.total_cmp(&b.0.rect.y1));
    placed
        .iter()
        .for_each(|(_, figure)| figure.paint(&mut picture));

    blur(&mut picture, rng.between((0.3, 1.0)));
    add_noise(&mut picture, rng.between((0.004, 0.015)), rng);
    (
        picture,
        Labels::new(placed.into_iter().map(|(object, _)| object).collect()),
    )
}

/// Writes `count` scenes of 640×512 to a new folder as a YOLO dataset. One in five, and at least
/// one of two or more, is for validation.
#[cfg(feature = "fs")]
pub fn write(dir: &std::path::Path, count: usize, seed: u64) -> Result<(), crate::Error> {
    use rayon::prelude::*;

    use crate::{
        Classes, Error, Split,
        formats::{Mark, Page},
        output::{Format, Store},
    };

    if count == 0 {
        return Err(Error::new(dir, "a dataset needs at least one scene"));
    }
    let classes = Classes::street();
    let store = Store::create(dir, Format::Yolo, classes.names())?;
    let train = (count - count.div_ceil(5)).max(1);
    let add = |index: usize| {
        let (width, height) = (640, 512);
        let (picture, labels) = paint(seeded(seed, 0, index as u64).random(), width, height);
        let page = Page {
            file_name: format!("scene-{index:05}.png"),
            width,
            height,
            marks: Mark::all(&labels, classes.names()),
        };
        store.add(
            Some(if index < train {
                Split::Train
            } else {
                Split::Val
            }),
            page,
            &picture.encode_png(),
        )
    };
    store.finish(
        &(0..count)
            .into_par_iter()
            .map(add)
            .collect::<Result<Vec<_>, _>>()?,
    )
}
