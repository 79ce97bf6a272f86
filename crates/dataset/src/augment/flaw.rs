//! Fixed amounts of noise, blur and lost resolution, to measure what each costs a detector.

use thermoscope_vision::Plane;

use super::{camera::coarse, photometric};
use crate::seeded;

/// A way to make a picture worse. Its boxes stay where they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// Gaussian noise whose standard deviation is this many of 255 greys.
    Noise(u8),
    /// A blur whose standard deviation is this many pixels.
    Blur(u8),
    /// Each side is divided by this, and enlarged again.
    Coarse(u8),
}

impl Flaw {
    /// A mild and a strong one of each kind.
    pub const ALL: [Self; 6] = [
        Self::Noise(5),
        Self::Noise(15),
        Self::Blur(1),
        Self::Blur(2),
        Self::Coarse(2),
        Self::Coarse(4),
    ];

    /// A name that suits a table.
    pub fn name(self) -> String {
        match self {
            Self::Noise(greys) => format!("noise-{greys}/255"),
            Self::Blur(pixels) => format!("blur-{pixels}px"),
            Self::Coarse(factor) => format!("resolution-1/{factor}"),
        }
    }

    /// The picture with this flaw.
    pub fn apply(self, mut picture: Plane) -> Plane {
        match self {
            Self::Noise(greys) => {
                photometric::add_noise(&mut picture, f32::from(greys) / 255.0, &mut seeded(0, 0, 0))
            }
            // Each pass adds a variance of a half.
            Self::Blur(pixels) => photometric::blur(&mut picture, 2.0 * f32::from(pixels).powi(2)),
            Self::Coarse(factor) => picture = coarse(&picture, factor.into()),
        }
        picture
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flaw_has_its_stated_size() {
        let line = Plane::from_fn(41, 3, |x, _| f32::from(x == 20));
        let blurred = Flaw::Blur(2).apply(line).pixels;
        let variance: f32 = (0..41)
            .map(|x| blurred[x] * (x as f32 - 20.0).powi(2))
            .sum();
        assert!((variance - 4.0).abs() < 1e-4, "{variance}");
        let noisy = Flaw::Noise(15).apply(Plane::filled(100, 100, 0.5)).pixels;
        let variance = noisy.iter().map(|grey| (grey - 0.5).powi(2)).sum::<f32>() / 1e4;
        assert!((255.0 * variance.sqrt() - 15.0).abs() < 0.5, "{variance}");
        let stripes = Flaw::Coarse(2).apply(Plane::from_fn(8, 8, |x, _| (x % 2) as f32));
        assert!(stripes.pixels.iter().all(|grey| (grey - 0.5).abs() < 1e-5));
    }
}
