//! What `detect` says about one picture.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Result, ensure};
use serde::Serialize;
use thermoscope_vision::{DecodeError, Detection, Frame, Input, MAX_FILE_BYTES, Rect, Temperature};

#[derive(Serialize)]
pub struct Picture<'a> {
    image: String,
    width: usize,
    height: usize,
    input: Input,
    detections: Vec<Found<'a>>,
}

#[derive(Serialize)]
struct Found<'a> {
    class: &'a str,
    score: f32,
    r#box: Rect,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<Temperature>,
}

/// A picture file's bytes. One that is over the limit is refused unread.
pub fn read(file: &Path) -> Result<Vec<u8>> {
    let size = fs::metadata(file)?.len();
    ensure!(size <= MAX_FILE_BYTES, DecodeError::FileTooLarge(size));
    Ok(fs::read(file)?)
}

impl<'a> Picture<'a> {
    pub fn new(
        file: &Path,
        frame: &Frame,
        tiles: usize,
        found: &[Detection],
        classes: &'a [String],
    ) -> Self {
        let detections = found.iter().map(|found| Found {
            class: &classes[found.class],
            score: found.score,
            r#box: found.rect,
            temperature: frame.temperature(&found.rect),
        });
        Self {
            image: file.display().to_string(),
            width: frame.width(),
            height: frame.height(),
            input: frame.input().clone().tiled(tiles),
            detections: detections.collect(),
        }
    }

    pub fn print(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "{}: {} found. {}",
            self.image,
            self.detections.len(),
            self.input
        )?;
        for Found {
            class,
            score,
            r#box: Rect { x0, y0, x1, y1 },
            temperature,
        } in &self.detections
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
}
