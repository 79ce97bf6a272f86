//! Starting from weights that exist: an ImageNet backbone, or a detector for other classes.

use safetensors::SafeTensors;

use crate::{
    plan::{Role, TensorSpec},
    weights::{Weights, WeightsError, read_tensor},
};

impl Weights {
    /// Replaces the backbone by the one in timm's `model.safetensors`.
    pub fn import_backbone(&mut self, timm: &[u8]) -> Result<(), WeightsError> {
        let file = SafeTensors::deserialize(timm)?;
        for spec in self.description.build().plan().tensors() {
            let Some(source) = &spec.conv.source else {
                continue;
            };
            let of_norm =
                |name| read_tensor(&file, &format!("{}.{name}", source.norm), &spec.shape());
            let values = match spec.role {
                Role::Weight => import_weight(&file, &format!("{}.weight", source.conv), &spec)?,
                Role::Scale => of_norm("weight")?,
                Role::Bias => of_norm("bias")?,
                Role::Mean => of_norm("running_mean")?,
                Role::Variance => of_norm("running_var")?,
            };
            self.tensors.insert(spec.name, values);
        }
        Ok(())
    }

    /// These weights, for `classes`. What was learnt about boxes, and about each class that keeps
    /// its name, stays; other classes start untrained.
    pub fn for_classes(mut self, classes: &[String], seed: u64) -> Result<Self, WeightsError> {
        let known = std::mem::replace(&mut self.description.classes, classes.to_vec());
        let mut fresh = Self::random(self.description, seed)?;
        for spec in fresh.description.build().plan().tensors() {
            let (old, new) = (
                &self.tensors[&spec.name],
                fresh.tensors.entry(spec.name).or_default(),
            );
            if !spec.conv.by_class {
                new.clone_from(old);
                continue;
            }
            // A prediction layer's outputs are the classes, then some that all classes share.
            let shared = spec.conv.outputs - classes.len();
            for (old, new) in old
                .chunks(known.len() + shared)
                .zip(new.chunks_mut(spec.conv.outputs))
            {
                new[classes.len()..].copy_from_slice(&old[known.len()..]);
                for (class, new) in classes.iter().zip(new) {
                    if let Some(index) = known
                        .iter()
                        .position(|name| name.to_lowercase() == class.to_lowercase())
                    {
                        *new = old[index];
                    }
                }
            }
        }
        Ok(fresh)
    }
}

/// Turns PyTorch's `[outputs, inputs, height, width]` into our order. A layer that reads colour is
/// summed over it, which is the same as feeding it grey.
fn import_weight(
    file: &SafeTensors,
    name: &str,
    spec: &TensorSpec,
) -> Result<Vec<f32>, WeightsError> {
    let [height, width, inputs, outputs] = spec.conv.shape();
    let in_colour = inputs == 1
        && file
            .tensor(name)
            .is_ok_and(|view| view.shape().get(1) == Some(&3));
    let (theirs, taps) = (if in_colour { 3 } else { inputs }, height * width);
    let mut values = vec![0.0; taps * inputs * outputs];
    for (index, value) in read_tensor(file, name, &[outputs, theirs, height, width])?
        .into_iter()
        .enumerate()
    {
        let (output, input, tap) = (
            index / taps / theirs,
            index / taps % theirs % inputs,
            index % taps,
        );
        values[(tap * inputs + input) * outputs + output] += value;
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use safetensors::{Dtype, tensor::TensorView};

    use super::*;
    use crate::{Description, plan::Conv};

    #[test]
    fn weights_are_reordered_and_summed_over_colour() {
        let import = |inputs: usize, theirs: usize| {
            let values: Vec<f32> = (0..2 * theirs * 3).map(|value| value as f32).collect();
            let view = TensorView::new(
                Dtype::F32,
                vec![2, theirs, 1, 3],
                bytemuck::cast_slice(&values),
            );
            let bytes = safetensors::serialize([("w", view.unwrap())], None).unwrap();
            let mut conv = Conv::unit(inputs, 2);
            conv.window.kernel = [1, 3];
            let spec = TensorSpec {
                name: String::new(),
                role: Role::Weight,
                conv: &conv,
            };
            import_weight(&SafeTensors::deserialize(&bytes).unwrap(), "w", &spec).unwrap()
        };
        assert_eq!(
            import(2, 2),
            [0., 6., 3., 9., 1., 7., 4., 10., 2., 8., 5., 11.]
        );
        assert_eq!(import(1, 3), [9., 36., 12., 39., 15., 42.]);
    }

    #[test]
    fn a_class_keeps_its_outputs_by_name() {
        let names = |names: &[&str]| {
            names
                .iter()
                .map(|&name| name.to_owned())
                .collect::<Vec<_>>()
        };
        let mut old = Weights::random(
            Description::street(&names(&["car", "person", "bicycle"])),
            0,
        )
        .unwrap();
        old.tensors.insert(
            "fine.head.predict.bias".into(),
            vec![1., 2., 3., 4., 5., 6., 7.],
        );
        let new = old
            .clone()
            .for_classes(&names(&["Person", "dog"]), 1)
            .unwrap();
        assert_eq!(
            new.tensors["fine.head.predict.bias"],
            [2., -4.6, 4., 5., 6., 7.]
        );
        assert_eq!(
            new.tensors["top.join.weight"],
            old.tensors["top.join.weight"]
        );
        assert_eq!(
            old.clone()
                .for_classes(&old.description.classes, 1)
                .unwrap(),
            old
        );
    }
}
