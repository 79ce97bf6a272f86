//! FLIR's radiometric JPEG: the sensor's raw values, and what turns them into temperatures.

mod calibration;
mod container;

pub use calibration::Calibration;
pub(crate) use container::read;

use crate::{Frame, Rect, Temperature};

/// The measurement inside a radiometric picture.
#[derive(Clone, Debug, PartialEq)]
pub struct Radiometry {
    /// The sensor's values, upright, at the sensor's own size.
    pub raw: Frame,
    /// What turns them into temperatures.
    pub calibration: Calibration,
}

impl Radiometry {
    /// Over the sensor's pixels whose centres are in `rect`, or the one under a smaller box.
    pub(crate) fn temperature(&self, rect: &Rect) -> Option<Temperature> {
        let (width, height) = (self.raw.width(), self.raw.height());
        let rect = rect.clip(width as f32, height as f32);
        if !rect.is_finite() || rect.area() == 0.0 {
            return None;
        }
        let pixels = |from: f32, to: f32, size: usize| {
            let centres = from.round() as usize..to.round() as usize;
            let middle = (((from + to) / 2.0) as usize).min(size - 1);
            if centres.is_empty() {
                middle..middle + 1
            } else {
                centres
            }
        };
        let thermometer = self.calibration.thermometer();
        let (mut sum, mut count, mut max) = (0.0, 0u32, f32::NEG_INFINITY);
        for y in pixels(rect.y0, rect.y1, height) {
            for celsius in
                pixels(rect.x0, rect.x1, width).filter_map(|x| thermometer(self.raw.value(x, y)))
            {
                sum += f64::from(celsius);
                count += 1;
                max = max.max(celsius);
            }
        }
        (count > 0).then(|| Temperature {
            mean: (sum / f64::from(count)) as f32,
            max,
        })
    }
}
