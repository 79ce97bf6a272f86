//! Stage one as a detector in its own right, which is what an ONNX file can hold.

use thermoscope_vision::Detection;

use super::Street;
use crate::{DetectError, Layers, readback::read, scores::sigmoid, view::View};

impl Street {
    /// Each cell's box, once for each class that it scores at least `threshold` in.
    pub async fn detect_alone(
        &self,
        layers: &Layers,
        views: &[View],
        threshold: f32,
    ) -> Result<Vec<Vec<Detection>>, DetectError> {
        let mut all = Vec::new();
        for view in views {
            let one = self.stage_one(layers, &view.input);
            let values = read([one.outputs.clone()]).await?;
            let mut found = Vec::new();
            for cells in one.cells(&values[0]) {
                for cell in 0..cells.count() {
                    let scores = cells.logits(cell).iter().copied().map(sigmoid).enumerate();
                    let kept = scores.filter(|&(_, score)| score >= threshold);
                    found.extend(kept.map(|(class, score)| Detection {
                        class,
                        score,
                        rect: cells.rect(cell),
                    }));
                }
            }
            all.push(found);
        }
        Ok(all)
    }
}

#[cfg(feature = "onnx")]
mod graph {
    use burn::tensor::{Tensor, TensorData, activation};

    use super::super::{Cells, Street};
    use crate::{Input, Layers};

    impl Street {
        /// `[pictures, cells, classes + 4]`.
        pub fn cell_outputs(&self, layers: &Layers, input: &Input) -> Tensor<3> {
            self.stage_one(layers, input).outputs
        }

        /// From `[1, classes + 4, cells]` of an input of this width and height: the boxes'
        /// corners, `[1, 4, cells]`, and their scores, `[1, classes, cells]`.
        pub fn decode_cells(&self, outputs: Tensor<3>, size: [usize; 2]) -> [Tensor<3>; 2] {
            let (device, [_, _, count]) = (outputs.device(), outputs.dims());
            let cells = Cells::new(&[], size, self.classes);
            let (mut centres, mut steps) = (Vec::new(), Vec::new());
            for (axis, sign) in [(0, -1.0), (1, -1.0), (0, 1.0), (1, 1.0)] {
                for place in (0..count).map(|cell| cells.place(cell)) {
                    centres.push([place.x, place.y][axis]);
                    steps.push(sign * place.stride);
                }
            }
            let [centres, steps] = [centres, steps]
                .map(|values| Tensor::from_data(TensorData::new(values, [1, 4, count]), &device));
            let raw = outputs.clone().narrow(1, self.classes, 4);
            // A softplus that cannot overflow, of operations that the exporter knows.
            let distances = activation::relu(raw.clone()) + ((raw.abs() * -1.0).exp() + 1.0).log();
            let scores = activation::sigmoid(outputs.narrow(1, 0, self.classes));
            [distances * steps + centres, scores]
        }
    }
}
