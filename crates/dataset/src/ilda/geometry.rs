//! Turning points and boxes. With y downward, a positive angle is clockwise.

use thermoscope_vision::Rect;

/// The paper's equation 1, about a centre.
pub(super) fn turn_about((cx, cy): (f32, f32), degrees: f32) -> impl Fn(f32, f32) -> (f32, f32) {
    let (sin, cos) = degrees.to_radians().sin_cos();
    move |x, y| {
        (
            cx + (x - cx) * cos - (y - cy) * sin,
            cy + (x - cx) * sin + (y - cy) * cos,
        )
    }
}

/// The label of a turned box, by the paper's equation 2: the box round the midpoints of the turned
/// sides, which takes in less background than the one round the corners.
pub fn turned(rect: Rect, centre: (f32, f32), degrees: f32) -> Rect {
    let turn = turn_about(centre, degrees);
    let (x, y) = rect.centre();
    let [a, b, c, d] = [(rect.x0, y), (rect.x1, y), (x, rect.y0), (x, rect.y1)].map(|(x, y)| {
        let (x, y) = turn(x, y);
        Rect::new(x, y, x, y)
    });
    a.hull(&b).hull(&c).hull(&d)
}

/// The label of an object that is turned about its centre and clipped to its old box.
pub(super) fn turned_in_place(rect: Rect, degrees: f32) -> Rect {
    turned(rect, rect.centre(), degrees).overlap(&rect)
}
