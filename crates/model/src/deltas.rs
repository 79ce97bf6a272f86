//! A box written as a change from another, as the second stage predicts it.

use thermoscope_vision::Rect;

/// Brings shifts and logarithms to a similar size.
const SCALE: [f32; 4] = [10.0, 10.0, 5.0, 5.0];

/// How many times larger a decoded side can be than its reference's.
const MOST_GROWTH: f32 = 1000.0 / 16.0;

/// The shift of the centre, in sides of `reference`, and the logarithms of the sides' ratios.
#[cfg(feature = "train")]
pub(crate) fn encode(reference: &Rect, target: &Rect) -> [f32; 4] {
    let (from, to) = (reference.centre(), target.centre());
    [
        SCALE[0] * (to.0 - from.0) / reference.width(),
        SCALE[1] * (to.1 - from.1) / reference.height(),
        SCALE[2] * (target.width() / reference.width()).ln(),
        SCALE[3] * (target.height() / reference.height()).ln(),
    ]
}

/// The box that four `deltas` make of `reference`.
pub(crate) fn decode(reference: &Rect, deltas: &[f32]) -> Rect {
    let [x, y, width, height] = std::array::from_fn(|index| deltas[index] / SCALE[index]);
    let centre = reference.centre();
    Rect::from_centre(
        centre.0 + x * reference.width(),
        centre.1 + y * reference.height(),
        width.exp().min(MOST_GROWTH) * reference.width(),
        height.exp().min(MOST_GROWTH) * reference.height(),
    )
}

#[cfg(all(test, feature = "train"))]
mod tests {
    use super::*;

    #[test]
    fn deltas_match_a_worked_case_and_decode_to_it() {
        let (reference, target) = (
            Rect::new(0.0, 0.0, 10.0, 20.0),
            Rect::new(0.0, 0.0, 20.0, 10.0),
        );
        let deltas = encode(&reference, &target);
        let ln_2 = std::f32::consts::LN_2;
        assert_eq!(deltas, [5.0, -2.5, 5.0 * ln_2, -5.0 * ln_2]);
        assert!(decode(&reference, &deltas).iou(&target) > 0.9999);
        assert_eq!(decode(&reference, &[0.0, 0.0, 1e9, 0.0]).width(), 625.0);
    }
}
