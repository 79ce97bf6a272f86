//! What a user asks of a run, by options or in a TOML file, and the settings that follow from it.

mod network;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use burn::tensor::{Device, PciVendor};
use serde::{Deserialize, Deserializer, de::Error};
use thermoscope_dataset::{augment::Recipe, read_text};
use thermoscope_model::Architecture;

use crate::{DeviceChoice, Length, Settings, Start, Validation, method::Method, start::Origin};
pub use network::Model;

/// How many times `street`'s usual batch a graphics card takes.
const CARD_BATCHES: usize = 4;

/// The usual learning rate where no batch norm steadies the steps.
const FROZEN_RATE: f64 = 1e-3;

/// Declares [`Request`], whose fields can all be left out.
macro_rules! request {
    ($($(#[$attribute:meta])* $field:ident: $kind:ty,)*) => {
        /// What a user has asked for. The rest follows from the network and the device.
        #[derive(Clone, Debug, Default, PartialEq, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct Request {
            $($(#[$attribute])* pub $field: Option<$kind>,)*
        }

        impl Request {
            fn or(self, other: Self) -> Self {
                Self { $($field: self.$field.or(other.$field),)* }
            }
        }
    };
}

request! {
    /// What to train on, each as `PATH[:WEIGHT[:ZOOM]]`.
    #[serde(deserialize_with = "one_or_more")]
    data: Vec<String>,
    /// The run's folder.
    out: PathBuf,
    /// [`Settings::val`].
    #[serde(deserialize_with = "from_text")]
    val: Validation,
    /// [`Settings::full_depth`].
    full_depth: bool,
    /// [`Settings::classes`].
    classes: Vec<String>,
    /// [`Settings::aliases`].
    aliases: PathBuf,
    /// [`Settings::from`].
    #[serde(deserialize_with = "from_text")]
    from: Start,
    /// [`Length::epochs`].
    epochs: u64,
    /// [`Length::steps`].
    steps: u64,
    /// [`Length::seconds`].
    #[serde(deserialize_with = "time")]
    time: f64,
    /// [`Settings::device`].
    device: DeviceChoice,
    /// [`Settings::seed`].
    seed: u64,
    /// [`Settings::batch`].
    batch: usize,
    /// [`Settings::learning_rate`].
    learning_rate: f64,
    /// [`Settings::freeze_norms`].
    freeze_norms: bool,
    /// [`Settings::save_every`].
    save_every: u64,
    /// [`Settings::ohem`].
    ohem: bool,
    /// [`Settings::ilda`].
    ilda: bool,
    /// [`Settings::recipe`].
    recipe: Recipe,
    /// The network.
    model: Model,
    /// Whether `street` has its attention gates.
    gates: bool,
    /// Whether it has its second stage.
    stage_two: bool,
    /// The blocks of its backbone's last stage.
    last_blocks: usize,
    /// Whether `multiscale` proposes from two levels.
    dr: bool,
    /// Whether it pools two.
    msp: bool,
    /// Whether that pooling has its inception block.
    inception: bool,
    /// Whether it reads conv4 by PSalign.
    psalign: bool,
    /// The anchors' sides.
    anchors: Vec<f32>,
    /// Whether overlapping proposals are suppressed before OHEM.
    ohem_nms: bool,
    /// Whether `pedestrian` has its attention blocks.
    attention: bool,
    /// Whether it gives a box for each peak of confidence.
    peaks: bool,
    /// What a paper's network's widths are divided by.
    narrow: usize,
}

fn from_text<'de, D: Deserializer<'de>, T: for<'a> From<&'a str>>(
    source: D,
) -> Result<Option<T>, D::Error> {
    Ok(Some(String::deserialize(source)?.as_str().into()))
}

fn time<'de, D: Deserializer<'de>>(source: D) -> Result<Option<f64>, D::Error> {
    let text = String::deserialize(source).unwrap_or_default();
    Length::seconds(&text).map(Some).map_err(D::Error::custom)
}

fn one_or_more<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected \"PATH[:WEIGHT]\", or a list of them")]
    enum Texts {
        One(String),
        More(Vec<String>),
    }
    Ok(Some(match Texts::deserialize(source)? {
        Texts::One(text) => vec![text],
        Texts::More(texts) => texts,
    }))
}

