//! A detector on this worker's device, and the work that it does.

use burn::tensor::Device;
use js_sys::{ArrayBuffer, Uint8Array};
use thermoscope_model::{DetectOptions, Detector, Tiling};
use thermoscope_vision::{
    DecodeError, DecodeOptions, Detection, Frame, MAX_FILE_BYTES, RgbaImage, class_colour,
    decode_with, preview,
};
use wasm_bindgen::Clamped;
use web_sys::{File, ImageBitmap, ImageData};

use super::scope;
use crate::js::{describe, settle};
use crate::protocol::{Object, Overrides, Picture, Reply};

pub(super) struct Session {
    detector: Detector,
    threshold: f32,
}

impl Session {
    pub async fn open(weights: &ArrayBuffer, threshold: f32) -> Result<Self, String> {
        let weights = Uint8Array::new(weights).to_vec();
        let device = open_device(&weights).await?;
        let detector =
            Detector::from_bytes(&weights, &device).map_err(|error| error.to_string())?;
        Ok(Self {
            detector,
            threshold,
        })
    }

    /// The milliseconds that a made-up frame takes, at its own size.
    pub async fn rehearse(&self, width: usize, height: usize) -> Result<f64, String> {
        let pattern = (0..width * height).map(|index| ((index % width) ^ (index / width)) as u8);
        let frame = Frame::from_u8(width, height, pattern.collect());
        let start = now();
        self.run(&frame, &self.options(Some(width.max(height)), false))
            .await?;
        Ok(now() - start)
    }

    /// An error is the detector's fault; a bad file gives [`Reply::Refused`].
    pub async fn detect(
        &self,
        file: &File,
        Overrides { read_as, tiles }: Overrides,
    ) -> Result<Reply, String> {
        let bytes = match read(file).await {
            Ok(bytes) => bytes,
            Err(reason) => return Ok(Reply::Refused(reason)),
        };
        let start = now();
        let decoded = decode_with(&bytes, &DecodeOptions { read_as })
            .and_then(|frame| Ok((preview(&bytes, &frame)?, frame)));
        let (image, frame) = match decoded {
            Ok(decoded) => decoded,
            Err(error) => return Ok(Reply::Refused(error.to_string())),
        };
        let options = self.options(None, tiles);
        let detections = self.run(&frame, &options).await?;
        let objects = detections.iter().map(|found| Object {
            class: self.detector.classes()[found.class].clone(),
            colour: class_colour(found.class),
            score: found.score,
            rect: found.rect,
            temperature: frame.temperature(&found.rect),
        });
        Ok(Reply::Detected(Picture {
            objects: objects.collect(),
            input: frame
                .input()
                .clone()
                .tiled(self.detector.tiles(&frame, &options).len())
                .to_string(),
            bitmap: to_bitmap(&image).await?,
            milliseconds: now() - start,
        }))
    }

    fn options(&self, size: Option<usize>, tiles: bool) -> DetectOptions {
        DetectOptions {
            threshold: self.threshold,
            size,
            tiling: if tiles { Tiling::Auto } else { Tiling::Off },
        }
    }

    async fn run(&self, frame: &Frame, options: &DetectOptions) -> Result<Vec<Detection>, String> {
        let detections = self.detector.detect(frame, options).await;
        detections.map_err(|error| error.to_string())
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

async fn read(file: &File) -> Result<Vec<u8>, String> {
    let size = file.size() as u64;
    if size > MAX_FILE_BYTES {
        return Err(DecodeError::FileTooLarge(size).to_string());
    }
    let buffer: ArrayBuffer = settle(file.array_buffer())
        .await
        .map_err(|_| "it cannot be read; it may be a folder, or may have been moved")?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

async fn to_bitmap(image: &RgbaImage) -> Result<ImageBitmap, String> {
    let bitmap = ImageData::new_with_u8_clamped_array(Clamped(image.as_raw()), image.width())
        .and_then(|pixels| scope().create_image_bitmap_with_image_data(&pixels));
    settle(bitmap.map_err(describe)?).await
}

fn now() -> f64 {
    scope().performance().expect("workers have a clock").now()
}
