//! All that decides a run. A run folder keeps a copy, which resuming reads.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use thermoscope_dataset::augment::Recipe;
use thermoscope_model::Architecture;

use crate::{DeviceChoice, Length, method::Method};

/// How to train.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What to train on.
    pub data: Vec<DataSource>,
    /// What to validate on.
    pub val: Validation,
    /// Whether to read FLIR's 16-bit frames in place of its 8-bit ones.
    pub full_depth: bool,
    /// The network; `street`, or that of the file to start from, if left out.
    pub model: Option<Architecture>,
    /// The classes to detect; the network's usual ones, or those of that file, if left out.
    pub classes: Option<Vec<String>>,
    /// A file of more names for them.
    pub aliases: Option<PathBuf>,
    /// The weights to start from; the built-in ones for `street`, else ImageNet's, if left out.
    pub from: Option<Start>,
    /// When to stop.
    pub length: Length,
    /// Where to compute.
    pub device: DeviceChoice,
    /// The source of all randomness.
    pub seed: u64,
    /// Pictures in a step.
    pub batch: usize,
    /// The peak learning rate.
    pub learning_rate: f64,
    /// Whether batch norms keep the statistics of the first weights.
    pub freeze_norms: bool,
    /// Steps between checkpoints, each of which is validated.
    pub save_every: u64,
    /// Online hard example mining.
    pub ohem: bool,
    /// Instance-level data augmentation.
    pub ilda: bool,
    /// How `street`'s crops are made.
    pub recipe: Recipe,
}

impl Default for Settings {
    fn default() -> Self {
        Self::usual(&Architecture::default())
    }
}

impl Settings {
    /// What suits `network`: for a paper's, the multiscale paper's schedule.
    pub fn usual(network: &Architecture) -> Self {
        let street = Self {
            data: Vec::new(),
            val: Validation::default(),
            full_depth: false,
            model: None,
            classes: None,
            aliases: None,
            from: None,
            length: Length {
                steps: Some(2000),
                ..Length::default()
            },
            device: DeviceChoice::default(),
            seed: 0,
            batch: 16,
            learning_rate: 2.5e-3,
            freeze_norms: false,
            save_every: 250,
            ohem: true,
            ilda: true,
            recipe: Recipe::default(),
        };
        match Method::of(network) {
            Method::Street => street,
            Method::Paper => Self {
                length: Length {
                    epochs: Some(8),
                    ..Length::default()
                },
                batch: 1,
                learning_rate: 1e-3,
                save_every: 5000,
                ilda: !matches!(network, Architecture::Pedestrian(_)),
                ..street
            },
        }
    }

    /// Checks the values, and makes the paths independent of the working folder.
    pub(crate) fn resolve(mut self) -> Result<Self> {
        ensure!(
            !self.data.is_empty(),
            "there is no data to train on; give `--data`"
        );
        ensure!(
            (1..=1024).contains(&self.batch),
            "the batch must be 1 to 1024 pictures"
        );
        ensure!(
            self.save_every > 0,
            "checkpoints must be at least one step apart"
        );
        ensure!(
            self.learning_rate > 0.0 && self.learning_rate.is_finite(),
            "the learning rate must be above 0"
        );
        ensure!(self.length != Length::default(), "the run needs a length");
        if let Some(fault) = self.recipe.fault() {
            bail!("in the recipe, {fault}");
        }
        let sets = self.data.iter_mut().map(|source| &mut source.path);
        let others = [
            self.aliases.as_mut(),
            self.val.path(),
            self.from.as_mut().and_then(Start::path),
        ];
        for path in sets.chain(others.into_iter().flatten()) {
            *path = std::path::absolute(&path).with_context(|| path.display().to_string())?;
        }
        Ok(self)
    }
}

/// One dataset. As text it is `PATH[:WEIGHT[:ZOOM]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSource {
    /// Its folder or index file.
    pub path: PathBuf,
    /// Its share of the crops; 1 if left out. If no set has one, every picture is as likely.
    pub weight: Option<f64>,
    /// Its own range of magnifications.
    pub zoom: Option<Zoom>,
}

/// The least and the greatest magnification of a crop, where 1 is the size at inference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zoom(pub f32, pub f32);

impl FromStr for DataSource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut path, mut weight, mut zoom) = (text, None, None);
        // A path may hold colons itself.
        let suffix = |text: &str| text.rfind(':').filter(|_| !Path::new(text).exists());
        if let Some(colon) = suffix(path)
            && let Some((least, most)) = path[colon + 1..].split_once('-')
            && let (Ok(least), Ok(most)) = (least.parse(), most.parse())
        {
            if !(0.02 <= least && least <= most && most <= 16.0) {
                return Err("a zoom is LEAST-MOST, between 0.02 and 16");
            }
            (path, zoom) = (&path[..colon], Some(Zoom(least, most)));
        }
        if let Some(colon) = suffix(path)
            && let Ok(number) = path[colon + 1..].parse::<f64>()
        {
            if !(number > 0.0 && number <= 1e9) {
                return Err("a weight must be above 0, and at most 1e9");
            }
            (path, weight) = (&path[..colon], Some(number));
        }
        Ok(Self {
            path: path.into(),
            weight,
            zoom,
        })
    }
}

/// What a run is validated on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Validation {
    /// The validation splits of the training sets or, if none has one, pictures held out of them.
    #[default]
    Auto,
    /// Those splits alone, as in runs of format version 1.
    Splits,
    /// Nothing.
    None,
    /// This dataset's validation split, or all of it if it has no splits.
    Data(PathBuf),
}

impl Validation {
    pub(crate) fn path(&mut self) -> Option<&mut PathBuf> {
        if let Self::Data(path) = self {
            Some(path)
        } else {
            None
        }
    }
}

impl From<&str> for Validation {
    fn from(text: &str) -> Self {
        if text == "none" {
            Self::None
        } else {
            Self::Data(text.into())
        }
    }
}

/// The weights that a run starts from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    /// The default detector.
    Builtin,
    /// An ImageNet backbone from Hugging Face.
    Imagenet,
    /// Nothing.
    Random,
    /// A detector's weights file, or a backbone's from timm.
    File(PathBuf),
}

impl Start {
    pub(crate) fn path(&mut self) -> Option<&mut PathBuf> {
        if let Self::File(path) = self {
            Some(path)
        } else {
            None
        }
    }
}

impl From<&str> for Start {
    fn from(text: &str) -> Self {
        serde_json::from_value(text.into()).unwrap_or_else(|_| Self::File(text.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_a_path_with_a_weight_and_a_zoom() {
        for (text, path, weight, zoom) in [
            ("streets", "streets", None, None),
            ("streets:1.5", "streets", Some(1.5), None),
            (
                r"C:\streets:2:0.3-1.05",
                r"C:\streets",
                Some(2.0),
                Some(Zoom(0.3, 1.05)),
            ),
            ("a:b-c", "a:b-c", None, None),
        ] {
            assert_eq!(
                text.parse(),
                Ok(DataSource {
                    path: path.into(),
                    weight,
                    zoom
                })
            );
        }
        for text in ["streets:0", "streets:-1", "streets:nan", "streets:1:2-1"] {
            assert!(text.parse::<DataSource>().is_err(), "{text}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_whose_name_ends_like_a_weight_is_a_folder() {
        let folder = tempfile::Builder::new().suffix("-12:30").tempdir().unwrap();
        let source: DataSource = folder.path().to_str().unwrap().parse().unwrap();
        assert_eq!(
            (source.path.as_path(), source.weight),
            (folder.path(), None)
        );
    }
}
