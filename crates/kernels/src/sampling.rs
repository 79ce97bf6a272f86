//! Where RoI Align reads a map.

/// A region of one picture of a batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roi {
    /// The picture's index.
    pub picture: usize,
    /// `x0, y0, x1, y1` in the pixels of the network's input.
    pub corners: [f32; 4],
}

/// How a region is cut up and sampled.
#[derive(Clone, Copy, Debug)]
pub struct Bins {
    /// Bins along each side.
    pub side: usize,
    /// Evenly spaced bilinear samples along each side of a bin, which are averaged.
    pub samples: usize,
    /// Input pixels per pixel of the map.
    pub stride: f32,
}

/// One pixel of the map, counted through the batch, and its share of a bin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tap {
    pub pixel: usize,
    pub weight: f32,
}

impl Bins {
    pub(crate) fn count(self) -> usize {
        self.side * self.side
    }

    pub(crate) fn taps_per_bin(self) -> usize {
        4 * self.samples * self.samples
    }

    /// The taps of each region's bins, row by row.
    pub(crate) fn taps(self, rois: &[Roi], map @ [_, height, width, _]: [usize; 4]) -> Vec<Tap> {
        let mut taps = Vec::with_capacity(rois.len() * self.count() * self.taps_per_bin());
        for roi @ &Roi { picture, .. } in rois {
            let [rows, columns] = self.axes(roi, map);
            for rows in rows.chunks(2 * self.samples) {
                for columns in columns.chunks(2 * self.samples) {
                    for row in rows {
                        taps.extend(columns.iter().map(|column| Tap {
                            pixel: (picture * height + row.pixel) * width + column.pixel,
                            weight: row.weight * column.weight,
                        }));
                    }
                }
            }
        }
        taps
    }

    /// The same weights, which are a product of one along each axis: `[rois, side, pictures · height]`
    /// for the bins' rows and `[rois, side, width]` for their columns.
    pub(crate) fn matrices(
        self,
        rois: &[Roi],
        [pictures, height, width, _]: [usize; 4],
    ) -> [Vec<f32>; 2] {
        let (mut rows, mut columns) = (Vec::new(), Vec::new());
        let append = |matrix: &mut Vec<f32>, taps: Vec<Tap>, first: usize, len: usize| {
            for taps in taps.chunks(2 * self.samples) {
                let start = matrix.len();
                matrix.resize(start + len, 0.0);
                taps.iter()
                    .for_each(|tap| matrix[start + first + tap.pixel] += tap.weight);
            }
        };
        for &Roi {
            picture,
            corners: [x0, y0, x1, y1],
        } in rois
        {
            append(
                &mut rows,
                self.along(y0, y1, height),
                picture * height,
                pictures * height,
            );
            append(&mut columns, self.along(x0, x1, width), 0, width);
        }
        [rows, columns]
    }

    /// The taps of a region's rows and of its columns, each counted within its picture.
    pub(crate) fn axes(self, roi: &Roi, [pictures, height, width, _]: [usize; 4]) -> [Vec<Tap>; 2] {
        assert!(roi.picture < pictures, "a region lies outside the batch");
        let [x0, y0, x1, y1] = roi.corners;
        [self.along(y0, y1, height), self.along(x0, x1, width)]
    }

    /// The two neighbours of each sample along one axis.
    fn along(self, start: f32, end: f32, size: usize) -> Vec<Tap> {
        let count = self.side * self.samples;
        let step = (end - start) / self.stride / count as f32;
        let neighbours = |index: usize| {
            let at = start / self.stride - 0.5 + (index as f32 + 0.5) * step;
            let (at, share) = match (-1.0..=size as f32).contains(&at) {
                true => (at.clamp(0.0, (size - 1) as f32), 1.0 / self.samples as f32),
                false => (0.0, 0.0),
            };
            let (low, beyond) = (at as usize, at.fract());
            [
                Tap {
                    pixel: low,
                    weight: share * (1.0 - beyond),
                },
                Tap {
                    pixel: (low + 1).min(size - 1),
                    weight: share * beyond,
                },
            ]
        };
        (0..count).flat_map(neighbours).collect()
    }
}
