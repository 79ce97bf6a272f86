//! What a run finds out about its pictures before the first step, and keeps for resuming: that all
//! can be read, and which are held out for validation.

use std::{
    collections::BTreeSet,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use thermoscope_dataset::{Dataset, Error, Look, Sample, Use, hold_out};

use crate::folder::{PICTURES, load_survey};

/// About the most frames that are held out, since every checkpoint scores them all.
const MOST_HELD_OUT: usize = 500;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    /// A digest of the pictures' names, sizes and dates, when all were found readable.
    stamp: u64,
    held_out: BTreeSet<String>,
    unused: BTreeSet<String>,
}

/// The same however the dataset's path is spelt, and at either depth.
fn key(sample: &Sample) -> String {
    let file = sample.full_depth.as_ref().unwrap_or(&sample.image);
    let real = fs::canonicalize(file);
    real.as_ref().unwrap_or(file).to_string_lossy().into_owned()
}

fn stamp(samples: &[&Sample]) -> u64 {
    let digest = |sample: &&Sample| {
        let file = fs::metadata(&sample.image).ok();
        let mut hasher = DefaultHasher::new();
        (
            &sample.image,
            file.map(|file| (file.len(), file.modified().ok())),
        )
            .hash(&mut hasher);
        hasher.finish()
    };
    samples
        .par_iter()
        .map(digest)
        .reduce(|| 0, u64::wrapping_add)
}

impl Survey {
    /// Names every picture that cannot be read, unless `earlier` saw these very files. If
    /// `holding`, it also chooses pictures of `sets` to validate on, unless `earlier` did.
    pub fn take(
        sets: &[Vec<Sample>],
        val: &[Sample],
        holding: bool,
        earlier: Option<Self>,
    ) -> Result<Self> {
        let samples: Vec<_> = sets.iter().flatten().chain(val).collect();
        let stamp = stamp(&samples);
        let mut uses = Vec::new();
        match earlier {
            Some(earlier) if earlier.stamp == stamp => return Ok(earlier),
            None if holding => {
                let most = |set: &[Sample]| (MOST_HELD_OUT * set.len()).div_ceil(samples.len());
                uses.extend(sets.iter().flat_map(|set| hold_out(set, most(set))));
            }
            _ => {}
        }
        uses.resize(samples.len(), Use::Train);
        inspect(&samples, &mut uses)?;
        if let Some(earlier) = earlier {
            return Ok(Self { stamp, ..earlier });
        }
        let those = |wanted| {
            let all = samples.iter().zip(&uses);
            all.filter(move |(_, used)| **used == wanted)
                .map(|(sample, _)| *sample)
        };
        let mut survey = Self {
            stamp,
            ..Self::default()
        };
        if those(Use::HeldOut).any(|sample| sample.classes().next().is_some()) {
            survey.held_out = those(Use::HeldOut).map(key).collect();
            survey.unused = those(Use::Unused).map(key).collect();
        } else if holding {
            eprintln!(
                "No picture is held out, because there are too few or they are too alike. \
                 `--val` names others to validate on."
            );
        }
        Ok(survey)
    }

    /// Takes what is not for training out of `sets`, and gives the held-out pictures.
    pub fn divide(&self, sets: &mut [Vec<Sample>]) -> Result<Vec<Sample>> {
        let mut held_out = Vec::new();
        if self.held_out.is_empty() {
            return Ok(held_out);
        }
        for set in sets {
            set.retain(|sample| {
                let key = key(sample);
                held_out.extend(self.held_out.contains(&key).then(|| sample.clone()));
                !self.held_out.contains(&key) && !self.unused.contains(&key)
            });
        }
        ensure!(
            !held_out.is_empty(),
            "none of the held-out pictures that the run's {PICTURES} names is in the data"
        );
        Ok(held_out)
    }

    /// How many pictures are neither trained nor validated on.
    pub fn unused(&self) -> usize {
        self.unused.len()
    }
}

/// Decodes every picture. A held-out one that repeats a training one becomes unused.
fn inspect(samples: &[&Sample], uses: &mut [Use]) -> Result<(), Error> {
    let held_out: Vec<_> = (0..samples.len())
        .into_par_iter()
        .filter(|&index| uses[index] == Use::HeldOut)
        .filter_map(|index| {
            let (frame, labels) = samples[index].load().ok()?;
            Some((index, Look::new(&frame, &labels), AtomicBool::new(false)))
        })
        .collect();
    let inspect = |(sample, used): (&&Sample, &Use)| {
        let (frame, labels) = sample.load()?;
        if *used == Use::Train && !held_out.is_empty() {
            let trained = Look::new(&frame, &labels);
            for (_, look, repeated) in &held_out {
                if !repeated.load(Ordering::Relaxed) && look.repeats(&trained) {
                    repeated.store(true, Ordering::Relaxed);
                }
            }
        }
        Ok::<_, Error>(())
    };
    let errors = samples
        .par_iter()
        .zip(&*uses)
        .map(inspect)
        .filter_map(Result::err);
    let problems: Vec<_> = errors.flat_map_iter(|error| error.problems).collect();
    if !problems.is_empty() {
        return Err(Error { problems });
    }
    for (index, _, repeated) in held_out {
        if repeated.into_inner() {
            uses[index] = Use::Unused;
        }
    }
    Ok(())
}

/// The survey of the run that `weights` is the folder of, or lies in, if it held pictures out.
fn survey_of(weights: &Path) -> Result<Survey> {
    let folder = if weights.is_dir() {
        Some(weights)
    } else {
        weights.parent()
    };
    let survey = folder.map(load_survey).transpose()?.flatten();
    survey
        .filter(|survey| !survey.held_out.is_empty())
        .with_context(|| {
            format!(
                "{} is not of a run that held pictures out",
                weights.display()
            )
        })
}

/// The pictures of `dataset` that the run of `weights` held out.
pub fn held_out(dataset: &Dataset, weights: &Path) -> Result<Vec<Sample>> {
    survey_of(weights)?.divide(&mut [dataset.train.clone()])
}

/// Why scoring the run's `weights` on [`Dataset::evaluation`] may flatter them, if it may.
pub fn caution(dataset: &Dataset, weights: &Path) -> Option<String> {
    if !dataset.val.is_empty() || !dataset.test.is_empty() {
        return None;
    }
    Some(match held_out(dataset, weights) {
        Ok(fair) => format!(
            "These weights were trained on most of these pictures, so the scores flatter them. \
             `--held-out` scores the {} that the run held out.",
            fair.len()
        ),
        Err(_) => "This dataset has no validation split, so all of it is scored, even pictures \
                   that the weights were trained on."
            .into(),
    })
}
