//! A detector on this worker's device, and the work that it does.

use burn::tensor::Device;
use js_sys::{ArrayBuffer, Uint8Array};
use thermoscope_model::{DetectOptions, Detector, LOWEST_SCORE, Tiling};
use thermoscope_vision::{DecodeOptions, Detection, Frame, RgbaImage, Shades, decode_pixels};
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, ImageBitmap, OffscreenCanvas};

use crate::js::describe;
use crate::picture::{decode, paint, read, to_bitmap};
use crate::protocol::{Findings, Object, OrRefused, Overrides, Seen, Source};
use crate::worker::scope;

pub(super) struct Session {
    detector: Detector,
}

impl Session {
    pub async fn open(weights: &ArrayBuffer) -> Result<Self, String> {
        let weights = Uint8Array::new(weights).to_vec();
        let device = open_device(&weights).await?;
        let detector =
            Detector::from_bytes(&weights, &device).map_err(|error| error.to_string())?;
        Ok(Self { detector })
    }

    pub fn classes(&self) -> &[String] {
        self.detector.classes()
    }

    /// The milliseconds that a made-up frame takes, at its own size.
    pub async fn rehearse(&self, width: usize, height: usize) -> Result<f64, String> {
        let pattern = (0..width * height).map(|index| ((index % width) ^ (index / width)) as u8);
        let frame = Frame::from_u8(width, height, pattern.collect());
        let start = now();
        self.run(&frame, &options(Some(width.max(height)), false))
            .await?;
        Ok(now() - start)
    }

    pub async fn detect(
        &self,
        source: Source,
        overrides: Overrides,
        shades: Option<Shades>,
    ) -> Result<OrRefused<Seen>, String> {
        let read_as = overrides.read_as;
        let opened = match source {
            Source::File(file) => read(&file).await.and_then(|bytes| {
                let start = now();
                let frame = decode(&bytes, read_as)?;
                Ok((start, paint(&bytes, &frame, shades)?, frame))
            }),
            Source::Frame(bitmap) => {
                let start = now();
                pixels(&bitmap).map_err(describe).map(|image| {
                    let frame = decode_pixels(image.clone(), &DecodeOptions { read_as });
                    let image = shades.map_or(image, |shades| shades.paint(&frame));
                    (start, image, frame)
                })
            }
        };
        let (start, image, frame) = match opened {
            Ok(opened) => opened,
            Err(reason) => return Ok(Err(reason)),
        };
        let options = options(overrides.size, overrides.tiles);
        let objects = self.run(&frame, &options).await?.into_iter();
        let tiles = self.detector.tiles(&frame, &options).len();
        let object = |found: Detection| Object {
            found,
            temperature: frame.temperature(&found.rect),
        };
        Ok(Ok(Seen {
            findings: Findings {
                width: frame.width(),
                height: frame.height(),
                input: frame.input().clone().tiled(tiles),
                objects: objects.map(object).collect(),
            },
            picture: to_bitmap(&image).await?,
            milliseconds: now() - start,
        }))
    }

    async fn run(&self, frame: &Frame, options: &DetectOptions) -> Result<Vec<Detection>, String> {
        let detections = self.detector.detect(frame, options).await;
        detections.map_err(|error| error.to_string())
    }
}

/// The page gets every score, so that neither the slider nor AP needs new inference.
fn options(size: Option<usize>, tiles: bool) -> DetectOptions {
    DetectOptions {
        threshold: LOWEST_SCORE,
        size,
        tiling: if tiles { Tiling::Auto } else { Tiling::Off },
    }
}

#[cfg(not(feature = "webgpu"))]
async fn open_device(_weights: &[u8]) -> Result<Device, String> {
    Ok(Device::flex())
}

/// A shader that fails only leaves stale numbers behind, so the device must first give a known answer.
#[cfg(feature = "webgpu")]
async fn open_device(weights: &[u8]) -> Result<Device, String> {
    let device = Device::wgpu_options().init_async().await;
    let device = device.map_err(|error| error.to_string())?;
    let checked = thermoscope_model::check_device(weights, &device).await;
    checked.map_err(|error| error.to_string())?;
    Ok(device)
}

/// Reads a bitmap, and closes it.
fn pixels(bitmap: &ImageBitmap) -> Result<RgbaImage, JsValue> {
    let (width, height) = (bitmap.width(), bitmap.height());
    let context = OffscreenCanvas::new(width, height)?.get_context("2d")?;
    let context: CanvasRenderingContext2d = context.ok_or("there is no canvas")?.unchecked_into();
    context.draw_image_with_image_bitmap(bitmap, 0.0, 0.0)?;
    bitmap.close();
    let pixels = context.get_image_data(0.0, 0.0, width.into(), height.into())?;
    Ok(RgbaImage::from_raw(width, height, pixels.data().0).ok_or("a frame is cut short")?)
}

fn now() -> f64 {
    scope().performance().expect("workers have a clock").now()
}
