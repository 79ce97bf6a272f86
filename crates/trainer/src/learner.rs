//! The state that training changes, and one step of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use burn::tensor::{Device, Tensor, TensorData};
use rand::Rng;
use serde::{Deserialize, Serialize};
use thermoscope_dataset::Labels;
use thermoscope_model::{
    Batch, Description, DetectError, Hard, Layers, Network, Weights, block_on,
};
use thermoscope_vision::Plane;

use crate::method::Method;

/// All gradients are scaled down together to this length.
const LONGEST_GRADIENT: f32 = 10.0;

/// How far a batch moves batch norm's running statistics.
const STATISTICS_RATE: f32 = 0.1;

/// The least that a step moves the saved average.
const AVERAGE_RATE: f32 = 0.01;

/// What a step measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepReport {
    /// The sum of the next three.
    pub loss: f32,
    /// Stage one's scores.
    pub class_loss: f32,
    /// Stage one's boxes.
    pub box_loss: f32,
    /// Stage two.
    pub stage_two_loss: f32,
    /// The length of all gradients together, before clipping.
    pub gradient_norm: f32,
}

/// One tensor's state.
struct Slot {
    value: Tensor<1>,
    average: Option<Tensor<1>>,
    /// The optimiser's memory; empty if gradients do not change the tensor.
    moments: Vec<Tensor<1>>,
}

/// All of a learner's state but its tensors.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    description: Description,
    pretrained: bool,
    /// Steps that changed the weights.
    updates: u64,
}

/// A network being trained.
pub struct Learner {
    header: Header,
    network: Network,
    method: Method,
    device: Device,
    slots: BTreeMap<String, Slot>,
}

/// What a batch says about the weights.
pub struct Lesson {
    /// Its losses.
    pub report: StepReport,
    /// By tensor name: the gradient of one that is learned, or the batch's own statistic.
    pub tensors: BTreeMap<String, Tensor<1>>,
    /// The proposals that OHEM chose.
    pub hardest: Vec<Hard>,
}

impl Learner {
    /// Starts from `weights`. If they are `pretrained`, VGG16's first two blocks stay as they are.
    pub fn new(
        Weights {
            description,
            tensors,
        }: Weights,
        pretrained: bool,
        device: &Device,
    ) -> Self {
        let tensor = |part: &str, name: &str| {
            Ok(if part.starts_with("moment") {
                vec![0.0; tensors[name].len()]
            } else {
                tensors[name].clone()
            })
        };
        Self::restore(
            Header {
                description,
                pretrained,
                updates: 0,
            },
            device,
            tensor,
        )
        .expect("every tensor is there")
    }

    /// Takes up where [`Self::state`] left off. `tensor` gives a part of the state of a tensor.
    pub(crate) fn restore(
        header: Header,
        device: &Device,
        tensor: impl Fn(&str, &str) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let (network, method) = (
            header.description.build(),
            Method::of(&header.description.network),
        );
        let mut slots = BTreeMap::new();
        for spec in network.plan().tensors() {
            let load = |part: &&str| -> Result<_> {
                let values = tensor(part, &spec.name)?;
                ensure!(
                    values.len() == spec.len(),
                    "{} has the wrong size",
                    spec.name
                );
                Ok(Tensor::from_data(
                    TensorData::new(values, [spec.len()]),
                    device,
                ))
            };
            let learned = spec.role.is_learned() && !(header.pretrained && spec.is_early());
            let slot = Slot {
                value: load(&"value")?,
                average: (method == Method::Street)
                    .then(|| load(&"average"))
                    .transpose()?,
                moments: method
                    .moments()
                    .iter()
                    .filter(|_| learned)
                    .map(load)
                    .collect::<Result<_>>()?,
            };
            slots.insert(spec.name, slot);
        }
        Ok(Self {
            header,
            network,
            method,
            device: device.clone(),
            slots,
        })
    }

    /// Every part of every tensor's state, as its part, name and values.
    pub(crate) fn state(&self) -> impl Iterator<Item = (&'static str, &str, &Tensor<1>)> {
        self.slots.iter().flat_map(|(name, slot)| {
            let parts = [("value", &slot.value)]
                .into_iter()
                .chain(slot.average.iter().map(|average| ("average", average)));
            parts
                .chain(self.method.moments().iter().copied().zip(&slot.moments))
                .map(move |(part, tensor)| (part, name.as_str(), tensor))
        })
    }

