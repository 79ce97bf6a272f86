//! Batches of augmented crops, made ahead of the step that needs them.

use std::{
    path::Path,
    sync::mpsc::{Receiver, sync_channel},
    thread::Scope,
};

use anyhow::{Result, ensure};
use rand::{RngExt, distr::weighted::WeightedIndex};
use rayon::prelude::*;
use thermoscope_dataset::{
    Classes, Dataset, Error, Labels, Sample,
    augment::{Recipe, crop},
    seeded,
};
use thermoscope_vision::Plane;

use crate::{Settings, Validation, Zoom};

/// Batches that wait ready.
const AHEAD: usize = 2;

/// A run's pictures.
pub(crate) struct Data {
    sets: Vec<(Vec<Sample>, Recipe)>,
    shares: WeightedIndex<f64>,
    pub val: Vec<Sample>,
    classes: Classes,
    seed: u64,
    batch: usize,
}

/// One step's crops.
#[derive(Default)]
pub(crate) struct Crops<'a> {
    pub planes: Vec<Plane>,
    pub labels: Vec<Labels>,
    pub images: Vec<&'a Path>,
}

impl Data {
    /// Reads the labels, and says what they hold.
    pub fn open(settings: &Settings) -> Result<Self> {
        let classes = settings.class_table()?;
        let open = |path: &Path| {
            Dataset::open(path, &classes).inspect(|dataset| eprintln!("{}", dataset.summary))
        };
        let weighted = settings.data.iter().any(|source| source.weight.is_some());
        let (mut sets, mut shares, mut val) = (Vec::new(), Vec::new(), Vec::new());
        for source in &settings.data {
            let dataset = open(&source.path)?;
            ensure!(
                !dataset.train.is_empty(),
                "{}: no picture is in a training split",
                source.path.display()
            );
            let mut recipe = Recipe {
                ilda: settings.ilda,
                ..Recipe::default()
            };
            recipe.zoom = source
                .zoom
                .map_or(recipe.zoom, |Zoom(least, most)| (least, most));
            shares.push(source.weight.unwrap_or(if weighted {
                1.0
            } else {
                dataset.train.len() as f64
            }));
            sets.push((dataset.train, recipe));
            val.extend(dataset.val);
        }
        let val = match &settings.val {
            Validation::Splits => val,
            Validation::None => Vec::new(),
            Validation::Data(path) => open(path)?.evaluation().to_vec(),
        };
        Ok(Self {
            sets,
            shares: WeightedIndex::new(shares)?,
            val,
            classes,
            seed: settings.seed,
            batch: settings.batch,
        })
    }

    /// Decodes every picture, so that a bad one is named before training and not hours into it.
    pub fn check(&self) -> Result<(), Error> {
        let samples = self
            .sets
            .par_iter()
            .flat_map(|(samples, _)| samples)
            .chain(&self.val);
        let problems: Vec<_> = samples
            .filter_map(|sample| sample.load().err())
            .flat_map(|error| error.problems)
            .collect();
        if problems.is_empty() {
            Ok(())
        } else {
            Err(Error { problems })
        }
    }

    pub fn steps_per_epoch(&self) -> u64 {
        self.sets
            .iter()
            .map(|(samples, _)| samples.len())
            .sum::<usize>()
            .div_ceil(self.batch) as u64
    }

    /// The batch of `step`, which depends on nothing else but the seed.
    fn crops(&self, step: u64) -> Result<Crops<'_>, Error> {
        let one = |index| {
            let mut rng = seeded(self.seed, step, index as u64);
            let (samples, recipe) = &self.sets[rng.sample(&self.shares)];
            let sample = &samples[rng.random_range(0..samples.len())];
            let (frame, labels) = sample.load()?;
            Ok((
                crop(&frame, &labels, &self.classes, recipe, &mut rng),
                sample.image.as_path(),
            ))
        };
        let ((planes, labels), images) = (0..self.batch)
            .into_par_iter()
            .map(one)
            .collect::<Result<_, Error>>()?;
        Ok(Crops {
            planes,
            labels,
            images,
        })
    }

    /// The batches from `first` on. Loading ends when the receiver is dropped.
    pub fn stream<'scope, 'data>(
        &'data self,
        scope: &'scope Scope<'scope, 'data>,
        first: u64,
        threads: usize,
    ) -> Result<Receiver<Result<Crops<'data>, Error>>> {
        // In the kernels' pool, a thread that took up a crop would hold up the layer it had left.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        let (sender, receiver) = sync_channel(AHEAD);
        scope.spawn(move || {
            pool.install(|| (first..).try_for_each(|step| sender.send(self.crops(step)).ok()))
        });
        Ok(receiver)
    }
}
