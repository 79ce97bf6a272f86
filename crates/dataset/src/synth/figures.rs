//! People, cars and bicycles. Each is drawn in metres, with y upward from the ground.

use rand::Rng;
use thermoscope_vision::{Plane, Rect};

use super::brush::{Point, Shape};
use crate::random::Draw;

/// Shapes in painting order.
pub(super) struct Figure(Vec<Shape>);

impl Figure {
    /// A random figure of one of the street classes, facing either way.
    pub(super) fn new(class: usize, rng: &mut impl Rng) -> Self {
        let shapes = match class {
            0 if rng.chance(0.5) => car_from_the_side(rng),
            0 => car_from_behind(rng),
            1 => person(rng),
            _ => bicycle(rng),
        };
        let (size, facing) = (
            rng.between((0.9, 1.1)),
            if rng.chance(0.5) { 1.0 } else { -1.0 },
        );
        Self(shapes).map(size, |(x, y)| (x * size * facing, y * size))
    }

    /// In pixels, with y downward.
    pub(super) fn scaled(self, metre: f32) -> Self {
        self.map(metre, |(x, y)| (x * metre, -y * metre))
    }

    pub(super) fn moved(self, dx: f32, dy: f32) -> Self {
        self.map(1.0, |(x, y)| (x + dx, y + dy))
    }

    fn map(self, scale: f32, change: impl Fn(Point) -> Point) -> Self {
        Self(
            self.0
                .into_iter()
                .map(|shape| shape.map(scale, &change))
                .collect(),
        )
    }

    pub(super) fn rect(&self) -> Rect {
        self.0
            .iter()
            .map(Shape::rect)
            .reduce(|hull, rect| hull.hull(&rect))
            .expect("a figure has shapes")
    }

    pub(super) fn paint(&self, picture: &mut Plane) {
        self.0.iter().for_each(|shape| shape.paint(picture));
    }
}

/// Bare skin is warmest, and a coat coolest.
fn person(rng: &mut impl Rng) -> Vec<Shape> {
    let skin = rng.between((0.85, 1.0));
    let (coat, trousers) = (
        skin - rng.between((0.05, 0.28)),
        skin - rng.between((0.05, 0.2)),
    );
    let (build, stride, lean) = (
        rng.between((0.08, 0.16)),
        rng.between((0.0, 0.36)),
        rng.between((0.0, 0.06)),
    );
    let mut shapes = Vec::new();
    for side in [-1.0, 1.0] {
        let (hip, shoulder) = (
            (side * build * 0.6, 0.88),
            (lean + side * (build + 0.05), 1.4),
        );
        let (knee, foot) = (
            (hip.0 + side * stride * 0.45 + stride * 0.2, 0.48),
            (hip.0 + side * stride, 0.06),
        );
        let elbow = (shoulder.0 + side * rng.between((0.02, 0.12)), 1.12);
        let hand = (elbow.0 + rng.within(0.1), rng.between((0.82, 1.0)));
        shapes.extend([
            Shape::stroke(hip, knee, 0.085, trousers),
            Shape::stroke(knee, foot, 0.06, trousers + 0.04),
            Shape::stroke(shoulder, elbow, 0.055, coat + 0.03),
            Shape::stroke(elbow, hand, 0.045, coat + 0.05),
            Shape::disc(hand, 0.05, skin),
        ]);
    }
    shapes.extend([
        Shape::block(
            (lean / 2.0 - build - 0.06, 0.84),
            (lean / 2.0 + build + 0.06, 1.48),
            0.09,
            coat,
        ),
        Shape::stroke((lean, 1.46), (lean, 1.56), 0.045, skin),
        Shape::stroke((lean * 1.5, 1.61), (lean * 1.5, 1.65), 0.095, skin),
    ]);
    shapes
}

/// The greys of a car's body, glass and tyres. Glass reflects the cold sky.
fn car_greys(rng: &mut impl Rng) -> (f32, f32, f32) {
    let body = rng.between((0.5, 0.72));
    (
        body,
        body - rng.between((0.22, 0.4)),
        rng.between((0.75, 0.95)),
    )
}

