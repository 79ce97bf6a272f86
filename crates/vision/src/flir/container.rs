//! FLIR's FFF container: a header, a directory, and records that each have their own byte order.
//! The layout is the one that ExifTool documents.

use std::io::Cursor;

use image::codecs::png::PngDecoder;
use image::{ColorType, ImageDecoder, Limits};

use super::{Calibration, Radiometry};
use crate::Frame;

/// Several times the pixels of the largest thermal sensor.
const MAX_RAW_PIXELS: usize = 1 << 24;

const RAW_RECORD: u16 = 0x01;
const CAMERA_RECORD: u16 = 0x20;
const ENTRY_BYTES: usize = 32;

/// What is wrong with the data, as a phrase.
type Result<T> = std::result::Result<T, &'static str>;

/// Reads the measurement from a JPEG's APP1 segments; `None` if none of them is FLIR's.
pub(crate) fn read<'a>(app1: impl Iterator<Item = &'a [u8]>) -> Option<Result<Radiometry>> {
    // Each piece starts with a version, its own index and the last index.
    let pieces =
        app1.filter_map(|segment| segment.strip_prefix(b"FLIR\0")?.split_first_chunk::<3>());
    let mut pieces: Vec<_> = pieces
        .map(|(&[_, index, last], data)| (index, last, data))
        .collect();
    let last = pieces.first()?.1;
    pieces.sort_by_key(|piece| piece.0);
    if !pieces.iter().map(|piece| piece.0).eq(0..=last) {
        return Some(Err("some of its segments are missing"));
    }
    let pieces: Vec<&[u8]> = pieces.iter().map(|piece| piece.2).collect();
    Some(parse(&pieces.concat()))
}

fn parse(bytes: &[u8]) -> Result<Radiometry> {
    if !bytes.starts_with(b"FFF\0") && !bytes.starts_with(b"AFF\0") {
        return Err("its header is unknown");
    }
    let file = Fields::new(bytes, |file| {
        file.u32(0x14)
            .is_ok_and(|version| (100..200).contains(&version))
    });
    let raw = raw_frame(record(file, RAW_RECORD)?.ok_or("it holds no sensor values")?)?;
    let calibration = calibration(record(file, CAMERA_RECORD)?.ok_or("it holds no calibration")?)?;
    let usable = |(x, y)| {
        calibration
            .celsius(raw.value(x * raw.width() / 8, y * raw.height() / 8))
            .is_some()
    };
    if !(0..64).map(|spot| (spot % 8, spot / 8)).any(usable) {
        return Err("its calibration gives no temperatures");
    }
    Ok(Radiometry { raw, calibration })
}

