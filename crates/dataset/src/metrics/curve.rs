//! The precision and recall of a ranked list of hits and false alarms.

pub(super) struct Curve {
    objects: usize,
    /// For each hit in rank order, how many false alarms rank above it.
    false_alarms: Vec<usize>,
    /// For each hit, the best precision at its recall or any higher one.
    envelope: Vec<f64>,
}

impl Curve {
    pub(super) fn new(ranked_hits: impl Iterator<Item = bool>, objects: usize) -> Self {
        let ranks = ranked_hits
            .enumerate()
            .filter_map(|(rank, hit)| hit.then_some(rank));
        let false_alarms: Vec<_> = ranks.enumerate().map(|(hits, rank)| rank - hits).collect();
        let mut envelope: Vec<_> = (1..)
            .zip(&false_alarms)
            .map(|(hits, wrong): (usize, _)| hits as f64 / (hits + wrong) as f64)
            .collect();
        for hit in (1..envelope.len()).rev() {
            envelope[hit - 1] = envelope[hit - 1].max(envelope[hit]);
        }
        Self {
            objects,
            false_alarms,
            envelope,
        }
    }

    pub(super) fn objects(&self) -> usize {
        self.objects
    }

    pub(super) fn found(&self) -> usize {
        self.envelope.len()
    }

    fn recall(&self, hits: usize) -> f64 {
        hits as f64 / self.objects as f64
    }

    /// The area under the envelope.
    pub(super) fn area(&self) -> Option<f64> {
        (self.objects > 0).then(|| {
            self.envelope
                .iter()
                .fold(0.0, |sum, precision| sum + precision)
                / self.objects as f64
        })
    }

    /// The envelope at evenly spaced recalls from 0 to 1.
    pub(super) fn precisions(&self, points: usize) -> impl Iterator<Item = f64> {
        // Multiplying by the step rounds as NumPy does in the reference tools.
        let step = 1.0 / (points - 1) as f64;
        let mut hits = 1;
        let precision = move |point: usize| {
            while hits <= self.found() && self.recall(hits) < point as f64 * step {
                hits += 1;
            }
            self.envelope.get(hits - 1).copied().unwrap_or(0.0)
        };
        (0..points).map(precision)
    }

    /// The mean of [`Self::precisions`].
    pub(super) fn sampled_precision(&self, points: usize) -> Option<f64> {
        (self.objects > 0).then(|| self.precisions(points).sum::<f64>() / points as f64)
    }

    /// The geometric mean of the miss rate at nine false-alarm rates, from 0.01 to 1 a picture.
    pub(super) fn log_average_miss_rate(&self, frames: usize) -> Option<f64> {
        let log_miss = |point: i32| {
            let rate = 10f64.powf(f64::from(point) / 4.0 - 2.0);
            let hits = self
                .false_alarms
                .partition_point(|&wrong| wrong as f64 / frames as f64 <= rate);
            (1.0 - self.recall(hits)).max(1e-10).ln()
        };
        (self.objects > 0).then(|| ((0..9).map(log_miss).sum::<f64>() / 9.0).exp())
    }
}
