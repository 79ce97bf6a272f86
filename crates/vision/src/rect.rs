//! The one box type.

use serde::{Deserialize, Serialize};

/// A box with continuous corners: origin top left, y downward, width `x1 − x0`.
///
/// It is serialised as `[x0, y0, x1, y1]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 4]", into = "[f32; 4]")]
pub struct Rect {
    /// The left edge.
    pub x0: f32,
    /// The top edge.
    pub y0: f32,
    /// The right edge.
    pub x1: f32,
    /// The bottom edge.
    pub y1: f32,
}

impl Rect {
    /// A box from its edges.
    pub const fn new(x0: f32, y0: f32, x1: f32, y1: f32) -> Self {
        Self { x0, y0, x1, y1 }
    }

    /// A box from its centre and size.
    pub fn from_centre(cx: f32, cy: f32, width: f32, height: f32) -> Self {
        let (dx, dy) = (width / 2.0, height / 2.0);
        Self::new(cx - dx, cy - dy, cx + dx, cy + dy)
    }

    /// The box that covers a whole picture.
    pub fn from_size(width: usize, height: usize) -> Self {
        Self::new(0.0, 0.0, width as f32, height as f32)
    }

    /// `x1 − x0`, which is negative if the edges are the wrong way round.
    #[inline]
    pub fn width(&self) -> f32 {
        self.x1 - self.x0
    }

    /// `y1 − y0`, which is negative if the edges are the wrong way round.
    #[inline]
    pub fn height(&self) -> f32 {
        self.y1 - self.y0
    }

    /// The area, or zero if either pair of edges is the wrong way round.
    #[inline]
    pub fn area(&self) -> f32 {
        self.width().max(0.0) * self.height().max(0.0)
    }

    /// The centre, as `(x, y)`.
    #[inline]
    pub fn centre(&self) -> (f32, f32) {
        ((self.x0 + self.x1) / 2.0, (self.y0 + self.y1) / 2.0)
    }

    /// The box that both cover. It has no area if they are apart.
    #[inline]
    pub fn overlap(&self, other: &Rect) -> Rect {
        Self::new(
            self.x0.max(other.x0),
            self.y0.max(other.y0),
            self.x1.min(other.x1),
            self.y1.min(other.y1),
        )
    }

    /// The smallest box that covers both.
    #[inline]
    pub fn hull(&self, other: &Rect) -> Rect {
        Self::new(
            self.x0.min(other.x0),
            self.y0.min(other.y0),
            self.x1.max(other.x1),
            self.y1.max(other.y1),
        )
    }

    /// The area that both cover.
    #[inline]
    pub fn intersection(&self, other: &Rect) -> f32 {
        self.overlap(other).area()
    }

    /// Intersection over union; zero if neither box has an area.
    #[inline]
    pub fn iou(&self, other: &Rect) -> f32 {
        let shared = self.intersection(other);
        let union = self.area() + other.area() - shared;
        if union > 0.0 { shared / union } else { 0.0 }
    }

    /// Whether the point is inside the box or on its edge.
    #[inline]
    pub fn contains(&self, x: f32, y: f32) -> bool {
        (self.x0..=self.x1).contains(&x) && (self.y0..=self.y1).contains(&y)
    }

    /// Moves every edge into a picture of this size. A NaN edge stays NaN.
    pub fn clip(&self, width: f32, height: f32) -> Rect {
        let x = |x: f32| x.clamp(0.0, width.max(0.0));
        let y = |y: f32| y.clamp(0.0, height.max(0.0));
        Self::new(x(self.x0), y(self.y0), x(self.x1), y(self.y1))
    }

    /// Scales about the origin.
    pub fn scale(&self, sx: f32, sy: f32) -> Rect {
        Self::new(self.x0 * sx, self.y0 * sy, self.x1 * sx, self.y1 * sy)
    }

    /// Moves right by `dx` and down by `dy`.
    pub fn translate(&self, dx: f32, dy: f32) -> Rect {
        Self::new(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)
    }

    /// Whether no edge is infinite or NaN.
    #[inline]
    pub fn is_finite(&self) -> bool {
        <[f32; 4]>::from(*self).iter().all(|edge| edge.is_finite())
    }
}

impl From<[f32; 4]> for Rect {
    fn from([x0, y0, x1, y1]: [f32; 4]) -> Self {
        Self { x0, y0, x1, y1 }
    }
}

impl From<Rect> for [f32; 4] {
    fn from(rect: Rect) -> Self {
        [rect.x0, rect.y0, rect.x1, rect.y1]
    }
}
