//! A box written as a change from another, as networks predict it.

use thermoscope_vision::Rect;

/// How many times larger a decoded side can be than its reference's.
const MOST_GROWTH: f32 = 1000.0 / 16.0;

/// The factors of the four deltas.
#[derive(Clone, Copy)]
pub(crate) struct Coder([f32; 4]);

/// From an anchor.
pub(crate) const ANCHOR: Coder = Coder([1.0; 4]);

/// From a proposal, which is already close.
pub(crate) const HEAD: Coder = Coder([10.0, 10.0, 5.0, 5.0]);

impl Coder {
    /// The shift of the centre, in sides of `reference`, and the logarithms of the sides' ratios.
    #[cfg(feature = "train")]
    pub fn encode(self, reference: &Rect, target: &Rect) -> [f32; 4] {
        let (from, to) = (reference.centre(), target.centre());
        [
            self.0[0] * (to.0 - from.0) / reference.width(),
            self.0[1] * (to.1 - from.1) / reference.height(),
            self.0[2] * (target.width() / reference.width()).ln(),
            self.0[3] * (target.height() / reference.height()).ln(),
        ]
    }

    /// The box that four `deltas` make of `reference`.
    pub fn decode(self, reference: &Rect, deltas: &[f32]) -> Rect {
        let [x, y, width, height] = std::array::from_fn(|index| deltas[index] / self.0[index]);
        let centre = reference.centre();
        Rect::from_centre(
            centre.0 + x * reference.width(),
            centre.1 + y * reference.height(),
            width.exp().min(MOST_GROWTH) * reference.width(),
            height.exp().min(MOST_GROWTH) * reference.height(),
        )
    }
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
        let deltas = HEAD.encode(&reference, &target);
        let ln_2 = std::f32::consts::LN_2;
        assert_eq!(deltas, [5.0, -2.5, 5.0 * ln_2, -5.0 * ln_2]);
        assert!(HEAD.decode(&reference, &deltas).iou(&target) > 0.9999);
        assert_eq!(
            HEAD.decode(&reference, &[0.0, 0.0, 1e9, 0.0]).width(),
            625.0
        );
    }
}
