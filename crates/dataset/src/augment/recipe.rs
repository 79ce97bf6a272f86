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
    #[serde(skip)]
    pub ilda: bool,
    /// The share of pictures that it runs on.
    pub ilda_chance: f32,
    /// Its numbers.
    #[serde(skip)]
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
    /// What is wrong with its numbers, if anything.
    pub fn fault(&self) -> Option<&'static str> {
        let within = |values: &[f32], least: f32, most: f32| {
            values.iter().all(|value| (least..=most).contains(value))
        };
        let ends = |ranges: &[(f32, f32)]| -> Vec<f32> {
            ranges.iter().flat_map(|&(from, to)| [from, to]).collect()
        };
        let numbers =
            |pairs: &[(String, f32)]| -> Vec<f32> { pairs.iter().map(|pair| pair.1).collect() };
        let sides = [self.width, self.height, self.long_side].map(|side| side as f32);
        let chances = [
            self.near_object_chance,
            self.flip_chance,
            self.invert_chance,
            self.blur_chance,
            self.noise_chance,
            self.enhance_chance,
            self.uneven_chance,
            self.coarse_chance,
            self.stripes_chance,
            self.jpeg_chance,
            self.overlay_chance,
            self.mosaic_chance,
            self.ilda_chance,
        ];
        let shares = [
            self.min_visible,
            self.offset,
            self.noise,
            self.blend.0,
            self.blend.1,
        ];
        let rules = [
            (
                within(&sides, 32.0, 4096.0),
                "width, height and long-side must be 32 to 4096",
            ),
            (
                within(&chances, 0.0, 1.0) && within(&numbers(&self.paste), 0.0, 1.0),
                "a chance must be 0 to 1",
            ),
            (
                within(&shares, 0.0, 1.0),
                "min-visible, offset, noise and blend must be 0 to 1",
            ),
            (
                within(
                    &ends(&[self.zoom, self.fill, self.cap, self.contrast]),
                    0.02,
                    16.0,
                ),
                "zoom, fill, cap and contrast must be 0.02 to 16",
            ),
            (within(&[self.aspect], 0.0, 0.9), "aspect must be 0 to 0.9"),
            (
                within(&[self.blur.0, self.blur.1, self.log_gamma], -4.0, 4.0),
                "blur and log-gamma must be -4 to 4",
            ),
            (
                within(&numbers(&self.class_weights), 0.0, 1e3)
                    && within(&[self.min_side], 0.0, 1e3),
                "class-weights and min-side must be 0 to 1000",
            ),
        ];
        rules
            .into_iter()
            .find(|(kept, _)| !kept)
            .map(|(_, rule)| rule)
    }

    /// Draws the crop's pixels to one of `picture`'s.
    pub(super) fn scale(&self, picture: Rect, rng: &mut impl rand::Rng) -> f32 {
        rng.log_between(self.zoom) * self.long_side as f32 / picture.width().max(picture.height())
    }
}