    pub(crate) fn header(&self) -> &Header {
        &self.header
    }

    /// What the weights are for.
    pub fn description(&self) -> &Description {
        &self.header.description
    }

    /// What a run saves: the running average of the weights where there is one.
    pub fn weights(&self) -> Result<Weights> {
        let read = |slot: &Slot| slot.average.as_ref().unwrap_or(&slot.value).try_to_vec_as();
        let tensors = self
            .slots
            .iter()
            .map(|(name, slot)| Ok((name.clone(), read(slot)?)));
        Ok(Weights {
            description: self.description().clone(),
            tensors: tensors.collect::<Result<_>>()?,
        })
    }

    /// Runs a batch forward and backward. `None` if its loss or gradients are not finite.
    pub fn study(
        &self,
        planes: &[Plane],
        labels: &[Labels],
        ohem: bool,
        rng: &mut impl Rng,
    ) -> Result<Option<Lesson>> {
        let leaf = |slot: &Slot| {
            slot.value
                .clone()
                .autodiff()
                .set_require_grad(!slot.moments.is_empty())
        };
        let leaves: BTreeMap<&str, Tensor<1>> = self
            .slots
            .iter()
            .map(|(name, slot)| (name.as_str(), leaf(slot)))
            .collect();
        let layers = Layers::for_training(self.network.plan(), |name| leaves[name].clone());
        let input = self.description().preprocessing.input(
            planes,
            self.network.stride(),
            &self.device.clone().autodiff(),
        );
        let loss = match block_on(self.network.loss(
            &layers,
            &Batch {
                input,
                labels,
                ohem,
            },
            rng,
        )) {
            Err(DetectError::NotFinite) => return Ok(None),
            other => other?,
        };
        let mut tensors: BTreeMap<_, _> = layers.into_statistics().collect();
        let mut gradients = loss.total().backward();
        let mut numbers =
            Vec::from([loss.class, loss.boxes, loss.stage_two].map(Tensor::without_autodiff));
        for (name, leaf) in leaves
            .into_iter()
            .filter(|(_, leaf)| leaf.is_require_grad())
        {
            let gradient = leaf
                .grad_remove(&mut gradients)
                .with_context(|| format!("{name} is unused"))?;
            numbers.push(gradient.clone().square().sum());
            tensors.insert(name.to_owned(), gradient);
        }
        let numbers: Vec<f32> = Tensor::cat(numbers, 0).try_into_vec_as()?;
        let report = StepReport {
            loss: numbers[..3].iter().sum(),
            class_loss: numbers[0],
            box_loss: numbers[1],
            stage_two_loss: numbers[2],
            gradient_norm: numbers[3..].iter().sum::<f32>().sqrt(),
        };
        Ok((report.loss + report.gradient_norm)
            .is_finite()
            .then_some(Lesson {
                report,
                tensors,
                hardest: loss.hardest,
            }))
    }

    /// Moves the weights, and the statistics and the average after them.
    pub fn learn(&mut self, mut lesson: Lesson, learning_rate: f64) {
        let clip = (LONGEST_GRADIENT / lesson.report.gradient_norm).min(1.0);
        let updates = self.header.updates;
        let average_rate = (8.0 / (updates + 8) as f32).max(AVERAGE_RATE);
        for spec in self.network.plan().tensors() {
            let Some(news) = lesson.tensors.remove(&spec.name) else {
                continue;
            };
            // Taken out of the map, so that the arithmetic can reuse the tensors' memory.
            let Slot {
                value,
                average,
                mut moments,
            } = self
                .slots
                .remove(&spec.name)
                .expect("each tensor has a slot");
            let value = match moments.is_empty() {
                true => towards(value, news, STATISTICS_RATE),
                false => self.method.update(
                    &spec,
                    [value, news * clip],
                    &mut moments,
                    learning_rate,
                    updates,
                ),
            };
            let average = average.map(|average| towards(average, value.clone(), average_rate));
            self.slots.insert(
                spec.name,
                Slot {
                    value,
                    average,
                    moments,
                },
            );
        }
        self.header.updates += 1;
    }
}

fn towards(from: Tensor<1>, to: Tensor<1>, rate: f32) -> Tensor<1> {
    from * (1.0 - rate) + to * rate
}