/// The first record of this kind.
fn record(file: Fields<'_>, kind: u16) -> Result<Option<Fields<'_>>> {
    let directory = file.slice(file.u32(0x18)?, file.u32(0x1C)?.saturating_mul(ENTRY_BYTES))?;
    for bytes in directory.as_chunks::<ENTRY_BYTES>().0 {
        let entry = Fields { bytes, ..file };
        if entry.u16(0)? == kind {
            let bytes = file.slice(entry.u32(0x0C)?, entry.u32(0x10)?)?;
            return Ok(Some(Fields::new(bytes, |record| {
                record.u16(0).is_ok_and(|mark| mark < 0x100)
            })));
        }
    }
    Ok(None)
}

fn raw_frame(record: Fields<'_>) -> Result<Frame> {
    let (width, height) = (usize::from(record.u16(2)?), usize::from(record.u16(4)?));
    let count = width * height;
    if !(1..=MAX_RAW_PIXELS).contains(&count) {
        return Err("its size is impossible");
    }
    let data = record.bytes.get(0x20..).unwrap_or_default();
    let values = if data.starts_with(b"\x89PNG") {
        smoother_byte_order(png_values(data, width, height).ok_or("its PNG is unreadable")?)
    } else {
        (0..count)
            .map(|index| record.u16(0x20 + 2 * index))
            .collect::<Result<_>>()?
    };
    Ok(Frame::from_u16(width, height, values))
}

fn png_values(png: &[u8], width: usize, height: usize) -> Option<Vec<u16>> {
    let mut limits = Limits::default();
    limits.max_alloc = Some(2 * MAX_RAW_PIXELS as u64);
    let decoder = PngDecoder::with_limits(Cursor::new(png), limits).ok()?;
    if decoder.dimensions() != (width as u32, height as u32)
        || decoder.color_type() != ColorType::L16
    {
        return None;
    }
    let mut values = vec![0u16; width * height];
    decoder
        .read_image(bytemuck::cast_slice_mut(&mut values))
        .ok()?;
    Some(values)
}

/// Most cameras, but not all, write their PNG in the wrong byte order, and nothing says which.
/// In the wrong order, noise in the low byte becomes huge jumps.
fn smoother_byte_order(values: Vec<u16>) -> Vec<u16> {
    let roughness = |values: &[u16]| -> u64 {
        values
            .windows(2)
            .map(|pair| u64::from(pair[0].abs_diff(pair[1])))
            .sum()
    };
    let swapped: Vec<u16> = values.iter().map(|value| value.swap_bytes()).collect();
    if roughness(&values) < roughness(&swapped) {
        values
    } else {
        swapped
    }
}

fn calibration(record: Fields<'_>) -> Result<Calibration> {
    // Some cameras store a percentage, and some leave an absent window as zero.
    let (humidity, window) = (record.f32(0x3C)?, record.f32(0x34)?);
    Ok(Calibration {
        planck_r1: record.f32(0x58)?,
        planck_r2: record.f32(0x30C)?,
        planck_b: record.f32(0x5C)?,
        planck_f: record.f32(0x60)?,
        planck_o: i32::from_be_bytes(record.array(0x308)?),
        emissivity: record.f32(0x20)?,
        reflected_temperature: record.f32(0x28)?,
        distance: record.f32(0x24)?,
        air_temperature: record.f32(0x2C)?,
        humidity: if humidity > 2.0 {
            humidity / 100.0
        } else {
            humidity
        },
        air_alpha: [record.f32(0x70)?, record.f32(0x74)?],
        air_beta: [record.f32(0x78)?, record.f32(0x7C)?],
        air_x: record.f32(0x80)?,
        window_temperature: record.f32(0x30)?,
        window_transmission: if window > 0.0 { window } else { 1.0 },
    })
}

/// Bounds-checked numbers at fixed offsets.
#[derive(Clone, Copy)]
struct Fields<'a> {
    bytes: &'a [u8],
    big_endian: bool,
}

impl<'a> Fields<'a> {
    const SHORT: &'static str = "it is cut short";

    /// Big-endian if the bytes make sense that way.
    fn new(bytes: &'a [u8], makes_sense: impl Fn(Self) -> bool) -> Self {
        Self {
            bytes,
            big_endian: makes_sense(Self {
                bytes,
                big_endian: true,
            }),
        }
    }

    fn slice(&self, at: usize, len: usize) -> Result<&'a [u8]> {
        self.bytes
            .get(at..at.saturating_add(len))
            .ok_or(Self::SHORT)
    }

    /// A number's bytes, most significant first.
    fn array<const N: usize>(&self, at: usize) -> Result<[u8; N]> {
        let mut bytes = *self.slice(at, N)?.first_chunk::<N>().ok_or(Self::SHORT)?;
        if !self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    fn u16(&self, at: usize) -> Result<u16> {
        self.array(at).map(u16::from_be_bytes)
    }

    fn u32(&self, at: usize) -> Result<usize> {
        self.array(at)
            .map(|bytes| u32::from_be_bytes(bytes) as usize)
    }

    fn f32(&self, at: usize) -> Result<f32> {
        self.array(at).map(f32::from_be_bytes)
    }
}
