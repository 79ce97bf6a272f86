//! Batches, made ahead of the step that needs them.

use std::{
    path::Path,
    sync::mpsc::{Receiver, sync_channel},
    thread::Scope,
};

use anyhow::Result;
use rayon::prelude::*;
use thermoscope_dataset::{Error, Labels, seeded};
use thermoscope_vision::Plane;

use crate::data::{Data, Order};

/// Batches that wait ready.
const AHEAD: usize = 2;

/// One step's pictures.
pub(crate) struct Crops<'a> {
    pub planes: Vec<Plane>,
    pub labels: Vec<Labels>,
    pub images: Vec<&'a Path>,
}

#[derive(Clone, Copy)]
pub(crate) struct Loader<'a> {
    pub data: &'a Data,
    pub seed: u64,
    pub batch: u64,
}

impl<'a> Loader<'a> {
    /// The batch of `step`, which depends on nothing else but the seed.
    fn crops(self, step: u64, order: &mut Order) -> Result<Crops<'a>, Error> {
        let draw = |index| {
            let mut rng = seeded(self.seed, step, index);
            (
                self.data.draw(step * self.batch + index, order, &mut rng),
                rng,
            )
        };
        let drawn = (0..self.batch)
            .map(draw)
            .collect::<Vec<_>>()
            .into_par_iter();
        let ((planes, labels), images) = drawn
            .map(|(item, mut rng)| self.data.load(item, &mut rng))
            .collect::<Result<_, Error>>()?;
        Ok(Crops {
            planes,
            labels,
            images,
        })
    }

    /// The batches from `first` on. Loading ends when the receiver is dropped.
    pub fn stream<'scope>(
        self,
        scope: &'scope Scope<'scope, 'a>,
        first: u64,
        threads: usize,
    ) -> Result<Receiver<Result<Crops<'a>, Error>>> {
        // In the kernels' pool, a thread that took up a crop would hold up the layer it had left.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        let (sender, receiver) = sync_channel(AHEAD);
        let mut order = Order::default();
        scope.spawn(move || {
            pool.install(|| {
                (first..).try_for_each(|step| sender.send(self.crops(step, &mut order)).ok())
            })
        });
        Ok(receiver)
    }
}
