//! Decoded pictures that are kept for their next turn. A GPU takes crops faster than files decode.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use burn::tensor::Device;
use thermoscope_dataset::{Error, Sample, augment::Picture};

/// The pixels that are kept for a GPU: 1 GB of 8-bit frames.
const FOR_A_GPU: usize = 1_000_000_000;

/// Keeps the pictures that it is first asked for, until it is full.
#[derive(Default)]
pub(crate) struct Shelf(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    /// By set and place in it.
    pictures: HashMap<(usize, usize), Picture>,
    room: usize,
}

impl Shelf {
    pub fn for_device(device: &Device) -> Self {
        Self::new(if *device == Device::flex() {
            0
        } else {
            FOR_A_GPU
        })
    }

    fn new(pixels: usize) -> Self {
        Self(Mutex::new(Contents {
            room: pixels,
            ..Contents::default()
        }))
    }

    pub fn load(&self, key: (usize, usize), sample: &Sample) -> Result<Picture, Error> {
        let contents = || self.0.lock().expect("no thread panics with the lock");
        if let Some(picture) = contents().pictures.get(&key) {
            return Ok(picture.clone());
        }
        let picture = Arc::new(sample.load()?);
        let (mut contents, pixels) = (contents(), picture.0.width() * picture.0.height());
        if pixels <= contents.room && contents.pictures.insert(key, picture.clone()).is_none() {
            contents.room -= pixels;
        }
        Ok(picture)
    }
}

#[cfg(test)]
mod tests {
    use thermoscope_dataset::{Classes, Dataset, synth};

    use super::*;

    #[test]
    fn only_as_many_pixels_are_kept_as_there_is_room_for() {
        let folder = tempfile::tempdir().unwrap();
        synth::write(folder.path(), 5, 0).unwrap();
        let samples = Dataset::open(folder.path(), &Classes::street())
            .unwrap()
            .train;
        let shelf = Shelf::new(2 * 640 * 512);
        let load = || (0..3).map(|index| shelf.load((0, index), &samples[index]).unwrap());
        let first: Vec<_> = load().collect();
        let kept = load()
            .zip(&first)
            .map(|(again, first)| Arc::ptr_eq(&again, first));
        assert!(kept.eq([true, true, false]));
    }
}
