//! From grey planes to a network's input.

use std::ops::RangeInclusive;

use burn::tensor::{Device, Tensor, TensorData};
use serde::{Deserialize, Serialize};
use thermoscope_vision::{Plane, Rect, ToneMap};

/// A tensor of `values`. It travels flat, because CUDA would copy padded rows one by one.
pub(crate) fn constant<const D: usize>(
    values: Vec<f32>,
    shape: [usize; D],
    device: &Device,
) -> Tensor<D> {
    let len = values.len();
    Tensor::<1>::from_data(TensorData::new(values, [len]), device).reshape(shape)
}

/// The lengths that a picture's long side can be resized to.
pub const SIZES: RangeInclusive<usize> = 32..=4096;

/// How a frame is prepared for a network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preprocessing {
    /// From the frame's values to 0–1.
    pub tone_map: ToneMap,
    /// The frame is resized until its long side is this long,
    pub long_side: usize,
    /// or its short side this long, whichever leaves it smaller.
    pub short_side: Option<usize>,
    /// The long side of a second, small view, which finds close-ups.
    pub small_view: Option<usize>,
    /// The grey that fills the input to the right of the frame and below it. Without one, the
    /// normalised input is filled with zeros.
    pub padding: Option<f32>,
    /// Each channel of the input is a copy of the grey, normalised in its own way.
    pub channels: Vec<Channel>,
}

/// The normalisation of a channel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    /// Subtracted from each grey.
    pub mean: f32,
    /// Then divides it.
    pub deviation: f32,
}

/// A batch of pictures, padded to one size.
#[derive(Clone)]
pub struct Input {
    /// `[pictures, height, width, channels]`.
    pub tensor: Tensor<4>,
    /// The part that each picture fills.
    pub bounds: Vec<Rect>,
}

impl Preprocessing {
    pub(crate) fn street() -> Self {
        Self {
            tone_map: ToneMap::default(),
            long_side: 640,
            short_side: None,
            small_view: Some(192),
            padding: Some(114.0 / 255.0),
            channels: vec![Channel {
                mean: 0.45,
                deviation: 0.25,
            }],
        }
    }

    /// The multiscale paper's size, with the colour statistics of timm's ImageNet weights.
    pub(crate) fn paper() -> Self {
        let colours = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];
        Self {
            tone_map: ToneMap {
                blend: 0.0,
                ..ToneMap::default()
            },
            long_side: 1000,
            short_side: Some(600),
            small_view: None,
            padding: None,
            channels: colours
                .map(|(mean, deviation)| Channel { mean, deviation })
                .into(),
        }
    }

    pub(crate) fn is_usable(&self, channels: usize) -> bool {
        let mut sides = [self.long_side]
            .into_iter()
            .chain(self.short_side)
            .chain(self.small_view);
        sides.all(|side| SIZES.contains(&side))
            && self.channels.len() == channels
            && self.channels.iter().all(|channel| channel.deviation > 0.0)
    }

    /// The width and height that `region` is resized to. `long_side` overrides the usual rule.
    pub fn size(&self, region: &Rect, long_side: Option<usize>) -> [usize; 2] {
        let sides = [region.width(), region.height()];
        let short_side = self
            .short_side
            .filter(|_| long_side.is_none())
            .map_or(f32::INFINITY, |side| side as f32);
        let zoom = long_side.unwrap_or(self.long_side) as f32 / sides[0].max(sides[1]);
        let zoom = zoom.min(short_side / sides[0].min(sides[1]));
        sides.map(|side| ((side * zoom).round() as usize).max(1))
    }

    /// Normalises `planes`, and pads them to a multiple of `stride`.
    pub fn input(&self, planes: &[Plane], stride: usize, device: &Device) -> Input {
        let padded = |side: fn(&Plane) -> usize| {
            planes
                .iter()
                .map(side)
                .fold(1, usize::max)
                .next_multiple_of(stride)
        };
        let (width, height) = (padded(|plane| plane.width), padded(|plane| plane.height));
        let channels = self.channels.iter().map(|&Channel { mean, deviation }| {
            let normalise = |grey: &f32| (grey - mean) * deviation.recip();
            let padding = self.padding.as_ref().map_or(0.0, normalise);
            let mut values = Vec::with_capacity(planes.len() * height * width);
            for plane in planes {
                let end = values.len() + height * width;
                for row in plane.pixels.chunks(plane.width) {
                    values.extend(row.iter().map(normalise));
                    values.resize(values.len() + width - plane.width, padding);
                }
                values.resize(end, padding);
            }
            values
        });
        let mut channels: Vec<Vec<f32>> = channels.collect();
        let shape = [planes.len(), height, width, channels.len()];
        let values = match channels.len() {
            1 => channels.remove(0),
            count => (0..count * channels[0].len())
                .map(|index| channels[index % count][index / count])
                .collect(),
        };
        Input {
            tensor: constant(values, shape, device),
            bounds: planes.iter().map(Plane::bounds).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_is_normalised_and_padded_right_and_below() {
        let cases = [
            (Preprocessing::street(), vec![2.0], vec![-0.011_765]),
            (
                Preprocessing::paper(),
                vec![2.030_568, 2.205_357, 2.417_778],
                vec![0.0; 3],
            ),
        ];
        for (preprocessing, inside, outside) in cases {
            let input = preprocessing.input(&[Plane::filled(33, 2, 0.95)], 32, &Device::flex());
            assert_eq!(input.tensor.dims(), [1, 32, 64, inside.len()]);
            for (index, pixel) in input
                .tensor
                .try_into_vec_as::<f32>()
                .unwrap()
                .chunks(inside.len())
                .enumerate()
            {
                let expected = if index % 64 < 33 && index / 64 < 2 {
                    &inside
                } else {
                    &outside
                };
                assert!(
                    pixel
                        .iter()
                        .zip(expected)
                        .all(|(value, expected)| (value - expected).abs() < 1e-5)
                );
            }
        }
    }

    #[test]
    fn the_papers_resize_the_short_side_but_cap_the_long() {
        let size = |width, height, asked| {
            Preprocessing::paper().size(&Rect::new(0.0, 0.0, width, height), asked)
        };
        assert_eq!(size(640.0, 512.0, None), [750, 600]);
        assert_eq!(size(300.0, 1200.0, None), [250, 1000]);
        assert_eq!(size(640.0, 512.0, Some(1280)), [1280, 1024]);
    }
}
