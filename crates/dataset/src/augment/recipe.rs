//! The numbers that shape a training crop.

use serde::{Deserialize, Serialize};

use thermoscope_vision::Rect;

use crate::{ilda, random::Draw};

/// How crops are made. A pair is a range, drawn from uniformly unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Recipe {
    /// Of a crop.
    pub width: usize,
    /// Of a crop.
    pub height: usize,
    /// The long side of a picture at inference, which is zoom 1.
    pub long_side: usize,
    /// Log-uniform.
    pub zoom: (f32, f32),
    /// How much of the crop a chosen object fills, if it would not fit at the zoom that was drawn.
    pub fill: (f32, f32),
    /// The most that width is stretched or squeezed against height, as a share.
    pub aspect: f32,
    /// The chance that a crop is placed round an object.
    pub near_object_chance: f32,
    /// How readily an object of each class is the chosen one. Other classes have weight 1.
    pub class_weights: Vec<(String, f32)>,
    /// The chance of mirroring.
    pub flip_chance: f32,
    /// The share of an object that must show.
    pub min_visible: f32,
    /// Both of its sides must exceed this many pixels.
    pub min_side: f32,
    /// The tone map's share of equalisation.
    pub blend: (f32, f32),
    /// The tone map's cap.
    pub cap: (f32, f32),
    /// The most that the logarithm of gamma differs from 0.
    pub log_gamma: f32,
    /// A factor about mid-grey.
    pub contrast: (f32, f32),
    /// The most that is added or taken away.
    pub offset: f32,
    /// The chance of black-hot.
    pub invert_chance: f32,
    /// The chance of blurring or sharpening.
    pub blur_chance: f32,
    /// How far the crop moves towards its blurred copy. Below 0 it sharpens.
    pub blur: (f32, f32),
    /// The chance of Gaussian noise.
    pub noise_chance: f32,
    /// Its largest standard deviation.
    pub noise: f32,
    /// The chance of local contrast enhancement, with its halos.
    pub enhance_chance: f32,
    /// The chance of unevenly warmed patches.
    pub uneven_chance: f32,
    /// The chance of a lower resolution.
    pub coarse_chance: f32,
    /// The chance of column noise.
    pub stripes_chance: f32,
    /// The chance of JPEG's losses.
    pub jpeg_chance: f32,
    /// The chance of lettering and scale bars.
    pub overlay_chance: f32,
    /// The chance that a crop is made of four pictures.
    pub mosaic_chance: f32,
    /// For some classes, the chance that one such object from another picture is pasted in.
    pub paste: Vec<(String, f32)>,
    /// Whether ILDA is used.
    pub ilda: bool,
    /// The share of pictures that it runs on.
    pub ilda_chance: f32,
    /// Its numbers.
    pub ilda_settings: ilda::Settings,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            width: 320,
            height: 256,
            long_side: 640,
            zoom: (0.5, 1.4),
            fill: (0.4, 1.0),
            aspect: 0.12,
            near_object_chance: 0.85,
            class_weights: vec![
                ("person".into(), 1.0),
                ("bicycle".into(), 3.0),
                ("car".into(), 1.5),
            ],
            flip_chance: 0.5,
            min_visible: 0.25,
            min_side: 2.0,
            blend: (0.0, 1.0),
            cap: (1.5, 8.0),
            log_gamma: 0.5,
            contrast: (0.6, 1.15),
            offset: 0.12,
            invert_chance: 0.5,
            blur_chance: 0.6,
            blur: (-1.0, 1.5),
            noise_chance: 0.5,
            noise: 6.0 / 255.0,
            enhance_chance: 0.0,
            uneven_chance: 0.0,
            coarse_chance: 0.0,
            stripes_chance: 0.0,
            jpeg_chance: 0.0,
            overlay_chance: 0.0,
            mosaic_chance: 0.0,
            paste: Vec::new(),
            ilda: true,
            ilda_chance: 0.25,
            ilda_settings: ilda::Settings::street(),
        }
    }
}

impl Recipe {
    /// Draws the crop's pixels to one of `picture`'s.
    pub(super) fn scale(&self, picture: Rect, rng: &mut impl rand::Rng) -> f32 {
        rng.log_between(self.zoom) * self.long_side as f32 / picture.width().max(picture.height())
    }
}
