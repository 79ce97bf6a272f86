//! False-colour palettes: painting with them, recognising them and undoing them.

mod ramp;
mod recognise;
mod tables;

use std::fmt;

use image::RgbImage;
use serde::{Deserialize, Serialize};

use crate::Plane;
pub(crate) use recognise::{Colouring, Sample};

/// A scheme that shows temperature as colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Palette {
    /// FLIR's default: dark blue, purple, orange, white.
    Iron,
    /// FLIR's rainbow, and those of Matplotlib and OpenCV.
    Rainbow,
    /// FLIR's high-contrast rainbow.
    RainbowHc,
    /// FLIR's lava: black, blue, teal, red, yellow, white.
    Lava,
    /// FLIR's arctic: blue, grey, orange, white.
    Arctic,
    /// Seek Thermal's rainbow: black, blue, green, yellow, red, white.
    Spectra,
    /// The jet of MATLAB, OpenCV and Matplotlib.
    Jet,
    /// Google's smoother jet.
    Turbo,
    /// Matplotlib's inferno.
    Inferno,
    /// Matplotlib's magma.
    Magma,
    /// Matplotlib's plasma.
    Plasma,
    /// Matplotlib's default.
    Viridis,
    /// Black, red, yellow, white.
    Hot,
}

impl Palette {
    /// Every palette that is recognised.
    pub const ALL: [Palette; 13] = [
        Self::Iron,
        Self::Rainbow,
        Self::RainbowHc,
        Self::Lava,
        Self::Arctic,
        Self::Spectra,
        Self::Jet,
        Self::Turbo,
        Self::Inferno,
        Self::Magma,
        Self::Plasma,
        Self::Viridis,
        Self::Hot,
    ];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Iron => "iron",
            Self::Rainbow => "rainbow",
            Self::RainbowHc => "rainbow-hc",
            Self::Lava => "lava",
            Self::Arctic => "arctic",
            Self::Spectra => "spectra",
            Self::Jet => "jet",
            Self::Turbo => "turbo",
            Self::Inferno => "inferno",
            Self::Magma => "magma",
            Self::Plasma => "plasma",
            Self::Viridis => "viridis",
            Self::Hot => "hot",
        }
    }

    /// Its red, green and blue, from coldest to hottest.
    pub fn colours(self) -> [[u8; 3]; 256] {
        tables::editions(self)[0]
    }

    /// Shows a grey picture in this palette.
    pub fn paint(self, plane: &Plane) -> RgbImage {
        let (colours, levels) = (self.colours(), plane.to_u8());
        RgbImage::from_fn(plane.width as u32, plane.height as u32, |x, y| {
            colours[usize::from(levels[y as usize * plane.width + x as usize])].into()
        })
    }
}

impl fmt::Display for Palette {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
