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
}

/// The names of a layer's convolution and batch norm in a pretrained backbone.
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
    /// Multiplies the first weights.
    pub gain: f32,
    pub source: Option<Source>,
    /// Whether the outputs stand for classes.
    pub by_class: bool,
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
            gain: 1.0,
            source: None,
            by_class: false,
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
            gain: 0.1,
            by_class: true,
            ..linear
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
            Offset::BatchNorm => &[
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

    /// Whether it belongs to the part that ImageNet weights exist for.
    pub fn is_backbone(&self) -> bool {
        self.conv.source.is_some()
    }

    /// Values to start training from.
    pub(crate) fn initial(&self, rng: &mut impl Rng) -> Vec<f32> {
        let conv = self.conv;
        match (self.role, &conv.offset) {
            (Role::Weight, _) => {
                let fan_in = conv.window.taps() * conv.inputs;
                let bound = conv.gain / (fan_in as f32).sqrt();
                (0..fan_in * conv.outputs)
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
