//! Decodes a picture again, to show it or to read one of its pixels.

use thermoscope_vision::{Frame, ReadAs, Rect, RgbaImage};
use web_sys::{ImageBitmapOptions, ResizeQuality};

use crate::js::{describe, settle};
use crate::picture::{decode, paint, read, to_bitmap};
use crate::protocol::{Bitmap, OrRefused, Reading, Subject};
use crate::worker::scope;

#[derive(Default)]
pub(super) struct Painter {
    /// The picture that was last probed.
    kept: Option<((u32, ReadAs), Frame)>,
}

impl Painter {
    pub async fn probe(&mut self, subject: &Subject, x: usize, y: usize) -> Option<Reading> {
        let key = (subject.id, subject.read_as);
        let frame = match self.kept.take().filter(|(kept, _)| *kept == key) {
            Some((_, frame)) => frame,
            None => decode(&read(&subject.file).await.ok()?, subject.read_as).ok()?,
        };
        let (_, frame) = self.kept.insert((key, frame));
        let pixel = Rect::from_size(1, 1).translate(x as f32, y as f32);
        (x < frame.width() && y < frame.height()).then(|| Reading {
            value: frame.value(x, y),
            celsius: frame.temperature(&pixel).map(|heat| heat.mean),
        })
    }
}

pub(super) async fn image(subject: &Subject) -> OrRefused<RgbaImage> {
    let bytes = read(&subject.file).await?;
    paint(&bytes, &decode(&bytes, subject.read_as)?, subject.shades)
}

pub(super) async fn bitmap(subject: &Subject, longest: Option<u32>) -> OrRefused<Bitmap> {
    let Bitmap(whole) = to_bitmap(&image(subject).await?).await?;
    let Some(longest) = longest else {
        return Ok(Bitmap(whole));
    };
    let zoom = f64::from(longest) / f64::from(whole.width().max(whole.height()));
    let side = |side: u32| (f64::from(side) * zoom).ceil() as u32;
    let options = ImageBitmapOptions::new();
    options.set_resize_width(side(whole.width()));
    options.set_resize_height(side(whole.height()));
    options.set_resize_quality(ResizeQuality::Medium);
    let small =
        scope().create_image_bitmap_with_image_bitmap_and_image_bitmap_options(&whole, &options);
    let small = settle(small.map_err(describe)?).await;
    whole.close();
    small.map(Bitmap)
}
