//! The pedestrian paper's network (Hindawi, 2022, article 8940743): ResNet-50 with attention, a
//! confidence for each pixel, and each pixel's distances to the edges of its box.

#[cfg(feature = "train")]
mod loss;
mod regions;
mod resnet;

use burn::tensor::{Tensor, TensorData, activation::relu};
use serde::{Deserialize, Serialize};
use thermoscope_kernels::{Bins, Roi, Window, roi_align};
use thermoscope_vision::{Detection, Rect};

use crate::{
    DetectError, Input, Layers,
    plan::{ByClass, Conv, Layer, Plan},
    readback::read,
    scores::{best, sigmoid},
    view::Stopwatch,
};
use regions::Confidence;
use resnet::{ResNet, STAGES};

/// Input pixels per cell of the confidence map.
const CONFIDENCE_STRIDE: usize = 16;

/// The same for the distances, which are also predicted in this unit.
const DISTANCE_STRIDE: f32 = 32.0;

/// The most centres whose boxes are read.
const CENTRES: usize = 512;

/// What can be chosen about the network. The default is the paper's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PedestrianSettings {
    /// Whether each stage ends in an attention block.
    pub attention: bool,
    /// Whether each local maximum of the confidence gives a box, and not each region. People who
    /// touch then stay apart.
    pub peaks: bool,
    /// Divides every width. ImageNet weights fit only 1.
    pub narrow: usize,
}

