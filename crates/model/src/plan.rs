//! The list of a network's layers, which names, shapes and initialises every tensor.
//!
//! A network is a structure of [`Layer`] handles and holds no values. The same one therefore runs
//! with batch norm and gradients in training, and with batch norm folded away in inference.

use rand::{Rng, RngExt};
use thermoscope_kernels::Window;

/// A layer's place in its [`Plan`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layer(pub usize);

/// What is added to a convolution's result.
#[derive(Clone, Debug)]
pub(crate) enum Offset {
    Nothing,
    /// A bias, with its first values.
    Bias(Vec<f32>),
    BatchNorm,
    /// A batch norm that keeps its statistics in training too.
    FrozenNorm,
}

/// A convolution's first weights. All but the last are uniform about zero.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Init {
    /// Within this number over the root of the values that an output reads.
    FanIn(f32),
    Xavier,
    Constant(f32),
}

/// The outputs of a layer that predicts classes: one for each class, then some that they share,
/// then some more for each class in turn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ByClass {
    pub shared: usize,
    pub more_each: usize,
}

impl ByClass {
    pub fn sharing(shared: usize) -> Self {
        Self {
            shared,
            more_each: 0,
        }
    }
}

/// The names of a layer's convolution, and of its batch norm or bias, in a pretrained backbone.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub conv: String,
    pub norm: String,
}

/// A convolution and what follows it. A fully connected layer is a 1×1 convolution.
#[derive(Clone, Debug)]
pub(crate) struct Conv {
    pub window: Window,
    /// Channels that each output reads: one if depthwise.
    pub inputs: usize,
    pub outputs: usize,
    pub offset: Offset,
    pub relu: bool,
    pub init: Init,
    pub source: Option<Source>,
    /// Whether it stays as it is once it has pretrained weights.
    pub early: bool,
    pub by_class: Option<ByClass>,
}

impl Conv {
    /// A 1×1 convolution, batch norm and ReLU.
    pub fn unit(inputs: usize, outputs: usize) -> Self {
        Self {
            window: Window::square(1),
            inputs,
            outputs,
            offset: Offset::BatchNorm,
            relu: true,
            init: Init::FanIn(1.0),
            source: None,
            early: false,
            by_class: None,
        }
    }

    /// A 1×1 convolution with a bias.
    pub fn linear(inputs: usize, outputs: usize) -> Self {
        Self {
            offset: Offset::Bias(vec![0.0; outputs]),
            relu: false,
            ..Self::unit(inputs, outputs)
        }
    }

    /// A convolution and nothing else.
    pub fn bare(inputs: usize, outputs: usize, window: Window) -> Self {
        Self {
            window,
            offset: Offset::Nothing,
            ..Self::linear(inputs, outputs)
        }
    }

    /// A network's last layer, which starts close to its bias.
    pub fn prediction(inputs: usize, bias: Vec<f32>) -> Self {
        let linear = Self::linear(inputs, bias.len());
        Self {
            offset: Offset::Bias(bias),
            init: Init::FanIn(0.1),
            ..linear
        }
    }

    pub fn by_class(self, layout: ByClass) -> Self {
        Self {
            by_class: Some(layout),
            ..self
        }
    }

    /// With He's first weights, which keep a deep stack's activations at one size.
    pub fn he(self) -> Self {
        Self {
            init: Init::FanIn(6_f32.sqrt()),
            ..self
        }
    }

    pub fn window(self, window: Window) -> Self {
        Self { window, ..self }
    }

    pub fn relu(self, relu: bool) -> Self {
        Self { relu, ..self }
    }

    pub fn shape(&self) -> [usize; 4] {
        [
            self.window.kernel[0],
            self.window.kernel[1],
            self.inputs,
            self.outputs,
        ]
    }

    pub fn roles(&self) -> &'static [Role] {
        match self.offset {
            Offset::Nothing => &[Role::Weight],
            Offset::Bias(_) => &[Role::Weight, Role::Bias],
            Offset::BatchNorm | Offset::FrozenNorm => &[
                Role::Weight,
                Role::Scale,
                Role::Bias,
                Role::Mean,
                Role::Variance,
            ],
        }
    }
}

