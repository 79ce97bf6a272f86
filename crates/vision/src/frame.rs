//! A decoded picture, at the depth that its file had.

use serde::{Deserialize, Serialize};

use crate::resample::resample;
use crate::{Curve, Input, Plane, Rect};

/// A frame's values, row by row. Floating-point ones are all finite.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Samples {
    U8(Vec<u8>),
    U16(Vec<u16>),
    F32(Vec<f32>),
}

/// The temperatures inside a box, in °C.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Temperature {
    /// The mean over the box's pixels.
    pub mean: f32,
    /// The hottest pixel.
    pub max: f32,
}

/// An upright picture of one channel and at least one pixel, at full depth.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    width: usize,
    height: usize,
    samples: Samples,
    pub(crate) input: Input,
}

impl Frame {
    /// A frame of 8-bit values, row by row.
    ///
    /// # Panics
    /// If a side is zero or there are not `width × height` values.
    pub fn from_u8(width: usize, height: usize, values: Vec<u8>) -> Self {
        Self::new(width, height, values.len(), Samples::U8(values))
    }

    /// A frame of 16-bit values. Panics as [`Frame::from_u8`] does.
    pub fn from_u16(width: usize, height: usize, values: Vec<u16>) -> Self {
        Self::new(width, height, values.len(), Samples::U16(values))
    }

    /// A frame of values in any unit. NaN and infinities take the lowest finite value.
    /// Panics as [`Frame::from_u8`] does.
    pub fn from_f32(width: usize, height: usize, mut values: Vec<f32>) -> Self {
        let finite = values.iter().copied().filter(|value| value.is_finite());
        let coldest = finite.reduce(f32::min).unwrap_or(0.0);
        for hole in values.iter_mut().filter(|value| !value.is_finite()) {
            *hole = coldest;
        }
        Self::new(width, height, values.len(), Samples::F32(values))
    }

    fn new(width: usize, height: usize, count: usize, samples: Samples) -> Self {
        assert!(
            count > 0 && width.checked_mul(height) == Some(count),
            "{count} values do not make a {width}×{height} frame"
        );
        Self {
            width,
            height,
            samples,
            input: Input::default(),
        }
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The box that covers the whole frame.
    pub fn bounds(&self) -> Rect {
        Rect::from_size(self.width, self.height)
    }

    /// How the file was understood.
    pub fn input(&self) -> &Input {
        &self.input
    }

    pub(crate) fn samples(&self) -> &Samples {
        &self.samples
    }

    /// The value at column `x` of row `y`, before any tone map.
    ///
    /// # Panics
    /// If that is outside the frame.
    pub fn value(&self, x: usize, y: usize) -> f32 {
        assert!(x < self.width, "column {x} is outside the frame");
        let index = y * self.width + x;
        match &self.samples {
            Samples::U8(values) => f32::from(values[index]),
            Samples::U16(values) => f32::from(values[index]),
            Samples::F32(values) => values[index],
        }
    }

    /// Whether every pixel has the same value, so that there is nothing to detect.
    pub fn is_constant(&self) -> bool {
        fn all_equal<T: PartialEq>(values: &[T]) -> bool {
            values.iter().all(|value| *value == values[0])
        }
        match &self.samples {
            Samples::U8(values) => all_equal(values),
            Samples::U16(values) => all_equal(values),
            Samples::F32(values) => all_equal(values),
        }
    }

    /// The temperatures of the pixels that `rect` touches, if the frame is radiometric.
    pub fn temperature(&self, _rect: &Rect) -> Option<Temperature> {
        None
    }

    /// Tone-maps `region` and then resizes it as [`Plane::resize`] does. Only the region's pixels
    /// are read, and no more than three rows of them are held at a time.
    pub fn view(&self, curve: &Curve, region: Rect, width: usize, height: usize) -> Plane {
        fn map<T: Copy>(values: &[T], row: &mut [f32], tone: impl Fn(T) -> f32) {
            for (pixel, &value) in row.iter_mut().zip(values) {
                *pixel = tone(value);
            }
        }
        let table: [f32; 256] = std::array::from_fn(|value| curve.apply(value as f32));
        let read = |first: usize, row: &mut [f32]| match &self.samples {
            Samples::U8(values) => map(&values[first..], row, |value| table[usize::from(value)]),
            Samples::U16(values) => map(&values[first..], row, |value| curve.apply(value.into())),
            Samples::F32(values) => map(&values[first..], row, |value| curve.apply(value)),
        };
        resample((self.width, self.height), region, (width, height), &read).clamped()
    }

    /// The whole frame at its own size, under `curve`.
    pub fn to_plane(&self, curve: &Curve) -> Plane {
        self.view(curve, self.bounds(), self.width, self.height)
    }
}
