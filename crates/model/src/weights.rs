//! The weights file: safetensors, with all else that inference needs in its metadata.

use std::collections::{BTreeMap, BTreeSet};

use half::{f16, slice::HalfFloatSliceExt, vec::HalfFloatVecExt};
use rand::SeedableRng;
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Deserialize, Serialize};

use crate::{Architecture, Network, Preprocessing, Role};

const FORMAT_VERSION: u64 = 1;

/// The one metadata entry. Several would be written in no fixed order.
const METADATA_KEY: &str = "thermoscope";

/// The size of the largest weights file that is read, in bytes.
pub const LARGEST_WEIGHTS: u64 = 1 << 30;

const MOST_CLASSES: usize = 1000;

/// Why a file cannot be used as weights.
#[derive(Debug, thiserror::Error)]
pub enum WeightsError {
    /// It is not safetensors, or is cut short.
    #[error("not a whole safetensors file ({0})")]
    Container(String),
    /// It is safetensors that something else wrote.
    #[error("not a thermoscope weights file: its metadata describes no network")]
    Foreign,
    /// A later release wrote it.
    #[error("the weights have format version {0}, and this release reads version {FORMAT_VERSION}")]
    Version(u64),
    /// The device has too little memory.
    #[error("the weights are too large for this device: they need about {0} MB of memory")]
    TooLarge(u64),
    /// Its contents contradict each other.
    #[error("the weights are unusable: {0}")]
    Invalid(String),
}

impl From<safetensors::SafeTensorError> for WeightsError {
    fn from(error: safetensors::SafeTensorError) -> Self {
        Self::Container(error.to_string())
    }
}

impl From<serde_json::Error> for WeightsError {
    fn from(error: serde_json::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// What a set of weights is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The network.
    pub network: Architecture,
    /// The names of its classes, in the order of its outputs.
    pub classes: Vec<String>,
    /// How pictures are prepared for it.
    pub preprocessing: Preprocessing,
}

impl Description {
    /// A network for these classes, with its usual preprocessing.
    pub fn new(network: Architecture, classes: &[String]) -> Self {
        Self {
            preprocessing: network.preprocessing(),
            network,
            classes: classes.to_vec(),
        }
    }

    /// Reads it from a weights file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, WeightsError> {
        let (_, header) = SafeTensors::read_metadata(bytes)?;
        let metadata = header
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(METADATA_KEY));
        let metadata: Metadata<serde_json::Value> =
            serde_json::from_str(metadata.ok_or(WeightsError::Foreign)?)?;
        if metadata.format_version != FORMAT_VERSION {
            return Err(WeightsError::Version(metadata.format_version));
        }
        let description: Self = serde_json::from_value(metadata.description)?;
        description.validate().map(|()| description)
    }

    /// The network's structure.
    pub fn build(&self) -> Network {
        self.network.build(self.classes.len())
    }

    fn validate(&self) -> Result<(), WeightsError> {
        let names: BTreeSet<_> = self
            .classes
            .iter()
            .map(|name| name.to_lowercase())
            .collect();
        let fault = if !(1..=MOST_CLASSES).contains(&self.classes.len()) {
            format!("there must be 1 to {MOST_CLASSES} classes")
        } else if names.len() < self.classes.len() || names.contains("") {
            "each class needs a name of its own".into()
        } else if let Some(fault) = self.network.fault() {
            fault.into()
        } else if !self
            .preprocessing
            .is_usable(self.network.preprocessing().channels.len())
        {
            "the preprocessing does not suit the network".into()
        } else {
            return Ok(());
        };
        Err(WeightsError::Invalid(fault))
    }

    /// Refuses weights that the address space has no room for, which a browser's can lack. Without
    /// this, the program would abort half way.
    fn ensure_room(network: &Network) -> Result<(), WeightsError> {
        // The values, their packed copy, and as much again for activations and the file.
        let bytes = 4 * network
            .plan()
            .tensors()
            .map(|spec| spec.len() as u64)
            .sum::<u64>();
        let reserve = |_| {
            let mut room = Vec::<u8>::new();
            room.try_reserve_exact(usize::try_from(bytes).ok()?)
                .ok()
                .map(|()| room)
        };
        let room: Option<Vec<_>> = (0..3).map(reserve).collect();
        std::hint::black_box(room)
            .map(drop)
            .ok_or(WeightsError::TooLarge(3 * bytes / 1_000_000))
    }
}

#[derive(Serialize, Deserialize)]
struct Metadata<D> {
    format_version: u64,
    #[serde(flatten)]
    description: D,
}

/// A network's values, in main memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// What they are for.
    pub description: Description,
    /// Each tensor of the network's plan, flat, by name.
    pub tensors: BTreeMap<String, Vec<f32>>,
}

impl Weights {
    /// Untrained weights.
    pub fn random(description: Description, seed: u64) -> Result<Self, WeightsError> {
        description.validate()?;
        let mut rng = rand_pcg::Pcg64::seed_from_u64(seed);
        let network = description.build();
        let tensors = network
            .plan()
            .tensors()
            .map(|spec| (spec.name.clone(), spec.initial(&mut rng)));
        Ok(Self {
            description,
            tensors: tensors.collect(),
        })
    }

