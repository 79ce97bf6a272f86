//! A run's pictures, and which of them each step draws.

use std::path::Path;

use anyhow::{Result, ensure};
use rand::{Rng, RngExt, distr::weighted::WeightedIndex, seq::SliceRandom};
use rayon::prelude::*;
use thermoscope_dataset::{
    Classes, Dataset, Error, Labels, Sample,
    augment::{Recipe, compose, mirror},
    ilda::{self, Plan, Roles},
    seeded,
};
use thermoscope_model::{Description, Preprocessing};
use thermoscope_vision::{Frame, Plane, Rect};

use crate::{Settings, Validation, Zoom, method::Method, shelf::Shelf, survey::Survey};

/// Numbers that no step has, for the randomness that belongs to none.
const SHUFFLING: u64 = u64::MAX;
const PLANNING: u64 = u64::MAX - 1;

/// Pictures that are drawn in search of one that holds a class.
const DONOR_TRIES: usize = 32;

/// A picture to train on: one of a dataset's, or one that offline ILDA makes of it.
struct Item {
    set: usize,
    sample: usize,
    /// `None` for the original.
    plan: Option<Box<Plan>>,
}

pub(crate) struct Data {
    sets: Vec<(Vec<Sample>, Recipe)>,
    /// Set after set.
    items: Vec<Item>,
    /// Each set's share, if the user gave any.
    shares: Option<WeightedIndex<f64>>,
    pub val: Vec<Sample>,
    pub survey: Survey,
    shelf: Shelf,
    classes: Classes,
    method: Method,
    preprocessing: Preprocessing,
    ilda: bool,
    seed: u64,
}

/// The order of the items in one epoch.
#[derive(Default)]
pub(crate) struct Order {
    epoch: Option<u64>,
    items: Vec<usize>,
}

impl Data {
    /// Reads the labels and says what they hold. Every picture is decoded, so that a bad one is
    /// named before training and not hours into it, unless an `earlier` survey saw the same files.
    pub fn open(
        settings: &Settings,
        description: &Description,
        earlier: Option<Survey>,
        shelf: Shelf,
    ) -> Result<Self> {
        let classes = crate::class_table(&description.classes, settings.aliases.as_deref())?;
        let method = Method::of(&description.network);
        let open = |path: &Path| crate::open_dataset(path, &classes, settings.full_depth);
        let (mut sets, mut recipes, mut val) = (Vec::new(), Vec::new(), Vec::new());
        for source in &settings.data {
            let mut dataset = open(&source.path)?;
            // The paper leaves out pictures that hold none of its classes.
            dataset
                .train
                .retain(|sample| method == Method::Street || sample.classes().next().is_some());
            ensure!(
                !dataset.train.is_empty(),
                "{}: no picture is there to train on",
                source.path.display()
            );
            let mut recipe = Recipe {
                ilda: settings.ilda,
                ..settings.recipe.clone()
            };
            recipe.zoom = source
                .zoom
                .map_or(recipe.zoom, |Zoom(least, most)| (least, most));
            sets.push(dataset.train);
            recipes.push(recipe);
            val.extend(dataset.val);
        }
        let mut val = match &settings.val {
            Validation::Auto | Validation::Splits => val,
            Validation::None => Vec::new(),
            Validation::Data(path) => Dataset::evaluation(&open(path)?).to_vec(),
        };
        let holding = settings.val == Validation::Auto && val.is_empty();
        let survey = Survey::take(&sets, &val, holding, earlier)?;
        let held_out = survey.divide(&mut sets)?;
        if !held_out.is_empty() {
            eprintln!(
                "There is no validation split, so {} pictures are held out. Another {} go unused, \
                 being too close to both sides.",
                held_out.len(),
                survey.unused()
            );
            val = held_out;
        }
        ensure!(
            sets.iter().all(|set| !set.is_empty()),
            "a dataset has only held-out pictures"
        );
        let weighted = settings.data.iter().any(|source| source.weight.is_some());
        let shares = weighted.then(|| {
            WeightedIndex::new(
                settings
                    .data
                    .iter()
                    .map(|source| source.weight.unwrap_or(1.0)),
            )
        });
        let mut data = Self {
            sets: sets.into_iter().zip(recipes).collect(),
            items: Vec::new(),
            shares: shares.transpose()?,
            val,
            survey,
            shelf,
            classes,
            method,
            preprocessing: description.preprocessing.clone(),
            ilda: settings.ilda,
            seed: settings.seed,
        };
        data.items = data.list()?;
        Ok(data)
    }

    fn list(&self) -> Result<Vec<Item>, Error> {
        let mut items = Vec::new();
        for (set, (samples, _)) in self.sets.iter().enumerate() {
            let each = samples.par_iter().enumerate();
            let added = each.map(|(index, sample)| self.added(index, sample));
            for (sample, added) in added
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .enumerate()
            {
                let plans = [None]
                    .into_iter()
                    .chain(added.into_iter().map(Box::new).map(Some));
                items.extend(plans.map(|plan| Item { set, sample, plan }));
            }
        }
        Ok(items)
    }

    /// For a paper's network, all that ILDA's offline pass adds for a set's `index`-th picture.
    fn added(&self, index: usize, sample: &Sample) -> Result<Vec<Plan>, Error> {
        if !self.ilda || self.method != Method::Paper {
            return Ok(Vec::new());
        }
        let (frame, labels) = sample.load()?;
        let added = ilda::offline(
            &Plan::original(&labels, frame.bounds()),
            &Roles::of(&self.classes),
            &ilda::Settings::default(),
            &mut seeded(self.seed, PLANNING, index as u64),
        );
        Ok(added.instances.into_iter().chain(added.rotations).collect())
    }

