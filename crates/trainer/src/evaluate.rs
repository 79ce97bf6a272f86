//! Running a detector over labelled pictures.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use thermoscope_dataset::{Labels, Sample};
use thermoscope_model::{DetectOptions, Detector, LOWEST_SCORE};
use thermoscope_vision::Detection;

const LARGEST_WEIGHTS: u64 = 1 << 30;

/// The bytes of a weights file, or of the last one in a run's folder.
pub fn read_weights(path: &Path) -> Result<Vec<u8>> {
    let file = if path.is_dir() {
        &path.join(crate::folder::LAST)
    } else {
        path
    };
    let read = || {
        ensure!(
            fs::metadata(file)?.len() <= LARGEST_WEIGHTS,
            "a weights file is at most 1 GiB"
        );
        Ok(fs::read(file)?)
    };
    read().with_context(|| file.display().to_string())
}

/// Each picture's labels and its detections down to the lowest score, as AP needs them.
pub fn detect_all(
    detector: &Detector,
    samples: &[Sample],
    size: Option<usize>,
) -> Result<Vec<(Labels, Vec<Detection>)>> {
    let options = DetectOptions {
        threshold: LOWEST_SCORE,
        size,
    };
    let detect = |sample: &Sample| {
        let (frame, labels) = sample.load()?;
        let found = detector.detect_blocking(&frame, &options);
        Ok((
            labels,
            found.with_context(|| sample.image.display().to_string())?,
        ))
    };
    samples.par_iter().map(detect).collect()
}
