//! A plan's layers with their values, on a device.

use std::sync::OnceLock;

use burn::tensor::{Device, Tensor, TensorData};
use thermoscope_kernels::{self as kernels, Bins, Filter, Finish, NORM_EPSILON, Roi};

use crate::{
    plan::{Layer, Offset, Plan, Role},
    weights::Weights,
};

/// What a network's forward pass runs on.
pub struct Layers(Vec<Bound>);

struct Bound {
    filter: Filter,
    norm: Option<Norm>,
    relu: bool,
}

struct Norm {
    layer: String,
    scale: Tensor<1>,
    shift: Tensor<1>,
    /// The batch's mean and unbiased variance, once the layer has run.
    seen: OnceLock<[Tensor<1>; 2]>,
}

impl Layers {
    /// With each batch norm's running statistics folded into its convolution.
    pub fn for_inference(plan: &Plan, mut weights: Weights, device: &Device) -> Self {
        let bound = plan.layers.iter().map(|(name, conv)| {
            let mut take = |role: Role| weights.tensors.remove(&role.of(name));
            let (mut weight, mut bias) = (take(Role::Weight).unwrap_or_default(), take(Role::Bias));
            // In main memory, which spares a GPU hundreds of tiny kernels.
            if let ([Some(scale), Some(mean), Some(variance)], Some(bias)) = (
                [Role::Scale, Role::Mean, Role::Variance].map(take),
                &mut bias,
            ) {
                let gains: Vec<f32> = (scale.iter().zip(variance))
                    .map(|(scale, variance)| scale / (variance + NORM_EPSILON).sqrt())
                    .collect();
                for outputs in weight.chunks_mut(conv.outputs) {
                    outputs
                        .iter_mut()
                        .zip(&gains)
                        .for_each(|(weight, gain)| *weight *= gain);
                }
                for ((bias, gain), mean) in bias.iter_mut().zip(&gains).zip(mean) {
                    *bias -= gain * mean;
                }
            }
            let weight = Tensor::from_data(TensorData::new(weight, conv.shape()), device);
            let bias = bias.map(|bias| Tensor::from_floats(bias.as_slice(), device));
            Bound {
                filter: Filter::new(weight, bias, conv.window),
                norm: None,
                relu: conv.relu,
            }
        });
        Self(bound.collect())
    }

    /// For one forward pass of training. `tensor` gives a flat tensor by name.
    pub fn for_training(plan: &Plan, tensor: impl Fn(&str) -> Tensor<1>) -> Self {
        let bound = plan.layers.iter().map(|(name, conv)| {
            let get = |role: Role| tensor(&role.of(name));
            let (mut weight, mut bias, mut norm) =
                (get(Role::Weight).reshape(conv.shape()), None, None);
            match conv.offset {
                Offset::Nothing => {}
                Offset::Bias(_) => bias = Some(get(Role::Bias)),
                Offset::BatchNorm => {
                    let (scale, shift) = (get(Role::Scale), get(Role::Bias));
                    norm = Some(Norm {
                        layer: name.clone(),
                        scale,
                        shift,
                        seen: OnceLock::new(),
                    });
                }
                Offset::FrozenNorm => {
                    let gain = get(Role::Scale) / (get(Role::Variance) + NORM_EPSILON).sqrt();
                    bias = Some(get(Role::Bias) - get(Role::Mean) * gain.clone());
                    weight = weight * gain.unsqueeze();
                }
            }
            Bound {
                filter: Filter::new(weight, bias, conv.window),
                norm,
                relu: conv.relu,
            }
        });
        Self(bound.collect())
    }

    /// The same layers, which no gradient reaches. They must have no live batch norm.
    #[cfg(feature = "train")]
    pub(crate) fn without_autodiff(&self) -> Self {
        let detach = |bound: &Bound| {
            assert!(bound.norm.is_none());
            Bound {
                filter: bound.filter.without_autodiff(),
                norm: None,
                relu: bound.relu,
            }
        };
        Self(self.0.iter().map(detach).collect())
    }

    /// The statistics that the batch norms saw, under the names of their running averages.
    pub fn into_statistics(self) -> impl Iterator<Item = (String, Tensor<1>)> {
        self.0
            .into_iter()
            .filter_map(|bound| bound.norm)
            .flat_map(|norm| {
                let names = [Role::Mean, Role::Variance].map(|role| role.of(&norm.layer));
                names
                    .into_iter()
                    .zip(norm.seen.into_inner().into_iter().flatten())
            })
    }

    /// Runs `layers` one after another.
    pub(crate) fn run(&self, layers: &[Layer], map: Tensor<4>) -> Tensor<4> {
        layers
            .iter()
            .fold(map, |map, &layer| self.run_adding(layer, map, None))
    }

    /// Runs a layer, with `residual` added before its ReLU.
    pub(crate) fn run_adding(
        &self,
        layer: Layer,
        map: Tensor<4>,
        residual: Option<Tensor<4>>,
    ) -> Tensor<4> {
        let Bound { filter, norm, relu } = &self.0[layer.0];
        let finish = Finish {
            residual,
            relu: *relu,
        };
        let Some(norm) = norm else {
            return kernels::conv(map, filter, finish);
        };
        let map = kernels::conv(map, filter, Finish::default());

        let result = kernels::batch_norm(map, norm.scale.clone(), norm.shift.clone(), finish);
        norm.seen.get_or_init(|| [result.mean, result.variance]);
        result.map
    }

    /// PSalign of the output of a 1×1 layer that ends in a ReLU.
    pub(crate) fn ps_align(
        &self,
        layer: Layer,
        map: Tensor<4>,
        rois: &[Roi],
        bins: Bins,
    ) -> Tensor<4> {
        match &self.0[layer.0] {
            Bound {
                filter, norm: None, ..
            } => kernels::projected_ps_align(map, filter, rois, bins),
            _ => kernels::ps_align(self.run(&[layer], map), rois, bins),
        }
    }
}
