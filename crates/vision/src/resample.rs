//! Area averaging and bilinear enlargement, as one filter that reads its source a row at a time.
//!
//! An output pixel is the mean of the source under a box as wide as that pixel, but never
//! narrower than one source pixel. A box of exactly one pixel is linear interpolation.
//!
//! Resizing libraries want the whole source in one buffer, which would mean a floating-point copy
//! of a large picture, and their box filters take whole pixels, which aliases at ratios like 1.3.

use std::ops::Range;

use crate::{Plane, Rect};

/// The source pixels, and their weights, behind each output pixel along one axis.
struct Axis {
    /// The source pixels that any output pixel reads.
    span: Range<usize>,
    /// How many neighbouring source pixels each output pixel reads.
    taps: usize,
    /// The first of them, counted from the start of `span`.
    starts: Vec<usize>,
    /// `[output pixels, taps]`.
    weights: Vec<f32>,
}

impl Axis {
    fn new(from: f32, to: f32, source: usize, output: usize) -> Self {
        let step = (f64::from(to) - f64::from(from)) / output as f64;
        let reach = step.max(1.0).min(source as f64);
        let left_edge = |index: usize| {
            let centre = f64::from(from) + (index as f64 + 0.5) * step;
            (centre - reach / 2.0).max(0.0).min(source as f64 - reach)
        };
        let lefts: Vec<f64> = (0..output).map(left_edge).collect();
        let touched = |&left: &f64| (left + reach).ceil() as usize - left as usize;
        let taps = lefts.iter().map(touched).max().unwrap_or(1).min(source);

        let mut starts: Vec<usize> = (lefts.iter())
            .map(|&left| (left as usize).min(source - taps))
            .collect();
        let mut weights = Vec::with_capacity(output * taps);
        for (&left, &start) in lefts.iter().zip(&starts) {
            weights.extend((start..start + taps).map(|pixel| {
                let covered = (left + reach).min(pixel as f64 + 1.0) - left.max(pixel as f64);
                (covered.max(0.0) / reach) as f32
            }));
        }
        let first = starts.iter().copied().min().unwrap_or(0);
        let last = starts.iter().copied().max().unwrap_or(0);
        starts.iter_mut().for_each(|start| *start -= first);
        Self {
            span: first..last + taps,
            taps,
            starts,
            weights,
        }
    }

    fn is_copy(&self) -> bool {
        self.taps == 1 && self.starts.iter().copied().eq(0..self.starts.len())
    }

    /// Appends the resampled `line`, which holds the pixels of `span`, to `out`.
    fn apply(&self, line: &[f32], out: &mut Vec<f32>) {
        // Naming the common widths lets the compiler unroll the inner sum.
        match self.taps {
            2 => self.apply_with(2, line, out),
            3 => self.apply_with(3, line, out),
            4 => self.apply_with(4, line, out),
            taps => self.apply_with(taps, line, out),
        }
    }

    #[inline(always)]
    fn apply_with(&self, taps: usize, line: &[f32], out: &mut Vec<f32>) {
        let outputs = self.starts.iter().zip(self.weights.chunks_exact(taps));
        out.extend(outputs.map(|(&start, weights)| {
            let pixels = line[start..start + taps].iter();
            pixels
                .zip(weights)
                .map(|(pixel, weight)| pixel * weight)
                .sum::<f32>()
        }));
    }
}

/// Resamples `region` of a source of `source = (width, height)` pixels to `width` × `height`.
///
/// `read(first, row)` fills `row` with the source's pixels from row-major index `first` onward.
/// Where the region leaves the source, the edge is repeated.
pub(crate) fn resample(
    source: (usize, usize),
    region: Rect,
    (width, height): (usize, usize),
    read: &dyn Fn(usize, &mut [f32]),
) -> Plane {
    if source.0 == 0 || source.1 == 0 || width == 0 || height == 0 {
        return Plane::filled(width, height, 0.0);
    }
    let across = Axis::new(region.x0, region.x1, source.0, width);
    let down = Axis::new(region.y0, region.y1, source.1, height);
    let read_row = |y: usize, row: &mut [f32]| {
        read((down.span.start + y) * source.0 + across.span.start, row);
    };
    let copies_across = across.is_copy();
    if copies_across && down.is_copy() {
        let mut plane = Plane::filled(width, height, 0.0);
        for (y, row) in plane.pixels.chunks_exact_mut(width).enumerate() {
            read_row(y, row);
        }
        return plane;
    }

    let mut pixels = Vec::with_capacity(width * height);
    let mut line = vec![0.0; across.span.len()];
    // Neighbouring output rows share at most two source rows: one odd, one even.
    let mut recent = [(usize::MAX, line.clone()), (usize::MAX, line.clone())];
    for (&start, weights) in down.starts.iter().zip(down.weights.chunks_exact(down.taps)) {
        line.fill(0.0);
        for (y, &weight) in (start..).zip(weights).filter(|(_, weight)| **weight > 0.0) {
            let (held, row) = &mut recent[y % 2];
            if *held != y {
                read_row(y, row);
                *held = y;
            }
            for (sum, pixel) in line.iter_mut().zip(row.iter()) {
                *sum += weight * pixel;
            }
        }
        if copies_across {
            pixels.extend_from_slice(&line);
        } else {
            across.apply(&line, &mut pixels);
        }
    }
    Plane {
        width,
        height,
        pixels,
    }
}
