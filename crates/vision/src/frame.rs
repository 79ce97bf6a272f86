//! A decoded picture, at the depth that its file had.

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, Luma, RgbaImage};
use serde::{Deserialize, Serialize};

use crate::resample::resample;
use crate::tone::coldest;
use crate::{Curve, Input, Plane, Radiometry, Rect};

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
    pub(crate) radiometry: Option<Box<Radiometry>>,
    /// Whether the file has a colour picture that lies on this frame pixel for pixel.
    pub(crate) shown_in_file_colours: bool,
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

    /// A frame of values in any unit. NaN and infinities take the coldest value, leaving
    /// aside dead pixels.
    /// Panics as [`Frame::from_u8`] does.
    pub fn from_f32(width: usize, height: usize, mut values: Vec<f32>) -> Self {
        if !values.iter().all(|value| value.is_finite()) {
            let coldest = coldest(&values);
            values
                .iter_mut()
                .filter(|value| !value.is_finite())
                .for_each(|hole| *hole = coldest);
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
            radiometry: None,
            shown_in_file_colours: false,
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

    /// The raw sensor values and their calibration, if the frame is radiometric.
    pub fn radiometry(&self) -> Option<&Radiometry> {
        self.radiometry.as_deref()
    }

    /// The temperatures inside `rect`, if the frame is radiometric and the box covers some of it.
    pub fn temperature(&self, rect: &Rect) -> Option<Temperature> {
        let radiometry = self.radiometry()?;
        let (own, raw) = (self.bounds(), radiometry.raw.bounds());
        radiometry.temperature(&rect.scale(raw.x1 / own.x1, raw.y1 / own.y1))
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

    /// The values of `region` at a new size, in their own unit.
    pub(crate) fn resampled(&self, region: Rect, width: usize, height: usize) -> Plane {
        let read = |first: usize, row: &mut [f32]| {
            for (x, pixel) in (first % self.width..).zip(row) {
                *pixel = self.value(x, first / self.width);
            }
        };
        resample((self.width, self.height), region, (width, height), &read)
    }

    /// The same values at a larger size, rounded to 16 bits.
    pub(crate) fn enlarged(&self, width: usize, height: usize) -> Self {
        let plane = self.resampled(self.bounds(), width, height);
        Self::from_u16(
            width,
            height,
            plane
                .pixels
                .iter()
                .map(|value| (value + 0.5) as u16)
                .collect(),
        )
    }

    /// The frame turned or mirrored as an EXIF orientation asks.
    pub(crate) fn turned(self, orientation: Orientation) -> Self {
        const FITS: &str = "a frame holds width × height values";
        if orientation == Orientation::NoTransforms {
            return self;
        }
        let (width, height) = (self.width as u32, self.height as u32);
        let mut image: DynamicImage = match self.samples {
            Samples::U8(values) => ImageBuffer::<Luma<u8>, _>::from_raw(width, height, values)
                .expect(FITS)
                .into(),
            Samples::U16(values) => ImageBuffer::<Luma<u16>, _>::from_raw(width, height, values)
                .expect(FITS)
                .into(),
            // `image` has no grey floating-point picture, so each value travels as four bytes.
            Samples::F32(values) => {
                RgbaImage::from_raw(width, height, bytemuck::cast_slice(&values).to_vec())
                    .expect(FITS)
                    .into()
            }
        };
        image.apply_orientation(orientation);
        let (width, height) = (image.width() as usize, image.height() as usize);
        let samples = match image {
            DynamicImage::ImageLuma8(grey) => Samples::U8(grey.into_raw()),
            DynamicImage::ImageLuma16(grey) => Samples::U16(grey.into_raw()),
            bytes => Samples::F32(
                bytes
                    .into_rgba8()
                    .pixels()
                    .map(|value| f32::from_ne_bytes(value.0))
                    .collect(),
            ),
        };
        Self {
            width,
            height,
            samples,
            ..self
        }
    }
}
