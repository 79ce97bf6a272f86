//! The state that training changes, and one step of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use burn::{
    optim::{AdamWConfig, AdamWState, AdaptiveMomentumState, Optimizer},
    tensor::{Device, Tensor, read_sync},
};
use rand::Rng;
use serde::{Deserialize, Serialize};
use thermoscope_dataset::Labels;
use thermoscope_model::{Batch, Description, DetectError, Layers, Role, Street, Weights};
use thermoscope_vision::Plane;

const WEIGHT_DECAY: f32 = 0.03;
const EPSILON: f32 = 1e-8;

/// The backbone's learning rate, as a share of the rest's.
const BACKBONE_RATE: f64 = 0.35;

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

/// One tensor's value, its running average, and AdamW's two moments if it is learned.
struct Slot {
    value: Tensor<1>,
    average: Tensor<1>,
    moments: Option<[Tensor<1>; 2]>,
}

/// A network being trained.
pub struct Learner {
    description: Description,
    network: Street,
    device: Device,
    slots: BTreeMap<String, Slot>,
    /// Steps that changed the weights.
    updates: u64,
}

/// What a batch says about the weights.
pub struct Lesson {
    /// Its losses.
    pub report: StepReport,
    /// By tensor name: the gradient of one that is learned, else the batch's own statistic.
    pub tensors: BTreeMap<String, Tensor<1>>,
}

impl Learner {
    /// Starts from `weights`.
    pub fn new(weights: &Weights, device: &Device) -> Self {
        let tensor = |part: &str, name: &str| {
            let values = &weights.tensors[name];
            Ok(if part.starts_with("moment") {
                vec![0.0; values.len()]
            } else {
                values.clone()
            })
        };
        Self::restore(weights.description.clone(), 0, device, tensor)
            .expect("every tensor is there")
    }

    /// Takes up where [`Self::state`] left off. `tensor` gives a part of the state of a tensor.
    pub(crate) fn restore(
        description: Description,
        updates: u64,
        device: &Device,
        tensor: impl Fn(&str, &str) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let (network, mut slots) = (description.build(), BTreeMap::new());
        for spec in network.plan().tensors() {
            let load = |part| -> Result<_> {
                let values = tensor(part, &spec.name)?;
                anyhow::ensure!(
                    values.len() == spec.shape().iter().product::<usize>(),
                    "{} has the wrong size",
                    spec.name
                );
                Ok(Tensor::from_floats(values.as_slice(), device))
            };
            let moments = if spec.role.is_learned() {
                Some([load("moment1")?, load("moment2")?])
            } else {
                None
            };
            let slot = Slot {
                value: load("value")?,
                average: load("average")?,
                moments,
            };
            slots.insert(spec.name, slot);
        }
        Ok(Self {
            description,
            network,
            device: device.clone(),
            slots,
            updates,
        })
    }

    /// Every part of every tensor's state, as its part, name and values.
    pub(crate) fn state(&self) -> Result<Vec<(&'static str, &str, Vec<f32>)>> {
        let mut state = Vec::new();
        for (name, slot) in &self.slots {
            let tensors = [&slot.value, &slot.average]
                .into_iter()
                .chain(slot.moments.iter().flatten());
            for (part, tensor) in ["value", "average", "moment1", "moment2"]
                .into_iter()
                .zip(tensors)
            {
                state.push((part, name.as_str(), tensor.try_to_vec_as()?));
            }
        }
        Ok(state)
    }

    pub(crate) fn updates(&self) -> u64 {
        self.updates
    }

    /// The running average of the weights, which is what a run saves.
    pub fn weights(&self) -> Result<Weights> {
        let tensors = self
            .slots
            .iter()
            .map(|(name, slot)| Ok((name.clone(), slot.average.try_to_vec_as()?)));
        Ok(Weights {
            description: self.description.clone(),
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
        let leaves: BTreeMap<&str, Tensor<1>> = (self.slots.iter())
            .filter(|(_, slot)| slot.moments.is_some())
            .map(|(name, slot)| (name.as_str(), slot.value.clone().autodiff().require_grad()))
            .collect();
        let layers = Layers::for_training(self.network.plan(), |name| leaves[name].clone());
        let input = self
            .description
            .preprocessing
            .tensor(planes, &self.device.clone().autodiff());
        let loss = match read_sync(
            self.network
                .loss(&layers, Batch { input, labels }, ohem, rng),
        ) {
            Err(DetectError::NotFinite) => return Ok(None),
            other => other?,
        };
        let mut gradients = loss.total().backward();
        let mut tensors = BTreeMap::new();
        for (name, leaf) in leaves {
            tensors.insert(
                name.to_owned(),
                leaf.grad_remove(&mut gradients)
                    .with_context(|| format!("{name} is unused"))?,
            );
        }
        let squares = tensors
            .values()
            .map(|gradient| gradient.clone().square().sum());
        let terms = [loss.class, loss.boxes, loss.stage_two].map(Tensor::without_autodiff);
        let numbers: Vec<f32> =
            Tensor::cat(terms.into_iter().chain(squares).collect(), 0).try_into_vec_as()?;
        let report = StepReport {
            loss: numbers[..3].iter().sum(),
            class_loss: numbers[0],
            box_loss: numbers[1],
            stage_two_loss: numbers[2],
            gradient_norm: numbers[3..].iter().sum::<f32>().sqrt(),
        };
        tensors.extend(layers.into_statistics());
        Ok((report.loss + report.gradient_norm)
            .is_finite()
            .then_some(Lesson { report, tensors }))
    }

    /// Moves the weights by AdamW, and the statistics and the average after them.
    pub fn learn(&mut self, mut lesson: Lesson, learning_rate: f64) {
        let clip = (LONGEST_GRADIENT / lesson.report.gradient_norm).min(1.0);
        let average_rate = (8.0 / (self.updates + 8) as f32).max(AVERAGE_RATE);
        for spec in self.network.plan().tensors() {
            let (
                Some(Slot {
                    value,
                    average,
                    moments,
                }),
                Some(news),
            ) = (
                self.slots.remove(&spec.name),
                lesson.tensors.remove(&spec.name),
            )
            else {
                unreachable!("a lesson covers every tensor");
            };
            let (value, moments) = match moments {
                None => (towards(value, news, STATISTICS_RATE), None),
                Some([moment_1, moment_2]) => {
                    let decay = if spec.role == Role::Weight {
                        WEIGHT_DECAY
                    } else {
                        0.0
                    };
                    let adam = AdamWConfig::new()
                        .with_epsilon(EPSILON)
                        .with_weight_decay(decay)
                        .build();
                    let rate = learning_rate
                        * if spec.is_backbone() {
                            BACKBONE_RATE
                        } else {
                            1.0
                        };
                    let state = AdamWState::new(AdaptiveMomentumState::new(
                        self.updates as usize,
                        moment_1,
                        moment_2,
                    ));
                    let (value, state) = adam.step(rate, value, news * clip, Some(state));
                    (
                        value,
                        state.map(|state| [state.momentum.moment_1, state.momentum.moment_2]),
                    )
                }
            };
            let average = towards(average, value.clone(), average_rate);
            self.slots.insert(
                spec.name,
                Slot {
                    value,
                    average,
                    moments,
                },
            );
        }
        self.updates += 1;
    }
}

fn towards(from: Tensor<1>, to: Tensor<1>, rate: f32) -> Tensor<1> {
    from * (1.0 - rate) + to * rate
}
