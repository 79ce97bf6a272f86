//! Starting from weights that exist: an ImageNet backbone, or a detector for other classes.

use safetensors::SafeTensors;

use crate::{
    plan::{ByClass, Role, TensorSpec},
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
            let Some(ByClass { shared, more_each }) = spec.conv.by_class else {
                new.clone_from(old);
                continue;
            };
            let rows = old
                .chunks(known.len() * (1 + more_each) + shared)
                .zip(new.chunks_mut(spec.conv.outputs));
            for (old, new) in rows {
                new[classes.len()..][..shared].copy_from_slice(&old[known.len()..][..shared]);
                for (class, name) in classes.iter().enumerate() {
                    if let Some(index) = known
                        .iter()
                        .position(|known| known.to_lowercase() == name.to_lowercase())
                    {
                        new[class] = old[index];
                        let more = &old[known.len() + shared + index * more_each..][..more_each];
                        new[classes.len() + shared + class * more_each..][..more_each]
                            .copy_from_slice(more);
                    }
                }
            }
        }
        Ok(fresh)
    }
}

/// Turns PyTorch's `[outputs, inputs, height, width]` into our order. A layer that reads grey sums
/// the weights over colour, and a fully connected one takes those of a convolution that it covers.
fn import_weight(
    file: &SafeTensors,
    name: &str,
    spec: &TensorSpec,
) -> Result<Vec<f32>, WeightsError> {
    let [height, width, inputs, outputs] = spec.conv.shape();
    let shape = match file.tensor(name).as_ref().map(|view| view.shape()) {
        Ok([_, 3, ..]) if inputs == 1 => [outputs, 3, height, width],
        Ok(&[_, channels, rows, columns])
            if height * width == 1 && channels * rows * columns == inputs =>
        {
            [outputs, channels, rows, columns]
        }
        _ => [outputs, inputs, height, width],
    };
    let (theirs, taps) = (read_tensor(file, name, &shape)?, shape[2] * shape[3]);
    let (mut values, channels) = (vec![0.0; spec.len()], shape[1].min(inputs));
    for input in 0..shape[1] {
        for (output, theirs) in theirs.chunks(shape[1] * taps).enumerate() {
            for (tap, value) in theirs[input * taps..][..taps].iter().enumerate() {
                values[(tap * channels + input % channels) * outputs + output] += value;
            }
        }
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
        let import = |inputs: usize, width: usize, theirs: usize| {
            let values: Vec<f32> = (0..2 * theirs * 3).map(|value| value as f32).collect();
            let view = TensorView::new(
                Dtype::F32,
                vec![2, theirs, 1, 3],
                bytemuck::cast_slice(&values),
            );
            let bytes = safetensors::serialize([("w", view.unwrap())], None).unwrap();
            let mut conv = Conv::unit(inputs, 2);
            conv.window.kernel = [1, width];
            let spec = TensorSpec {
                name: String::new(),
                role: Role::Weight,
                conv: &conv,
            };
            import_weight(&SafeTensors::deserialize(&bytes).unwrap(), "w", &spec).unwrap()
        };
        assert_eq!(
            import(2, 3, 2),
            [0., 6., 3., 9., 1., 7., 4., 10., 2., 8., 5., 11.]
        );
        assert_eq!(import(6, 1, 2), import(2, 3, 2));
        assert_eq!(import(1, 3, 3), [9., 36., 12., 39., 15., 42.]);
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
            Description::new(Default::default(), &names(&["car", "person", "bicycle"])),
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