fn car_from_the_side(rng: &mut impl Rng) -> Vec<Shape> {
    let (body, glass, tyre) = car_greys(rng);
    let (half, roof, waist) = (
        rng.between((1.8, 2.25)),
        rng.between((1.35, 1.7)),
        rng.between((0.85, 1.0)),
    );
    let (back, front) = (-half * rng.between((0.5, 0.92)), half * 0.35);
    let pillar = (back + front) / 2.0;
    let mut shapes = vec![
        Shape::block((back, 0.6), (front, roof), 0.25, body),
        Shape::stroke(
            (front - 0.25, roof - 0.2),
            (front + 0.35, waist - 0.1),
            0.2,
            body,
        ),
        Shape::block((-half, 0.25), (half, waist), 0.2, body),
        Shape::block(
            (back + 0.15, waist),
            (pillar - 0.05, roof - 0.12),
            0.1,
            glass,
        ),
        Shape::block(
            (pillar + 0.05, waist),
            (front - 0.02, roof - 0.12),
            0.1,
            glass,
        ),
        Shape::stroke(
            (half * 0.62, waist - 0.16),
            (half * 0.88, waist - 0.2),
            0.09,
            body + 0.15,
        ),
    ];
    for x in [-half * 0.6, half * 0.6] {
        shapes.extend([
            Shape::disc((x, 0.33), 0.33, tyre),
            Shape::disc((x, 0.33), 0.18, body - 0.1),
        ]);
    }
    shapes
}

fn car_from_behind(rng: &mut impl Rng) -> Vec<Shape> {
    let (body, glass, tyre) = car_greys(rng);
    let (half, roof, waist) = (
        rng.between((0.82, 0.95)),
        rng.between((1.35, 1.75)),
        rng.between((0.88, 1.02)),
    );
    let mut shapes = vec![
        Shape::block((0.14 - half, 0.6), (half - 0.14, roof), 0.22, body),
        Shape::block(
            (0.26 - half, waist + 0.03),
            (half - 0.26, roof - 0.12),
            0.1,
            glass,
        ),
        Shape::stroke((0.3 - half, 0.24), (half - 0.3, 0.24), 0.06, tyre),
        Shape::block((-half, 0.26), (half, waist), 0.14, body),
        Shape::block((-0.24, 0.48), (0.24, 0.6), 0.02, glass),
        Shape::disc((half * 0.5, 0.26), 0.07, 1.0),
    ];
    for side in [-1.0, 1.0] {
        shapes.extend([
            Shape::block(
                (side * (half - 0.3), 0.0),
                (side * (half - 0.04), 0.34),
                0.06,
                tyre,
            ),
            Shape::stroke(
                (side * (half - 0.32), 0.76),
                (side * (half - 0.13), 0.76),
                0.07,
                body + 0.2,
            ),
            Shape::disc((side * (half - 0.04), waist + 0.08), 0.07, body),
        ]);
    }
    shapes
}

fn bicycle(rng: &mut impl Rng) -> Vec<Shape> {
    let (frame, tyre) = (rng.between((0.58, 0.8)), rng.between((0.65, 0.88)));
    let (wheel, half) = (rng.between((0.3, 0.36)), rng.between((0.48, 0.58)));
    let (rear, front, crank) = (
        (-half, wheel + 0.035),
        (half, wheel + 0.035),
        (-0.08, wheel - 0.04),
    );
    let (seat, head) = ((-0.24, rng.between((0.8, 0.9))), (half - 0.16, 0.86));
    let (saddle, bar) = (
        (seat.0 - 0.03, seat.1 + 0.12),
        (head.0 - 0.04, rng.between((1.0, 1.12))),
    );
    let top_tube = if rng.chance(0.7) { seat } else { (-0.13, 0.5) };
    let tubes = [
        (rear, crank),
        (rear, seat),
        (crank, saddle),
        (crank, head),
        (top_tube, head),
        (front, bar),
    ];
    let mut shapes = vec![
        Shape::ring(rear, wheel, 0.07, tyre),
        Shape::ring(front, wheel, 0.07, tyre),
    ];
    shapes.extend(tubes.map(|(from, to)| Shape::stroke(from, to, 0.028, frame)));
    shapes.extend([
        Shape::stroke(
            (saddle.0 - 0.1, saddle.1),
            (saddle.0 + 0.1, saddle.1),
            0.04,
            tyre + 0.1,
        ),
        Shape::stroke(bar, (bar.0 - 0.18, bar.1 + rng.within(0.05)), 0.03, tyre),
        Shape::disc(crank, 0.08, frame),
    ]);
    shapes
}
