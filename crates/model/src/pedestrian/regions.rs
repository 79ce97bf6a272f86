//! Where the objects of a confidence map are centred.

/// One class's logits. A pixel is confident above 0, which is a probability of one half.
pub(super) struct Confidence<'a> {
    pub values: &'a [f32],
    pub width: usize,
    pub height: usize,
}

impl Confidence<'_> {
    /// The pixel and the eight round it.
    fn around(&self, pixel: usize) -> impl Iterator<Item = usize> {
        let near = |at: usize, size: usize| at.saturating_sub(1)..size.min(at + 2);
        let (x, y) = (pixel % self.width, pixel / self.width);
        near(y, self.height).flat_map(move |y| near(x, self.width).map(move |x| y * self.width + x))
    }

    /// The centroid of each 8-connected region of confident pixels, which is the centre of the
    /// ellipse that has the region's moments.
    pub fn centroids(&self) -> Vec<usize> {
        self.centres(self.values.iter().map(|&logit| logit > 0.0).collect())
    }

    /// Each confident local maximum; of a flat one, its middle.
    pub fn peaks(&self) -> Vec<usize> {
        let is_peak = |(pixel, &logit): (usize, &f32)| {
            logit > 0.0 && self.around(pixel).all(|other| self.values[other] <= logit)
        };
        self.centres(self.values.iter().enumerate().map(is_peak).collect())
    }

    fn centres(&self, mut open: Vec<bool>) -> Vec<usize> {
        let mut centres = Vec::new();
        for first in 0..open.len() {
            if !std::mem::take(&mut open[first]) {
                continue;
            }
            let (mut waiting, mut count, mut x, mut y) = (vec![first], 0_u64, 0, 0);
            while let Some(pixel) = waiting.pop() {
                (count, x, y) = (
                    count + 1,
                    x + (pixel % self.width) as u64,
                    y + (pixel / self.width) as u64,
                );
                waiting.extend(
                    self.around(pixel)
                        .filter(|&other| std::mem::take(&mut open[other])),
                );
            }
            let mean = |sum: u64| ((sum + count / 2) / count) as usize;
            centres.push(mean(y) * self.width + mean(x));
        }
        centres
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn touching_regions_have_one_centroid_but_two_peaks() {
        let values = [
            [3.0, 0.0, 0.0, 0.0, 1.0],
            [0.0, 1.0, 0.0, 0.0, 0.0],
            [0.0, 0.0, 2.0, 0.0, -1.0],
        ];
        let map = Confidence {
            values: values.as_flattened(),
            width: 5,
            height: 3,
        };
        assert_eq!(map.centroids(), [6, 4]);
        assert_eq!(map.peaks(), [0, 4, 12]);
    }
}