    /// Reads a weights file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, WeightsError> {
        let description = Description::from_bytes(bytes)?;
        let file = SafeTensors::deserialize(bytes)?;
        let (network, mut tensors) = (description.build(), BTreeMap::new());
        Description::ensure_room(&network)?;
        for spec in network.plan().tensors() {
            let values = read_tensor(&file, &spec.name, &spec.shape())?;
            if spec.role == Role::Variance && values.iter().any(|&variance| variance < 0.0) {
                return Err(WeightsError::Invalid(format!("{} is negative", spec.name)));
            }
            tensors.insert(spec.name, values);
        }
        Ok(Self {
            description,
            tensors,
        })
    }

    /// Writes a weights file. Convolution weights are rounded to f16 where they fit.
    pub fn to_bytes(&self) -> Vec<u8> {
        let network = self.description.build();
        let encoded: Vec<_> = (network.plan().tensors())
            .map(|spec| {
                let values = &self.tensors[&spec.name];
                let fits = values.iter().all(|value| value.abs() <= f16::MAX.to_f32());
                if spec.role == Role::Weight && fits {
                    (
                        spec,
                        Dtype::F16,
                        bytemuck::cast_slice(&Vec::<f16>::from_f32_slice(values)).to_vec(),
                    )
                } else {
                    (
                        spec,
                        Dtype::F32,
                        bytemuck::cast_slice::<f32, u8>(values).to_vec(),
                    )
                }
            })
            .collect();
        let views = encoded.iter().map(|(spec, dtype, bytes)| {
            let view = TensorView::new(*dtype, spec.shape(), bytes);
            (
                &spec.name,
                view.expect("a tensor has the size that its plan gives it"),
            )
        });
        let metadata = Metadata {
            format_version: FORMAT_VERSION,
            description: &self.description,
        };
        let metadata = serde_json::to_string(&metadata).expect("a description is plain data");
        let metadata = [(METADATA_KEY.to_owned(), metadata)].into();
        safetensors::serialize(views, Some(metadata)).expect("the tensors are well formed")
    }
}

/// The finite values of a tensor that must have `shape`.
pub(crate) fn read_tensor(
    file: &SafeTensors,
    name: &str,
    shape: &[usize],
) -> Result<Vec<f32>, WeightsError> {
    let invalid = |fault: String| WeightsError::Invalid(format!("{name} {fault}"));
    let view = file
        .tensor(name)
        .map_err(|_| invalid("is missing".into()))?;
    if view.shape() != shape {
        return Err(invalid(format!(
            "has the shape {:?}, not {shape:?}",
            view.shape()
        )));
    }
    let values: Vec<f32> = match view.dtype() {
        Dtype::F32 => bytemuck::pod_collect_to_vec(view.data()),
        Dtype::F16 => bytemuck::pod_collect_to_vec::<u8, f16>(view.data()).to_f32_vec(),
        other => return Err(invalid(format!("holds {other}, not F16 or F32"))),
    };
    match values
        .iter()
        .fold(true, |finite, value| finite & value.is_finite())
    {
        true => Ok(values),
        false => Err(invalid("holds values that are not finite".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn untrained() -> Weights {
        Weights::random(
            Description::new(Architecture::default(), &["<b>".into(), "dog".into()]),
            1,
        )
        .unwrap()
    }

    fn replaced(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
        let at = bytes
            .windows(from.len())
            .position(|window| window == from.as_bytes())
            .unwrap();
        [&bytes[..at], to.as_bytes(), &bytes[at + from.len()..]].concat()
    }

    #[test]
    fn a_file_keeps_its_description_and_its_values_to_half_precision() {
        let mut weights = untrained();
        weights.tensors.get_mut("top.join.weight").unwrap()[0] = 1e6;
        let bytes = weights.to_bytes();
        let read = Weights::from_bytes(&bytes).unwrap();
        assert_eq!(read.description, weights.description);
        for (before, after) in weights
            .tensors
            .values()
            .flatten()
            .zip(read.tensors.values().flatten())
        {
            assert!((before - after).abs() <= 1e-3 * before.abs() + 1e-7);
        }
        assert_eq!(read.to_bytes(), bytes);
    }

    #[test]
    fn unusable_files_are_refused_with_the_cause() {
        let mut weights = untrained();
        let bytes = weights.to_bytes();
        weights.tensors.get_mut("top.join.bias").unwrap()[3] = f32::NAN;
        for (file, cause) in [
            (Vec::new(), "not a whole safetensors"),
            (bytes[..bytes.len() - 1].to_vec(), "not a whole safetensors"),
            (
                replaced(&bytes, "thermoscope", "anotherscop"),
                "not a thermoscope weights file",
            ),
            (
                replaced(&bytes, r#"version\":1"#, r#"version\":7"#),
                "format version 7",
            ),
            (
                replaced(&bytes, r#"width\":96"#, r#"width\":64"#),
                "has the shape",
            ),
            (replaced(&bytes, "street", "avenue"), "avenue"),
            (
                weights.to_bytes(),
                "top.join.bias holds values that are not finite",
            ),
        ] {
            let message = Weights::from_bytes(&file).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
