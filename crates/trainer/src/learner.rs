//! The state that training changes, and one step of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use burn::tensor::{Device, Tensor};
use rand::Rng;
use serde::{Deserialize, Serialize};
use thermoscope_dataset::Labels;
use thermoscope_model::{
    Batch, Description, DetectError, Hard, Input, Layers, Network, Preprocessing, Weights, block_on,
};
use thermoscope_vision::Plane;

use crate::{
    bank::{Kind, Layout},
    method::Method,
};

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

/// The state of the tensors in one layout.
struct Bank {
    layout: Layout,
    value: Tensor<1>,
    average: Option<Tensor<1>>,
    /// The optimiser's memory; empty if gradients do not change them.
    moments: Vec<Tensor<1>>,
}

/// What a learner leaves as it is.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Kept {
    /// VGG16's first two blocks.
    #[serde(rename = "pretrained")]
    pub early_layers: bool,
    /// Every batch norm's statistics.
    #[serde(default)]
    pub norms: bool,
}

/// All of a learner's state but its tensors.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    description: Description,
    #[serde(flatten)]
    kept: Kept,
    /// Steps that changed the weights.
    updates: u64,
}

/// A network being trained.
pub struct Learner {
    header: Header,
    network: Network,
    method: Method,
    device: Device,
    banks: Vec<Bank>,
}

/// Makes a learner's inputs, on any thread.
#[derive(Clone)]
pub struct Feeder {
    preprocessing: Preprocessing,
    stride: usize,
    device: Device,
}

impl Feeder {
    /// `planes` as one batch, on the learner's device.
    pub fn input(&self, planes: &[Plane]) -> Input {
        self.preprocessing.input(planes, self.stride, &self.device)
    }
}

/// What a batch says about the weights.
pub struct Lesson {
    /// Its losses.
    pub report: StepReport,
    /// For each bank that changes: the gradients, or the batch's own statistics.
    news: Vec<Option<Tensor<1>>>,
    /// The proposals that OHEM chose.
    pub hardest: Vec<Hard>,
}

impl Learner {
    /// Starts from `weights`.
    pub fn new(
        Weights {
            description,
            tensors,
        }: Weights,
        kept: Kept,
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
                kept,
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
        let (mut network, method) = (
            header.description.build(),
            Method::of(&header.description.network),
        );
        if header.kept.norms {
            network.freeze_norms();
        }
        let bank = |layout: Layout| {
            let load = |part: &&str| layout.load(device, |name| tensor(part, name));
            let learned = matches!(layout.kind, Kind::Learned { .. });
            Ok(Bank {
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
                layout,
            })
        };
        let layouts = Layout::of(network.plan(), header.kept.early_layers);
        Ok(Self {
            banks: layouts.into_iter().map(bank).collect::<Result<_>>()?,
            header,
            network,
            method,
            device: device.clone(),
        })
    }

    /// Every part of every tensor's state, by `part/name`.
    pub(crate) fn state(&self) -> Result<Vec<(String, Vec<f32>)>> {
        let mut state = Vec::new();
        for bank in &self.banks {
            let parts = [("value", &bank.value)]
                .into_iter()
                .chain(bank.average.iter().map(|average| ("average", average)))
                .chain(self.method.moments().iter().copied().zip(&bank.moments));
            for (part, all) in parts {
                state.extend(
                    bank.layout
                        .read(all)?
                        .map(|(name, values)| (format!("{part}/{name}"), values)),
                );
            }
        }
        Ok(state)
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
        let all = self
            .banks
            .iter()
            .map(|bank| Some(bank.average.as_ref().unwrap_or(&bank.value)));
        Ok(Weights {
            description: self.description().clone(),
            tensors: self.by_name(all)?,
        })
    }

    /// By tensor name: the gradient of one that is learned, or the batch's own statistic.
    pub fn read(&self, lesson: &Lesson) -> Result<BTreeMap<String, Vec<f32>>> {
        self.by_name(lesson.news.iter().map(Option::as_ref))
    }

    fn by_name<'a>(
        &self,
        each: impl Iterator<Item = Option<&'a Tensor<1>>>,
    ) -> Result<BTreeMap<String, Vec<f32>>> {
        let mut tensors = BTreeMap::new();
        for (bank, all) in self.banks.iter().zip(each) {
            if let Some(all) = all {
                tensors.extend(bank.layout.read(all)?);
            }
        }
        Ok(tensors)
    }

    /// What makes the inputs of [`Self::study`].
    pub fn feeder(&self) -> Feeder {
        Feeder {
            preprocessing: self.description().preprocessing.clone(),
            stride: self.network.stride(),
            device: self.device.clone(),
        }
    }

    /// Runs a batch forward and backward. `None` if its loss or gradients are not finite.
    pub fn study(
        &self,
        mut input: Input,
        labels: &[Labels],
        ohem: bool,
        rng: &mut impl Rng,
    ) -> Result<Option<Lesson>> {
        let leaves = self.banks.iter().flat_map(|bank| {
            let learned = !bank.moments.is_empty();
            bank.layout
                .split(&bank.value)
                .map(move |(name, tensor)| (name, tensor.autodiff().set_require_grad(learned)))
        });
        let leaves: BTreeMap<&str, Tensor<1>> = leaves.collect();
        let layers = Layers::for_training(self.network.plan(), |name| leaves[name].clone());
        input.tensor = input.tensor.autodiff();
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
        let mut statistics: BTreeMap<_, _> = layers.into_statistics().collect();

        let mut gradients = loss.total().backward();

        let mut numbers =
            Vec::from([loss.class, loss.boxes, loss.stage_two].map(Tensor::without_autodiff));
        let mut news = Vec::new();
        for Bank { layout, .. } in &self.banks {
            let tensor = |name: &str| {
                let found = statistics
                    .remove(name)
                    .or_else(|| leaves[name].grad_remove(&mut gradients));
                found.with_context(|| format!("{name} is unused"))
            };
            let all = (layout.kind != Kind::Fixed)
                .then(|| layout.gather(&self.device, tensor))
                .transpose()?;
            let learned = all.clone().filter(|_| layout.kind != Kind::Measured);
            numbers.extend(learned.map(|gradient| gradient.square().sum()));
            news.push(all);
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
                news,
                hardest: loss.hardest,
            }))
    }

    /// Moves the weights, and the statistics and the average after them.
    pub fn learn(&mut self, lesson: Lesson, learning_rate: f64) {
        let clip = (LONGEST_GRADIENT / lesson.report.gradient_norm).min(1.0);
        let updates = self.header.updates;
        let average_rate = (8.0 / (updates + 8) as f32).max(AVERAGE_RATE);
        let change = |(mut bank, news): (Bank, Option<Tensor<1>>)| {
            let Some(news) = news else { return bank };
            bank.value = match bank.layout.kind {
                Kind::Learned { decays, backbone } => self.method.update(
                    [decays, backbone],
                    [bank.value, news * clip],
                    &mut bank.moments,
                    learning_rate,
                    updates,
                ),
                _ => towards(bank.value, news, STATISTICS_RATE),
            };
            bank.average = bank
                .average
                .map(|average| towards(average, bank.value.clone(), average_rate));
            bank
        };
        // Taken out, so that the arithmetic can reuse the tensors' memory.
        let banks = std::mem::take(&mut self.banks).into_iter();
        self.banks = banks.zip(lesson.news).map(change).collect();
        self.header.updates += 1;
    }
}

fn towards(from: Tensor<1>, to: Tensor<1>, rate: f32) -> Tensor<1> {
    from * (1.0 - rate) + to * rate
}