/// What a tensor is to its layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The convolution's `[height, width, inputs, outputs]`.
    Weight,
    /// Added last, by the batch norm if there is one.
    Bias,
    /// Batch norm's factor.
    Scale,
    /// Batch norm's running mean.
    Mean,
    /// Batch norm's running variance.
    Variance,
}

impl Role {
    /// The name of this tensor of `layer`.
    pub(crate) fn of(self, layer: &str) -> String {
        let role = match self {
            Self::Weight => "weight",
            Self::Bias => "bias",
            Self::Scale => "scale",
            Self::Mean => "mean",
            Self::Variance => "variance",
        };
        format!("{layer}.{role}")
    }

    /// Whether gradients change it.
    pub fn is_learned(self) -> bool {
        !matches!(self, Self::Mean | Self::Variance)
    }
}

/// One tensor of a network.
#[derive(Clone, Debug)]
pub struct TensorSpec<'a> {
    /// Its name in a weights file.
    pub name: String,
    /// What it is to its layer.
    pub role: Role,
    pub(crate) conv: &'a Conv,
}

impl TensorSpec<'_> {
    /// Its sizes.
    pub fn shape(&self) -> Vec<usize> {
        match self.role {
            Role::Weight => self.conv.shape().to_vec(),
            _ => vec![self.conv.outputs],
        }
    }

    /// How many values it has.
    #[expect(clippy::len_without_is_empty, reason = "none is empty")]
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether it follows the statistics of the batches.
    pub fn is_measured(&self) -> bool {
        !self.role.is_learned() && matches!(self.conv.offset, Offset::BatchNorm)
    }

    /// Whether ImageNet weights exist for it.
    pub fn is_pretrained(&self) -> bool {
        self.conv.source.is_some()
    }

    /// Whether training leaves it alone unless it starts from nothing.
    pub fn is_early(&self) -> bool {
        self.conv.early
    }

    /// Values to start training from.
    pub(crate) fn initial(&self, rng: &mut impl Rng) -> Vec<f32> {
        let conv = self.conv;
        match (self.role, &conv.offset) {
            (Role::Weight, _) => {
                let fan_in = conv.window.taps() * conv.inputs;
                let bound = match conv.init {
                    Init::FanIn(gain) => gain / (fan_in as f32).sqrt(),
                    Init::Xavier => {
                        (6_f32 / (fan_in + conv.window.taps() * conv.outputs) as f32).sqrt()
                    }
                    Init::Constant(value) => return vec![value; self.len()],
                };
                (0..self.len())
                    .map(|_| rng.random_range(-bound..bound))
                    .collect()
            }
            (Role::Bias, Offset::Bias(bias)) => bias.clone(),
            (Role::Bias | Role::Mean, _) => vec![0.0; conv.outputs],
            (Role::Scale | Role::Variance, _) => vec![1.0; conv.outputs],
        }
    }
}

/// Every layer of a network, by name.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub(crate) layers: Vec<(String, Conv)>,
}

impl Plan {
    pub(crate) fn add(&mut self, name: impl Into<String>, conv: Conv) -> Layer {
        self.layers.push((name.into(), conv));
        Layer(self.layers.len() - 1)
    }

    /// Adds a layer of the backbone, whose convolution and batch norm timm has under these names.
    pub(crate) fn add_pretrained(&mut self, conv: &str, norm: &str, layer: Conv) -> Layer {
        let source = Some(Source {
            conv: conv.into(),
            norm: norm.into(),
        });
        self.add(format!("backbone.{conv}"), Conv { source, ..layer })
    }

    pub(crate) fn freeze_norms(&mut self) {
        for (_, conv) in &mut self.layers {
            if matches!(conv.offset, Offset::BatchNorm) {
                conv.offset = Offset::FrozenNorm;
            }
        }
    }

    /// Every tensor, layer by layer.
    pub fn tensors(&self) -> impl Iterator<Item = TensorSpec<'_>> {
        self.layers.iter().flat_map(|(name, conv)| {
            conv.roles().iter().map(move |&role| TensorSpec {
                name: role.of(name),
                role,
                conv,
            })
        })
    }
}
