//! The colours in which a frame can be shown. They have no effect on detection.

use image::{RgbaImage, buffer::ConvertBuffer};
use serde::{Deserialize, Serialize};

use crate::{Frame, Palette, ToneMap};

/// A way to show a frame's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shades {
    /// High values are white.
    Grey,
    /// High values are black.
    Inverted,
    /// False colour.
    Palette(Palette),
}

impl Shades {
    /// Every choice.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Grey, Self::Inverted]
            .into_iter()
            .chain(Palette::ALL.map(Self::Palette))
    }

    /// `grey`, `inverted`, or the palette's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Grey => "grey",
            Self::Inverted => "inverted",
            Self::Palette(palette) => palette.name(),
        }
    }

    /// The frame under the default tone map, in these shades.
    pub fn paint(self, frame: &Frame) -> RgbaImage {
        let mut plane = frame.to_plane(&ToneMap::default().fit(frame));
        match self {
            Self::Grey => plane.to_rgba(),
            Self::Inverted => {
                plane.pixels.iter_mut().for_each(|grey| *grey = 1.0 - *grey);
                plane.to_rgba()
            }
            Self::Palette(palette) => palette.paint(&plane).convert(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_a_frame_take_the_ends_of_the_shades() {
        let frame = Frame::from_u16(2, 1, vec![7000, 9000]);
        let ends = |shades: Shades| {
            let image = shades.paint(&frame);
            [0, 1].map(|x| <[u8; 3]>::try_from(&image.get_pixel(x, 0).0[..3]).unwrap())
        };
        let [cold, hot] = ends(Shades::Grey).map(|[level, ..]| level);
        assert!(cold < 64 && hot > 192, "{cold} {hot}");
        assert_eq!(ends(Shades::Inverted), [[255 - cold; 3], [255 - hot; 3]]);
        let iron = Palette::Iron.colours();
        assert_eq!(
            ends(Shades::Palette(Palette::Iron)),
            [cold, hot].map(|level| iron[usize::from(level)])
        );
    }
}