    /// Pictures in an epoch.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// The item that is the run's `position`-th. Without shares, each comes once in an epoch.
    pub fn draw(&self, position: u64, order: &mut Order, rng: &mut impl Rng) -> usize {
        if let Some(shares) = &self.shares {
            let set = rng.sample(shares);
            let [start, end] =
                [set, set + 1].map(|set| self.items.partition_point(|item| item.set < set));
            return start + rng.random_range(0..end - start);
        }
        let epoch = position / self.len() as u64;
        if order.epoch.replace(epoch) != Some(epoch) {
            order.items = (0..self.len()).collect();
            order
                .items
                .shuffle(&mut seeded(self.seed, SHUFFLING, epoch));
        }
        order.items[(position % self.len() as u64) as usize]
    }

    /// An item as the network is to see it, and its file.
    pub fn load<R: Rng>(
        &self,
        item: usize,
        rng: &mut R,
    ) -> Result<((Plane, Labels), &Path), Error> {
        let Item {
            set,
            sample,
            ref plan,
        } = self.items[item];
        let (samples, recipe) = &self.sets[set];
        let picture = self.shelf.load((set, sample), &samples[sample])?;
        let (frame, labels) = &*picture;
        let another = |class: Option<usize>, rng: &mut R| {
            let suits = |&index: &usize| {
                class.is_none_or(|class| samples[index].classes().any(|held| held == class))
            };
            let drawn = (0..DONOR_TRIES)
                .map(|_| rng.random_range(0..samples.len()))
                .find(suits)
                .unwrap_or(sample);
            self.shelf.load((set, drawn), &samples[drawn])
        };
        let seen = match self.method {
            Method::Street => compose(&picture, another, &self.classes, recipe, rng)?,
            Method::Paper => {
                let original = Plan::original(labels, frame.bounds());
                self.whole(frame, plan.as_deref().unwrap_or(&original), rng.random())
            }
        };
        Ok((seen, &samples[sample].image))
    }

    /// The whole picture at the size of inference, and perhaps mirrored.
    fn whole(&self, frame: &Frame, plan: &Plan, flip: bool) -> (Plane, Labels) {
        let mut plane = frame.to_plane(&self.preprocessing.tone_map.fit(frame));
        plan.paint(&mut plane);
        let [width, height] = self.preprocessing.size(&plan.bounds, None);
        let plane = plane.resize(plan.bounds, width, height);
        let Rect {
            x1: right,
            y1: bottom,
            ..
        } = plane.bounds();
        let labels = plan
            .labels
            .map(|rect| rect.scale(right / plan.bounds.x1, bottom / plan.bounds.y1));
        if flip {
            mirror(plane, &labels)
        } else {
            (plane, labels)
        }
    }
}

#[cfg(test)]
mod tests {
    use thermoscope_dataset::synth;
    use thermoscope_model::{Architecture, MultiscaleSettings};

    use super::*;

    fn open(folder: &Path, ilda: bool) -> Data {
        let settings = Settings {
            data: vec![folder.to_str().unwrap().parse().unwrap()],
            ilda,
            ..Settings::default()
        };
        let network = Architecture::Multiscale(MultiscaleSettings::default());
        Data::open(
            &settings,
            &Description::new(network, Classes::street().names()),
            None,
            Shelf::default(),
        )
        .unwrap()
    }

    #[test]
    fn a_papers_epoch_shows_each_original_and_each_ilda_picture_once() {
        let folder = tempfile::tempdir().unwrap();
        synth::write(folder.path(), 8, 0).unwrap();
        let data = open(folder.path(), true);
        let originals = data.items.iter().filter(|item| item.plan.is_none()).count();
        assert!(originals == open(folder.path(), false).len() && originals < data.len());
        let (mut order, count) = (Order::default(), data.len());
        let mut drawn: Vec<_> = (0..2 * count as u64)
            .map(|position| data.draw(position, &mut order, &mut seeded(0, 0, 0)))
            .collect();
        assert_ne!(drawn[..count], drawn[count..]);
        for epoch in drawn.chunks_mut(count) {
            epoch.sort_unstable();
            assert!(epoch.iter().copied().eq(0..count));
        }
    }

    #[test]
    fn a_mirrored_pictures_labels_follow_its_pixels() {
        let folder = tempfile::tempdir().unwrap();
        synth::write(folder.path(), 2, 0).unwrap();
        let hot = Rect::new(64.0, 128.0, 192.0, 256.0);
        let pixels = (0..640 * 512).map(|index| {
            200 * u8::from(hot.contains((index % 640) as f32 + 0.5, (index / 640) as f32 + 0.5))
        });
        let frame = Frame::from_u8(640, 512, pixels.collect());
        let plan = Plan::original(
            &Labels::new(vec![thermoscope_dataset::Object::new(0, hot)]),
            frame.bounds(),
        );
        let (plane, labels) = open(folder.path(), false).whole(&frame, &plan, true);
        assert_eq!(
            (plane.width, plane.height, labels.objects[0].rect),
            (750, 600, Rect::new(525.0, 150.0, 675.0, 300.0))
        );
        assert!(plane.pixels[200 * 750 + 527] > 0.9 && plane.pixels[200 * 750 + 522] < 0.1);
    }
}
