//! Tensors that training treats alike, laid end to end. A step then costs a GPU a few dozen
//! launches for the optimiser, and not a dozen for each of hundreds of tensors.

use std::ops::Range;

use anyhow::{Result, ensure};
use burn::tensor::{Device, Tensor, TensorData};
use thermoscope_model::{Plan, Role};

/// Each tensor starts at a multiple of this many values, where every GPU can use it without a copy.
const ALIGNMENT: usize = 128;

/// A bank holds no more values than this, unless they are one tensor's.
const LARGEST: usize = 1 << 22;

/// What changes a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Its gradient.
    Learned { decays: bool, backbone: bool },
    /// The batch's own statistic.
    Measured,
    /// Nothing.
    Fixed,
}

/// Where some tensors lie in one long one. The gaps hold zeros.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub kind: Kind,
    pub places: Vec<(String, Range<usize>)>,
    len: usize,
}

impl Layout {
    /// Shares out all tensors of `plan`. The earliest layers of a `pretrained` one are fixed.
    pub fn of(plan: &Plan, pretrained: bool) -> Vec<Self> {
        let mut layouts = Vec::<Self>::new();
        for spec in plan.tensors() {
            let kind = if spec.is_measured() {
                Kind::Measured
            } else if spec.role.is_learned() && !(pretrained && spec.is_early()) {
                Kind::Learned {
                    decays: spec.role == Role::Weight,
                    backbone: spec.is_pretrained(),
                }
            } else {
                Kind::Fixed
            };
            let (len, room) = (spec.len(), spec.len().next_multiple_of(ALIGNMENT));
            let fits = |layout: &&mut Self| layout.kind == kind && layout.len + room <= LARGEST;
            match layouts.iter_mut().find(fits) {
                Some(layout) => {
                    layout
                        .places
                        .push((spec.name, layout.len..layout.len + len));
                    layout.len += room;
                }
                None => layouts.push(Self {
                    kind,
                    places: vec![(spec.name, 0..len)],
                    len: room,
                }),
            }
        }
        layouts
    }

    /// One tensor of the values that `tensor` gives for each name.
    pub fn load(
        &self,
        device: &Device,
        tensor: impl Fn(&str) -> Result<Vec<f32>>,
    ) -> Result<Tensor<1>> {
        let mut all = vec![0.0; self.len];
        for (name, place) in &self.places {
            let values = tensor(name)?;
            ensure!(values.len() == place.len(), "{name} has the wrong size");
            all[place.clone()].copy_from_slice(&values);
        }
        Ok(Tensor::from_data(TensorData::new(all, [self.len]), device))
    }

    /// The same from tensors that are on the device already.
    pub fn gather(
        &self,
        device: &Device,
        mut tensor: impl FnMut(&str) -> Result<Tensor<1>>,
    ) -> Result<Tensor<1>> {
        let zeros = Tensor::zeros([self.len], device);
        self.places.iter().try_fold(zeros, |all, (name, place)| {
            Ok(all.slice_assign(place.clone(), tensor(name)?))
        })
    }

    /// Each tensor in `all`, by name.
    pub fn split<'a>(&'a self, all: &'a Tensor<1>) -> impl Iterator<Item = (&'a str, Tensor<1>)> {
        self.places.iter().map(move |(name, place)| {
            // burn copies a slice unless both its ends are aligned.
            let room = all
                .clone()
                .slice(place.start..place.end.next_multiple_of(ALIGNMENT));
            (name.as_str(), thermoscope_model::leading(room, place.len()))
        })
    }

    /// The values of each tensor in `all`, in one read-back.
    pub fn read(&self, all: &Tensor<1>) -> Result<impl Iterator<Item = (String, Vec<f32>)>> {
        let all: Vec<f32> = all.try_to_vec_as()?;
        let places = self.places.iter();
        Ok(places.map(move |(name, place)| (name.clone(), all[place.clone()].to_vec())))
    }
}
