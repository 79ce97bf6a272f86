//! Running a detector over labelled pictures.

use std::{
    fs,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::{Context, Result, ensure};
use thermoscope_dataset::{Classes, Dataset, Labels, Sample};
use thermoscope_model::{DetectOptions, Detector, LARGEST_WEIGHTS, LOWEST_SCORE};
use thermoscope_vision::{Detection, Frame};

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

/// These classes, with the built-in aliases and those in a file.
pub fn class_table(names: &[String], aliases: Option<&Path>) -> Result<Classes> {
    Ok(aliases
        .into_iter()
        .try_fold(Classes::new(names), Classes::with_alias_file)?)
}

/// Opens a dataset, and says on standard error what it holds.
pub fn open_dataset(path: &Path, classes: &Classes, full_depth: bool) -> Result<Dataset> {
    let mut dataset = Dataset::open(path, classes)?;
    eprintln!("{}", dataset.summary);
    if full_depth {
        dataset.use_full_depth();
    }
    Ok(dataset)
}

/// Maps `items` in order, one on each core at a time. A core that has run out helps with the
/// layers of the others.
///
/// Were they tasks of the kernels' pool, a thread that waited for a layer would take up another
/// picture, and memory would grow with the number of pictures begun.
pub fn map_pictures<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        Some((index, work(items.get(index)?)))
    };
    let each = rayon::broadcast(|_| std::iter::from_fn(take).collect::<Vec<_>>());
    let mut done: Vec<_> = each.into_iter().flatten().collect();
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Each picture's labels and its detections down to the lowest score, as AP needs them. The
/// detector sees what `change` makes of the frame.
pub fn detect_all(
    detector: &Detector,
    samples: &[Sample],
    options: &DetectOptions,
    change: impl Fn(Frame) -> Result<Frame> + Sync,
) -> Result<Vec<(Labels, Vec<Detection>)>> {
    let options = DetectOptions {
        threshold: LOWEST_SCORE,
        ..*options
    };
    let detect = |sample: &Sample| {
        let (frame, labels) = sample.load()?;
        let found = change(frame).and_then(|frame| Ok(detector.detect_blocking(&frame, &options)?));
        Ok((
            labels,
            found.with_context(|| sample.image.display().to_string())?,
        ))
    };
    map_pictures(samples, detect).into_iter().collect()
}
