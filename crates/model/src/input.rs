//! From grey planes to the network's input.

use burn::tensor::{Device, Tensor, TensorData};
use serde::{Deserialize, Serialize};
use thermoscope_vision::{Plane, ToneMap};

/// The input's sides are multiples of the backbone's largest stride.
const MULTIPLE: usize = 32;

/// How a frame is prepared for a network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preprocessing {
    /// From the frame's values to 0–1.
    pub tone_map: ToneMap,
    /// The length that the frame's long side is resized to.
    pub long_side: usize,
    /// The same for the second, small view, which finds close-ups.
    pub small_side: usize,
    /// The grey that fills the input to the right of the frame and below it.
    pub padding: f32,
    /// Subtracted from each grey.
    pub mean: f32,
    /// Then divides it.
    pub deviation: f32,
}

impl Default for Preprocessing {
    fn default() -> Self {
        Self {
            tone_map: ToneMap::default(),
            long_side: 640,
            small_side: 192,
            padding: 114.0 / 255.0,
            mean: 0.45,
            deviation: 0.25,
        }
    }
}

impl Preprocessing {
    /// `[planes, height, width, 1]`, padded and normalised.
    pub fn tensor(&self, planes: &[Plane], device: &Device) -> Tensor<4> {
        let padded = |side: fn(&Plane) -> usize| {
            planes
                .iter()
                .map(side)
                .fold(1, usize::max)
                .next_multiple_of(MULTIPLE)
        };
        let (width, height) = (padded(|plane| plane.width), padded(|plane| plane.height));
        let (mean, gain) = (self.mean, self.deviation.recip());
        let normalise = |grey: &f32| (grey - mean) * gain;
        let mut values = Vec::with_capacity(planes.len() * height * width);
        for plane in planes {
            let end = values.len() + height * width;
            for row in plane.pixels.chunks(plane.width) {
                values.extend(row.iter().map(normalise));
                values.resize(values.len() + width - plane.width, normalise(&self.padding));
            }
            values.resize(end, normalise(&self.padding));
        }
        Tensor::from_data(
            TensorData::new(values, [planes.len(), height, width, 1]),
            device,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_is_padded_right_and_below() {
        let plane = Plane {
            width: 33,
            height: 2,
            pixels: vec![0.95; 66],
        };
        let tensor = Preprocessing::default().tensor(&[plane], &Device::flex());
        assert_eq!(tensor.dims(), [1, 32, 64, 1]);
        for (index, value) in tensor
            .try_into_vec_as::<f32>()
            .unwrap()
            .into_iter()
            .enumerate()
        {
            let expected = if index % 64 < 33 && index / 64 < 2 {
                2.0
            } else {
                -0.011_765
            };
            assert!((value - expected).abs() < 1e-5);
        }
    }
}
