//! Writes FLIR radiometric JPEGs.

use image::{ImageBuffer, ImageFormat, Luma};
use thermoscope_vision::{Palette, Plane};

use crate::fixtures::{jpeg, save, with_segments};

const PLANCK: [f32; 4] = [14985.93, 0.011283217, 1398.1, 1.0];
const PLANCK_O: i32 = -6233;

/// The raw value of a black body.
pub fn raw_value(celsius: f32) -> f32 {
    let [r1, r2, b, f] = PLANCK;
    r1 / (r2 * ((b / (celsius + 273.15)).exp() - f)) - PLANCK_O as f32
}

/// The temperature that a plane's value stands for.
pub fn celsius(value: f32) -> f32 {
    40.0 * value - 5.0
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Plain,
    Png,
    SwappedPng,
}

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub storage: Storage,
    pub big_endian: bool,
    pub emissivity: f32,
}

pub const CAMERA: Camera = Camera {
    storage: Storage::Plain,
    big_endian: false,
    emissivity: 1.0,
};

impl Camera {
    /// The raw values of a scene of black bodies.
    pub fn counts(plane: &Plane) -> Vec<u16> {
        plane
            .pixels
            .iter()
            .map(|&value| raw_value(celsius(value)).round() as u16)
            .collect()
    }

    /// A file with `sensor` as its raw data and `shown` as its preview.
    pub fn file(&self, sensor: &Plane, shown: &Plane) -> Vec<u8> {
        with_segments(
            &jpeg(&Palette::Iron.paint(shown).into()),
            &segments(&self.container(sensor)),
        )
    }

    pub fn container(&self, sensor: &Plane) -> Vec<u8> {
        let (mut head, mut body) = (vec![0; 0x80], Vec::new());
        head[..4].copy_from_slice(b"FFF\0");
        for (at, value) in [(0x14, 100u32), (0x18, 0x40), (0x1C, 2)] {
            self.put(&mut head, at, value.to_le_bytes());
        }
        for (entry, kind, record) in [
            (0x40, 0x20u16, self.calibration()),
            (0x60, 1, self.raw(sensor)),
        ] {
            self.put(&mut head, entry, kind.to_le_bytes());
            self.put(
                &mut head,
                entry + 0x0C,
                (0x80 + body.len() as u32).to_le_bytes(),
            );
            self.put(&mut head, entry + 0x10, (record.len() as u32).to_le_bytes());
            body.extend(record);
        }
        [head, body].concat()
    }

    fn calibration(&self) -> Vec<u8> {
        let mut record = vec![0; 0x310];
        let [r1, r2, b, f] = PLANCK;
        let conditions = [
            (0x20, self.emissivity),
            (0x28, 293.15),
            (0x2C, 293.15),
            (0x30, 293.15),
            (0x34, 1.0),
        ];
        for (at, value) in
            conditions
                .into_iter()
                .chain([(0x58, r1), (0x30C, r2), (0x5C, b), (0x60, f)])
        {
            self.put(&mut record, at, value.to_le_bytes());
        }
        self.put(&mut record, 0, 2u16.to_le_bytes());
        self.put(&mut record, 0x308, PLANCK_O.to_le_bytes());
        record
    }

    fn raw(&self, sensor: &Plane) -> Vec<u8> {
        let mut counts = Self::counts(sensor);
        let mut words = vec![0; 16];
        words[..3].copy_from_slice(&[2, sensor.width as u16, sensor.height as u16]);
        let mut png = Vec::new();
        if self.storage == Storage::Plain {
            words.extend(counts);
        } else {
            if self.storage == Storage::SwappedPng {
                counts
                    .iter_mut()
                    .for_each(|count| *count = count.swap_bytes());
            }
            let image = ImageBuffer::<Luma<u16>, _>::from_raw(
                sensor.width as u32,
                sensor.height as u32,
                counts,
            );
            png = save(&image.unwrap().into(), ImageFormat::Png);
        }
        words
            .into_iter()
            .flat_map(|word| self.ordered(word.to_le_bytes()))
            .chain(png)
            .collect()
    }

    fn ordered<const N: usize>(&self, mut little_endian: [u8; N]) -> [u8; N] {
        if self.big_endian {
            little_endian.reverse();
        }
        little_endian
    }

    fn put<const N: usize>(&self, record: &mut [u8], at: usize, little_endian: [u8; N]) {
        record[at..at + N].copy_from_slice(&self.ordered(little_endian));
    }
}

/// The container, split over APP1 segments.
pub fn segments(container: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let pieces = container.chunks(1001);
    let last = pieces.len() as u8 - 1;
    (0..)
        .zip(pieces)
        .map(|(index, piece)| {
            (
                0xE1,
                [b"FLIR\0\x01".as_slice(), &[index, last], piece].concat(),
            )
        })
        .collect()
}
