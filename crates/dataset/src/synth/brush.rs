//! Smooth-edged shapes, each painted from its distance function.

use thermoscope_vision::{Plane, Rect};

pub(super) type Point = (f32, f32);

#[derive(Clone, Copy)]
enum Outline {
    /// Everything within the radius of the line between the two points.
    Stroke,
    /// The box that has the two points as corners, rounded by the radius.
    Block,
    /// The circle about the first point through the second, thickened by the radius.
    Ring,
}

/// A shape of one grey.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    outline: Outline,
    points: [Point; 2],
    radius: f32,
    grey: f32,
}

impl Shape {
    pub(super) fn stroke(from: Point, to: Point, radius: f32, grey: f32) -> Self {
        Self {
            outline: Outline::Stroke,
            points: [from, to],
            radius,
            grey,
        }
    }

    pub(super) fn disc(centre: Point, radius: f32, grey: f32) -> Self {
        Self::stroke(centre, centre, radius, grey)
    }

    pub(super) fn block(corner: Point, opposite: Point, radius: f32, grey: f32) -> Self {
        Self {
            outline: Outline::Block,
            points: [corner, opposite],
            radius,
            grey,
        }
    }

    pub(super) fn ring(centre: Point, radius: f32, thickness: f32, grey: f32) -> Self {
        Self {
            outline: Outline::Ring,
            points: [centre, (centre.0 + radius, centre.1)],
            radius: thickness / 2.0,
            grey,
        }
    }

    /// Moves the points by `change`, which enlarges by `scale`.
    pub(super) fn map(self, scale: f32, change: impl Fn(Point) -> Point) -> Self {
        Self {
            points: self.points.map(change),
            radius: self.radius * scale,
            ..self
        }
    }

    pub(super) fn rect(&self) -> Rect {
        let [(ax, ay), (bx, by)] = self.points;
        let (across, down, margin) = ((bx - ax).abs(), (by - ay).abs(), 2.0 * self.radius);
        let (x, y) = ((ax + bx) / 2.0, (ay + by) / 2.0);
        match self.outline {
            Outline::Stroke => Rect::from_centre(x, y, across + margin, down + margin),
            Outline::Block => Rect::from_centre(x, y, across, down),
            Outline::Ring => {
                Rect::from_centre(ax, ay, 2.0 * across + margin, 2.0 * across + margin)
            }
        }
    }

    /// From the edge; negative inside.
    fn distance(&self, x: f32, y: f32) -> f32 {
        let length = |x: f32, y: f32| (x * x + y * y).sqrt();
        let [(ax, ay), (bx, by)] = self.points;
        let (x, y, dx, dy) = (x - ax, y - ay, bx - ax, by - ay);
        let to_core = match self.outline {
            Outline::Stroke => {
                let along = ((x * dx + y * dy) / (dx * dx + dy * dy).max(1e-9)).clamp(0.0, 1.0);
                length(x - along * dx, y - along * dy)
            }
            Outline::Block => {
                let beyond =
                    |at: f32, side: f32| (at - side / 2.0).abs() - side.abs() / 2.0 + self.radius;
                let (x, y) = (beyond(x, dx), beyond(y, dy));
                length(x.max(0.0), y.max(0.0)) + x.max(y).min(0.0)
            }
            Outline::Ring => (length(x, y) - dx.abs()).abs(),
        };
        to_core - self.radius
    }

    pub(super) fn paint(&self, picture: &mut Plane) {
        let rect = self.rect();
        for y in rect.y0 as usize..(rect.y1.ceil() as usize).min(picture.height) {
            for x in rect.x0 as usize..(rect.x1.ceil() as usize).min(picture.width) {
                let cover = (0.5 - self.distance(x as f32 + 0.5, y as f32 + 0.5)).clamp(0.0, 1.0);
                let pixel = &mut picture.pixels[y * picture.width + x];
                *pixel += cover * (self.grey - *pixel);
            }
        }
    }
}