impl Default for PedestrianSettings {
    fn default() -> Self {
        Self {
            attention: true,
            peaks: false,
            narrow: 1,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pedestrian {
    peaks: bool,
    pub backbone: ResNet,
    confidence: Layer,
    distances: Layer,
}

/// A pixel of a picture of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Pixel {
    picture: usize,
    x: usize,
    y: usize,
}

impl Pixel {
    fn centre(self) -> (f32, f32) {
        (self.x as f32 + 0.5, self.y as f32 + 0.5)
    }

    fn roi(self) -> Roi {
        let (x, y) = self.centre();
        Roi {
            picture: self.picture,
            corners: [x, y, x, y],
        }
    }
}

/// `[rois, 4]`: the map of distances, enlarged only where it is read.
fn sampled(map: Tensor<4>, points: &[Roi]) -> Tensor<2> {
    roi_align(
        map,
        points,
        Bins {
            side: 1,
            samples: 1,
            stride: DISTANCE_STRIDE,
        },
    )
    .flatten(1, 3)
}

/// Samples of that map as the distances to the left, top, right and bottom edges, in pixels.
fn in_pixels(samples: Tensor<2>) -> Tensor<2> {
    relu(samples) * DISTANCE_STRIDE
}

/// `[pictures, classes, height, width]` at the input's size, by linear interpolation between
/// half-pixel centres. It is two matrix products, since burn's resize has no gradient on a GPU.
fn enlarge(map: Tensor<4>) -> Tensor<4> {
    let ([_, height, width, _], device) = (map.dims(), map.device());
    let matrix = |cells: usize| {
        let weights = (0..cells * CONFIDENCE_STRIDE).flat_map(|pixel| {
            let at = ((pixel as f32 + 0.5) / CONFIDENCE_STRIDE as f32 - 0.5)
                .clamp(0.0, cells as f32 - 1.0);
            (0..cells).map(move |cell| (1.0 - (at - cell as f32).abs()).max(0.0))
        });
        Tensor::<4>::from_data(
            TensorData::new(weights.collect(), [1, 1, cells * CONFIDENCE_STRIDE, cells]),
            &device,
        )
    };
    matrix(height)
        .matmul(map.permute([0, 3, 1, 2]))
        .matmul(matrix(width).transpose())
}

impl Pedestrian {
    pub fn new(plan: &mut Plan, settings: &PedestrianSettings, classes: usize) -> Self {
        let head = |stage: usize, bias| {
            Conv::prediction(STAGES[stage].1 / settings.narrow, bias).window(Window::square(3))
        };
        Self {
            peaks: settings.peaks,
            backbone: ResNet::new(plan, settings),
            confidence: plan.add(
                "confidence",
                head(2, vec![-4.6; classes]).by_class(ByClass::sharing(0)),
            ),
            distances: plan.add("distances", head(3, vec![1.0; 4])),
        }
    }

    /// The confidences' logits at full size, and the map that [`sampled`] reads.
    fn forward(&self, layers: &Layers, input: &Input) -> [Tensor<4>; 2] {
        let [fourth, fifth] = self.backbone.forward(layers, input.tensor.clone());
        [
            enlarge(layers.run(&[self.confidence], fourth)),
            layers.run(&[self.distances], fifth),
        ]
    }

    pub fn outputs(&self, layers: &Layers, input: &Input, rois: &[Roi]) -> [Tensor<2>; 2] {
        let [logits, distances] = self.forward(layers, input);
        [logits.flatten(0, 2), sampled(distances, rois)]
    }

    pub async fn detect(
        &self,
        layers: &Layers,
        input: &Input,
        watch: &mut Stopwatch<'_>,
    ) -> Result<Vec<Detection>, DetectError> {
        let [logits, distances] = self.forward(layers, input);
        let (width, height) = (input.bounds[0].x1 as usize, input.bounds[0].y1 as usize);
        let logits = read([logits.narrow(2, 0, height).narrow(3, 0, width)])
            .await?
            .remove(0);
        watch.lap(|timings| &mut timings.stage_one);
        let mut centres = Vec::new();
        for (class, values) in logits.chunks(width * height).enumerate() {
            let map = Confidence {
                values,
                width,
                height,
            };
            let found = if self.peaks {
                map.peaks()
            } else {
                map.centroids()
            };
            centres.extend(
                found
                    .into_iter()
                    .map(|pixel| class * width * height + pixel),
            );
        }
        let centres = best(
            centres
                .into_iter()
                .map(|index| (index, logits[index]))
                .collect(),
            CENTRES,
        );
        let pixel = |index: usize| Pixel {
            picture: 0,
            x: index % width,
            y: index / width % height,
        };
        let mut points: Vec<_> = centres
            .iter()
            .map(|&(index, _)| pixel(index).roi())
            .collect();
        points.resize(CENTRES, Roi::default());
        let edges = read([in_pixels(sampled(distances, &points))])
            .await?
            .remove(0);
        let found = centres.into_iter().zip(edges.as_chunks().0).map(
            |((index, logit), [left, top, right, bottom])| {
                let (x, y) = pixel(index).centre();
                Detection {
                    class: index / (width * height),
                    score: sigmoid(logit),
                    rect: Rect::new(x - left, y - top, x + right, y + bottom),
                }
            },
        );
        Ok(found.collect())
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::{
        Device, module,
        ops::{InterpolateMode, InterpolateOptions},
    };

    use super::*;

    #[test]
    fn both_heads_are_enlarged_as_bilinear_resizing_does_it() {
        let values: Vec<f32> = (0..24).map(|index| (index as f32).sin()).collect();
        let map = Tensor::<4>::from_data(TensorData::new(values, [1, 2, 3, 4]), &Device::flex());
        let resized = |stride: usize| {
            let options =
                InterpolateOptions::new(InterpolateMode::Bilinear).with_align_corners(false);
            module::interpolate(
                map.clone().permute([0, 3, 1, 2]),
                options.with_output_size([2 * stride, 3 * stride]),
            )
        };
        assert!(
            (enlarge(map.clone()) - resized(16))
                .abs()
                .max()
                .into_scalar::<f32>()
                < 1e-5
        );
        let points: Vec<_> = (0..64 * 96)
            .map(|index| {
                Pixel {
                    picture: 0,
                    x: index % 96,
                    y: index / 96,
                }
                .roi()
            })
            .collect();
        let expected = relu(resized(32)).permute([0, 2, 3, 1]).flatten(0, 2) * 32.0;
        assert!(
            (in_pixels(sampled(map.clone(), &points)) - expected)
                .abs()
                .max()
                .into_scalar::<f32>()
                < 1e-4
        );
    }
}
