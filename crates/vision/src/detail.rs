//! Telling a picture with many pixels from one that was only enlarged.

use crate::{Frame, Plane, Rect};

/// Patches are taken on a grid of this many across and down.
const GRID: usize = 8;
/// A patch's side, in grains.
const SIDE: usize = 96;
/// How many of them are heard, the busiest first. Sky and road show only noise.
const JURY: usize = GRID * GRID / 3;
/// A patch is smooth if its bends over 2 grains are under this share of those over 8. Thermal
/// cameras' own frames have 0.3 to 0.8, and 0.1 to 0.3 when they are enlarged four times.
const SMOOTH: f64 = 0.28;
/// A step between two lines is a seam if its energy is this many times that of the steps beside it.
/// A lens spreads a real edge over several lines.
const SEAM: f64 = 3.0;
/// A patch is blocky if, both across and down, it has this many seams,
const FEWEST_SEAMS: usize = 4;
/// with this share of all its steps' energy. The blocks of a poor JPEG have up to 0.2.
const BLOCKY: f64 = 0.3;

impl Frame {
    /// Whether a copy with one pixel for each `grain` of this frame's would look enlarged, by
    /// interpolation or by repeating pixels. In doubt, it would not.
    pub fn looks_enlarged(&self, grain: usize) -> bool {
        let side = SIDE * grain;
        if self.width().min(self.height()) < side {
            return false;
        }
        let start = |index, length| (index * (length - side) / (GRID - 1)) as f32;
        let patch = |index| {
            let (x, y) = (index % GRID, index / GRID);
            let region = Rect::from_size(side, side)
                .translate(start(x, self.width()), start(y, self.height()));
            (bends(&self.resampled(region, SIDE / 8, SIDE / 8)), region)
        };
        let mut patches: Vec<_> = (0..GRID * GRID).map(patch).collect();
        patches.sort_by(|a, b| b.0.total_cmp(&a.0));
        let agrees = |&&(coarse, region): &&(f64, Rect)| {
            bends(&self.resampled(region, SIDE / 2, SIDE / 2)) < SMOOTH * coarse
                || is_blocky(&self.resampled(region, SIDE, SIDE))
        };
        2 * patches[..JURY].iter().filter(agrees).count() > JURY
    }
}

/// The rows of a square patch, and then its columns.
fn lines(patch: &Plane) -> [Vec<Vec<f64>>; 2] {
    let side = patch.width;
    [[side, 1], [1, side]].map(|[across, along]| {
        let pixel = |line: usize, at: usize| f64::from(patch.pixels[line * across + at * along]);
        let line = |line| (0..side).map(|at| pixel(line, at)).collect();
        (0..side).map(line).collect()
    })
}

/// The root mean square of the second differences.
fn bends(patch: &Plane) -> f64 {
    let lines = lines(patch);
    let threes = lines.iter().flatten().flat_map(|line| line.array_windows());
    let squares: Vec<f64> = threes.map(|[a, b, c]| (a + c - 2.0 * b).powi(2)).collect();
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

fn is_blocky(patch: &Plane) -> bool {
    let step = |[one, next]: &[Vec<f64>; 2]| {
        let squares = one.iter().zip(next).map(|(a, b)| (a - b).powi(2));
        squares.sum()
    };
    lines(patch).iter().all(|lines| {
        let steps: Vec<f64> = lines.array_windows().map(step).collect();
        let seam =
            |&[before, step, after]: &[f64; 3]| (step > SEAM * before.max(after)).then_some(step);
        let seams: Vec<f64> = steps.array_windows().filter_map(seam).collect();
        let [sharp, all] = [&seams, &steps].map(|steps| steps.iter().sum::<f64>());
        seams.len() >= FEWEST_SEAMS && sharp > BLOCKY * all
    })
}
