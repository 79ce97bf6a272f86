//! A JPEG's segments, which hold what `image` does not report: cameras' own data, and whether
//! the file is whole. (`image` fills in the missing part of a truncated one with grey.)

use super::DecodeError;

const APP1: u8 = 0xE1;
const APP2: u8 = 0xE2;
const APP3: u8 = 0xE3;
const START_OF_SCAN: u8 = 0xDA;
const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
/// Far more than any camera writes; a longer header is not worth remembering.
const MAX_SEGMENTS: usize = 1 << 16;

const TRUNCATED: DecodeError = DecodeError::Truncated("JPEG");

pub(super) struct Jpeg<'a> {
    /// The marker and payload of each segment before the first scan.
    segments: Vec<(u8, &'a [u8])>,
    /// Everything after them.
    scans: &'a [u8],
}

impl<'a> Jpeg<'a> {
    /// `bytes` start with JPEG's two-byte signature.
    pub(super) fn split(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let (mut rest, mut segments) = (&bytes[2..], Vec::new());
        while segments.len() < MAX_SEGMENTS {
            match *rest {
                // Markers that have no payload, and padding between segments.
                [0xFF, 0x00 | 0x01 | 0xD0..=0xD8 | 0xFF, ..] | [..=0xFE, ..] => rest = &rest[1..],
                [0xFF, 0xD9, ..] => {
                    return Err(DecodeError::damaged("JPEG", "it holds no picture"));
                }
                [0xFF, marker, high, low, ..] => {
                    let end = 2 + usize::from(u16::from_be_bytes([high, low])).max(2);
                    let (segment, after) = rest.split_at_checked(end).ok_or(TRUNCATED)?;
                    if marker == START_OF_SCAN {
                        return Ok(Self {
                            segments,
                            scans: after,
                        });
                    }
                    segments.push((marker, &segment[4..]));
                    rest = after;
                }
                _ => return Err(TRUNCATED),
            }
        }
        Err(DecodeError::damaged("JPEG", "its header never ends"))
    }

    /// Refuses a file that lacks its end, or is too short for a picture of this size.
    pub(super) fn check_whole(&self, width: u32, height: u32) -> Result<(), DecodeError> {
        let ends = self.scans.ends_with(&END_OF_IMAGE) || contains(self.scans, &END_OF_IMAGE);
        // No 8×8 block can take less than a bit.
        let shortest = u64::from(width) * u64::from(height) / (64 * 8);
        if ends && self.scans.len() as u64 >= shortest {
            Ok(())
        } else {
            Err(TRUNCATED)
        }
    }

    fn payloads(&self, marker: u8) -> impl Iterator<Item = &'a [u8]> {
        self.segments
            .iter()
            .filter(move |segment| segment.0 == marker)
            .map(|segment| segment.1)
    }

    /// The payloads of the APP1 segments, where FLIR keeps its data.
    pub(super) fn app1(&self) -> impl Iterator<Item = &'a [u8]> {
        self.payloads(APP1)
    }

    /// The maker of the camera, if the file holds radiometric data in a form that is not read.
    pub(super) fn other_radiometric_maker(&self) -> Option<&'static str> {
        let exif = self
            .app1()
            .find(|payload| payload.starts_with(b"Exif\0"))
            .unwrap_or_default();
        // The maker's name comes early, before a thumbnail that could hold any bytes.
        let made_by = |name: &[u8]| contains(&exif[..exif.len().min(1024)], name);
        if made_by(b"DJI\0") && self.payloads(APP3).next().is_some() {
            Some("DJI")
        } else if made_by(b"HIKMICRO") {
            Some("HIKMICRO")
        } else if self
            .payloads(APP2)
            .any(|payload| payload.get(4..10) == Some(b"IJPEG\0"))
        {
            Some("InfiRay")
        } else {
            None
        }
    }
}

fn contains(bytes: &[u8], wanted: &[u8]) -> bool {
    bytes.windows(wanted.len()).any(|window| window == wanted)
}