/// Whether `device` is an NVIDIA or AMD card. No backend tells how much memory a device has, and
/// other makers' GPUs mostly share the computer's.
pub(crate) fn is_card(device: &Device) -> bool {
    let vendor = device
        .identity()
        .and_then(|identity| identity.physical?.vendor);
    matches!(vendor, Some(PciVendor::Nvidia | PciVendor::Amd))
}

impl Request {
    /// Takes what this leaves open from a TOML file, whose paths start from its own folder.
    pub fn over_file(self, file: &Path) -> Result<Self> {
        let mut stored: Self =
            toml::from_str(&read_text(file)?).with_context(|| file.display().to_string())?;
        let folder = file.parent().unwrap_or(file);
        for source in stored.data.iter_mut().flatten() {
            *source = folder.join(&source).to_string_lossy().into_owned();
        }
        let paths = [
            stored.out.as_mut(),
            stored.aliases.as_mut(),
            stored.val.as_mut().and_then(Validation::path),
            stored.from.as_mut().and_then(Start::path),
        ];
        for path in paths.into_iter().flatten() {
            *path = folder.join(&path);
        }
        // The first limit ends a run, so one of the file's would win over a longer one given here.
        if self.length().is_some() {
            (stored.epochs, stored.steps, stored.time) = (None, None, None);
        }
        Ok(self.or(stored))
    }

    fn length(&self) -> Option<Length> {
        let length = Length {
            epochs: self.epochs,
            steps: self.steps,
            seconds: self.time,
        };
        (length != Length::default()).then_some(length)
    }

    /// The checked settings for training `network`, perhaps on a graphics card.
    pub(crate) fn settings(
        &self,
        network: &Architecture,
        origin: Origin,
        on_card: bool,
    ) -> Result<Settings> {
        let mut usual = Settings::usual(network);
        let street = Method::of(network) == Method::Street;
        let freeze_norms = self
            .freeze_norms
            .unwrap_or(street && origin == Origin::Detector);
        if freeze_norms {
            usual.learning_rate = FROZEN_RATE;
        }
        if on_card && self.batch.is_none() && street {
            usual.batch *= CARD_BATCHES;
            usual.length.steps = usual.length.steps.map(|steps| steps / CARD_BATCHES as u64);
        }
        let source = |text: &String| text.parse().map_err(|cause| anyhow!("{text}: {cause}"));
        let baseline = self.model == Some(Model::FasterRcnn);
        Settings {
            data: self
                .data
                .iter()
                .flatten()
                .map(source)
                .collect::<Result<_>>()?,
            val: self.val.clone().unwrap_or_default(),
            full_depth: self.full_depth.unwrap_or(usual.full_depth),
            model: self.architecture()?,
            classes: self.classes.clone(),
            aliases: self.aliases.clone(),
            from: self.from.clone(),
            length: self.length().unwrap_or(usual.length),
            device: self.device.unwrap_or(usual.device),
            seed: self.seed.unwrap_or(usual.seed),
            batch: self.batch.unwrap_or(usual.batch),
            learning_rate: self.learning_rate.unwrap_or(usual.learning_rate),
            freeze_norms,
            save_every: self.save_every.unwrap_or(usual.save_every),
            ohem: self.ohem.unwrap_or(usual.ohem && !baseline),
            ilda: self.ilda.unwrap_or(usual.ilda && !baseline),
            recipe: self.recipe.clone().unwrap_or(usual.recipe),
        }
        .resolve()
    }
}

#[cfg(test)]
mod tests {
    use thermoscope_model::PedestrianSettings;

    use super::*;

    #[test]
    fn a_card_takes_larger_batches_of_as_many_crops_in_all() {
        let chosen = |text: &str, network: &Architecture, on_card| {
            let request: Request = toml::from_str(&format!("data = 'set'\n{text}")).unwrap();
            let settings = request
                .settings(network, Origin::Untrained, on_card)
                .unwrap();
            (settings.batch, settings.length.steps)
        };
        let street = Architecture::default();
        assert_eq!(chosen("", &street, false), (16, Some(2000)));
        assert_eq!(chosen("", &street, true), (64, Some(500)));
        assert_eq!(chosen("steps = 900", &street, true), (64, Some(900)));
        assert_eq!(chosen("batch = 8", &street, true), (8, Some(2000)));
        let paper = Architecture::Pedestrian(PedestrianSettings::default());
        assert_eq!(chosen("", &paper, true), (1, None));
        assert!(!is_card(&Device::flex()));
    }
}
