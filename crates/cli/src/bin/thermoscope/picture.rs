//! What `detect` says about one picture.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Result, ensure};
use thermoscope_dataset::formats::report::{Found, Picture};
use thermoscope_vision::{DecodeError, Detection, Frame, MAX_FILE_BYTES, Rect};

/// A picture file's bytes. One that is over the limit is refused unread.
pub fn read(file: &Path) -> Result<Vec<u8>> {
    let size = fs::metadata(file)?.len();
    ensure!(size <= MAX_FILE_BYTES, DecodeError::FileTooLarge(size));
    Ok(fs::read(file)?)
}

pub fn report<'a>(
    file: &Path,
    frame: &Frame,
    tiles: usize,
    found: &[Detection],
    classes: &'a [String],
) -> Picture<'a> {
    let detections = found
        .iter()
        .map(|found| Found::new(found, frame.temperature(&found.rect), classes));
    Picture {
        image: file.display().to_string(),
        width: frame.width(),
        height: frame.height(),
        input: frame.input().clone().tiled(tiles),
        detections: detections.collect(),
    }
}

pub fn print(picture: &Picture, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "{}: {} found. {}",
        picture.image,
        picture.detections.len(),
        picture.input
    )?;
    for Found {
        class,
        score,
        r#box: Rect { x0, y0, x1, y1 },
        temperature,
    } in &picture.detections
    {
        let heat = temperature
            .map(|heat| format!("  mean {:.1} °C, highest {:.1} °C", heat.mean, heat.max));
        writeln!(
            out,
            "  {class:8} {score:.2}  {x0:.0},{y0:.0},{x1:.0},{y1:.0}{}",
            heat.unwrap_or_default()
        )?;
    }
    Ok(())
}
