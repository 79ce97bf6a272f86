//! Batches, made ahead of the step that needs them.

use std::{
    path::Path,
    sync::mpsc::{Receiver, sync_channel},
    thread::Scope,
};

use anyhow::Result;
use rayon::prelude::*;
use thermoscope_dataset::{Error, Labels, seeded};
use thermoscope_model::Input;
use thermoscope_vision::Plane;

use crate::{
    Feeder,
    data::{Data, Order},
};

/// Threads that share a batch. With more, several batches are made at once, so that none of them
/// idles while the last crop of a batch is finished and the batch is sent to the device.
const TEAM: usize = 4;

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

    /// The batches from `first` on, each with the network's input. Loading ends when they are dropped.
    pub fn stream<'scope>(
        self,
        scope: &'scope Scope<'scope, 'a>,
        feeder: &Feeder,
        first: u64,
        threads: usize,
    ) -> Result<impl Iterator<Item = Result<(Crops<'a>, Input), Error>> + use<'a>> {
        let teams = threads.div_ceil(TEAM);
        let start = |team: usize| {
            // In the kernels' pool, a thread that took up a crop would hold up the layer it had left.
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads.div_ceil(teams))
                .build()?;
            let (sender, receiver) = sync_channel(1);
            let (feeder, mut order) = (feeder.clone(), Order::default());
            let mut load = move |step| {
                let crops = pool.install(|| self.crops(step, &mut order))?;
                let input = feeder.input(&crops.planes);
                Ok((crops, input))
            };
            let mut steps = (first + team as u64..).step_by(teams);
            scope.spawn(move || steps.try_for_each(|step| sender.send(load(step)).ok()));
            Ok(receiver)
        };
        let receivers: Vec<Receiver<_>> = (0..teams).map(start).collect::<Result<_>>()?;
        Ok((0..teams)
            .cycle()
            .map_while(move |team| receivers[team].recv().ok()))
    }
}
