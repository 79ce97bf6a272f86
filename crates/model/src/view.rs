//! One look at a frame: a region of it at one size.

use std::time::Duration;

use thermoscope_vision::{Detection, Rect};
use web_time::Instant;

use crate::input::Input;

pub(crate) struct View {
    /// A batch of one picture.
    pub input: Input,
    pub region: Rect,
    /// Boxes whose long side is shorter than this, in the input's pixels, are not its business.
    pub shortest: f32,
}

pub(crate) fn long_side(rect: &Rect) -> f32 {
    rect.width().max(rect.height())
}

impl View {
    /// Moves a detection from the input's pixels to the frame's, if it is this view's to report.
    pub fn place(&self, found: Detection) -> Option<Detection> {
        let (seen, region) = (self.input.bounds[0], self.region);
        let rect = found.rect.clip(seen.x1, seen.y1);
        let wanted = rect.area() > 0.0 && long_side(&rect) > self.shortest;
        let rect = rect
            .scale(region.width() / seen.x1, region.height() / seen.y1)
            .clip(region.width(), region.height());
        wanted.then(|| Detection {
            rect: rect.translate(region.x0, region.y0),
            ..found
        })
    }
}

/// Where the time for a picture went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    /// Tone mapping, resizing and normalising.
    pub prepare: Duration,
    /// The backbone and all that reads whole maps.
    pub stage_one: Duration,
    /// Choosing proposals, pooling and judging them.
    pub stage_two: Duration,
    /// Suppression.
    pub finish: Duration,
}

pub(crate) struct Stopwatch<'a> {
    timings: &'a mut Timings,
    last: Instant,
}

impl<'a> Stopwatch<'a> {
    pub fn new(timings: &'a mut Timings) -> Self {
        Self {
            timings,
            last: Instant::now(),
        }
    }

    /// Adds the time since the last lap to a stage.
    pub fn lap(&mut self, stage: fn(&mut Timings) -> &mut Duration) {
        *stage(self.timings) += std::mem::replace(&mut self.last, Instant::now()).elapsed();
    }
}
