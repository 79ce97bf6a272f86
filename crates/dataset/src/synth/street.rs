//! The background: sky, buildings, trees and road, with warm things that are not objects.

use rand::{Rng, RngExt};
use thermoscope_vision::Plane;

use super::brush::Shape;
use crate::random::Draw;

pub(super) fn paint(width: usize, height: usize, horizon: f32, rng: &mut impl Rng) -> Plane {
    let (sky, road) = (rng.between((0.04, 0.16)), rng.between((0.22, 0.36)));
    let mut picture = Plane::from_fn(width, height, |_, y| {
        let depth = (y as f32 - horizon) / height as f32;
        if depth < 0.0 {
            sky + 0.1 + 0.2 * depth
        } else {
            road + 0.1 * depth
        }
    });
    let (width, height) = (width as f32, height as f32);
    let mut shapes = buildings(width, horizon, rng);
    shapes.extend(markings(width, height, horizon, road, rng));
    for _ in 0..rng.random_range(2..7) {
        let foot = (
            rng.between((0.0, width)),
            horizon + height * rng.between((0.01, 0.08)),
        );
        let tall = height * rng.between((0.15, 0.35));
        shapes.extend(if rng.chance(0.5) {
            tree(foot, tall, rng)
        } else {
            lamp(foot, tall, rng)
        });
    }
    shapes.iter().for_each(|shape| shape.paint(&mut picture));

    // Uneven warmth, as the sun and the sensor leave it.
    let patches = Plane::from_fn(12, 10, |_, _| rng.between((0.0, 0.06)));
    let patches = patches.resize(patches.bounds(), picture.width, picture.height);
    picture
        .pixels
        .iter_mut()
        .zip(patches.pixels)
        .for_each(|(pixel, patch)| *pixel += patch - 0.03);
    picture
}

fn buildings(width: f32, horizon: f32, rng: &mut impl Rng) -> Vec<Shape> {
    let (mut shapes, mut left) = (Vec::new(), -width * rng.between((0.0, 0.1)));
    while left < width {
        let (right, top) = (
            left + width * rng.between((0.1, 0.25)),
            horizon * rng.between((0.05, 0.75)),
        );
        let wall = rng.between((0.25, 0.48));
        shapes.push(Shape::block((left, top), (right, horizon), 0.0, wall));
        let (columns, floors) = (rng.random_range(2..6), rng.random_range(2..5));
        let (across, down) = (
            (right - left) / columns as f32,
            (horizon - top) / floors as f32,
        );
        for window in 0..columns * floors {
            let (x, y) = (
                left + across * (window % columns) as f32,
                top + down * (window / columns) as f32,
            );
            let grey = wall
                + if rng.chance(0.2) {
                    rng.between((0.1, 0.35))
                } else {
                    -0.08
                };
            shapes.push(Shape::block(
                (x + 0.25 * across, y + 0.25 * down),
                (x + 0.75 * across, y + 0.7 * down),
                0.0,
                grey,
            ));
        }
        left = right + width * rng.between((0.0, 0.06));
    }
    shapes
}

/// Two kerbs, a dashed line, and a warm manhole cover.
fn markings(width: f32, height: f32, horizon: f32, road: f32, rng: &mut impl Rng) -> Vec<Shape> {
    let (vanishing, line) = (width * rng.between((0.3, 0.7)), height * 0.004);
    let towards = |x: f32, nearness: f32| {
        (
            vanishing + (x - vanishing) * nearness,
            horizon + (height - horizon) * nearness,
        )
    };
    let kerb = |x: f32| Shape::stroke(towards(x, 0.05), towards(x, 1.0), line, road + 0.13);
    let dash = |from: f32| {
        Shape::stroke(
            towards(width / 2.0, from),
            towards(width / 2.0, from * 1.3),
            line,
            road - 0.08,
        )
    };
    let (x, y) = towards(rng.between((0.0, width)), rng.between((0.3, 0.9)));
    let cover = Shape::stroke(
        (x, y),
        (x + height * 0.04, y),
        height * 0.008,
        rng.between((0.4, 0.7)),
    );
    [-0.2 * width, 1.2 * width]
        .map(kerb)
        .into_iter()
        .chain([0.1, 0.2, 0.4, 0.75].map(dash))
        .chain([cover])
        .collect()
}

fn tree((x, y): (f32, f32), tall: f32, rng: &mut impl Rng) -> Vec<Shape> {
    let leaves = rng.between((0.3, 0.45));
    let trunk = Shape::stroke((x, y), (x, y - 0.6 * tall), 0.03 * tall, leaves + 0.12);
    let clump = |_| {
        let centre = (
            x + rng.within(0.22 * tall),
            y - tall * rng.between((0.5, 0.9)),
        );
        Shape::disc(
            centre,
            tall * rng.between((0.07, 0.15)),
            leaves + rng.within(0.04),
        )
    };
    [trunk].into_iter().chain((0..14).map(clump)).collect()
}

fn lamp((x, y): (f32, f32), tall: f32, rng: &mut impl Rng) -> Vec<Shape> {
    let (top, light, metal) = (
        (x, y - tall),
        (x + rng.within(0.2 * tall), y - tall),
        rng.between((0.4, 0.6)),
    );
    vec![
        Shape::stroke((x, y), top, 0.012 * tall, metal),
        Shape::stroke(top, light, 0.01 * tall, metal),
        Shape::disc(light, 0.035 * tall, rng.between((0.7, 1.0))),
    ]
}
