//! Carries a plan out on pixels. A pixel belongs to a box if its centre does.

use std::ops::Range;

use thermoscope_vision::{Plane, Rect};

use super::{Edit, Plan, geometry::turn_about};

impl Plan {
    /// Turns the original picture, which fills [`Plan::bounds`], into the planned one.
    pub fn paint(&self, picture: &mut Plane) {
        self.paint_for(picture, self.bounds);
    }

    /// As [`Plan::paint`], but pixels outside `needed` may be left unfinished.
    pub(crate) fn paint_for(&self, picture: &mut Plane, needed: Rect) {
        let mean = mean(picture);
        for (index, edit) in self.edits.iter().enumerate() {
            let needed = if index + 1 == self.edits.len() {
                needed
            } else {
                self.bounds
            };
            match *edit {
                Edit::Erase { rect, ref spare } => repaint(picture, rect, |picture, x, y| {
                    let spared = spare.iter().any(|other| other.contains(x, y));
                    if spared {
                        picture.pixels[y as usize * picture.width + x as usize]
                    } else {
                        mean
                    }
                }),
                Edit::Shrink { from, to } => {
                    let (sx, sy) = (from.width() / to.width(), from.height() / to.height());
                    remap(picture, from, needed, mean, |x, y| {
                        (from.x0 + (x - to.x0) * sx, from.y0 + (y - to.y0) * sy)
                    });
                }
                Edit::Turn { rect, degrees } => remap(
                    picture,
                    rect,
                    needed,
                    mean,
                    turn_about(rect.centre(), -degrees),
                ),
            }
        }
    }
}

fn mean(picture: &Plane) -> f32 {
    // Summing by columns vectorises, and keeps the sums short enough for `f32`.
    let mut columns = vec![0.0f32; picture.width];
    for row in picture.pixels.chunks_exact(picture.width) {
        columns
            .iter_mut()
            .zip(row)
            .for_each(|(sum, pixel)| *sum += pixel);
    }
    columns.iter().sum::<f32>() / picture.pixels.len() as f32
}

/// Gives each needed pixel of `rect` the value at its `source`, or `fill` if that is outside it.
fn remap(
    picture: &mut Plane,
    rect: Rect,
    needed: Rect,
    fill: f32,
    source: impl Fn(f32, f32) -> (f32, f32),
) {
    repaint(picture, rect.overlap(&needed), |picture, x, y| {
        let (x, y) = source(x, y);
        if rect.contains(x, y) {
            bilinear(picture, x, y)
        } else {
            fill
        }
    });
}

/// Replaces each pixel of `rect` by a function of the picture as it was and of the pixel's centre.
fn repaint(picture: &mut Plane, rect: Rect, pixel: impl Fn(&Plane, f32, f32) -> f32) {
    let (columns, rows) = (
        span(rect.x0, rect.x1, picture.width),
        span(rect.y0, rect.y1, picture.height),
    );
    let mut painted = Vec::with_capacity(columns.len() * rows.len());
    for y in rows.clone() {
        painted.extend(
            columns
                .clone()
                .map(|x| pixel(picture, x as i32 as f32 + 0.5, y as f32 + 0.5)),
        );
    }
    for (y, row) in rows.zip(painted.chunks_exact(columns.len().max(1))) {
        picture.pixels[y * picture.width..][columns.clone()].copy_from_slice(row);
    }
}

fn span(from: f32, to: f32, size: usize) -> Range<usize> {
    (from.round() as usize).min(size)..(to.round() as usize).min(size)
}

#[inline]
fn bilinear(picture: &Plane, x: f32, y: f32) -> f32 {
    let cell = |at: f32, size: usize| {
        let at = (at - 0.5).max(0.0);
        let first = (at as i32 as usize).min(size - 1);
        (first, (first + 1).min(size - 1), at - first as i32 as f32)
    };
    let ((left, right, across), (top, bottom, down)) =
        (cell(x, picture.width), cell(y, picture.height));
    let along = |row: usize| {
        let (a, b) = (
            picture.pixels[row * picture.width + left],
            picture.pixels[row * picture.width + right],
        );
        a + (b - a) * across
    };
    let (upper, lower) = (along(top), along(bottom));
    upper + (lower - upper) * down
}
