//! Draws the picture at a zoom and a place. The canvas is only as large as the viewport.

use thermoscope_vision::Rect;
use web_sys::{HtmlCanvasElement, ImageBitmap};

use super::dom::{by_id, context, element, set_class, set_pixels, set_style, set_text, window};
use super::{App, boxes};

/// The most screen pixels that one of the picture's takes.
const LARGEST_SCALE: f32 = 48.0;
/// From this scale on, zooming shows pixels as squares.
const SHARP_SCALE: f32 = 6.0;
/// How much of the viewport a box fills when the view closes in on it.
const CLOSE_UP: f32 = 0.4;

#[derive(Default)]
pub(super) struct Viewer {
    bitmap: Option<ImageBitmap>,
    /// `None` while the whole picture is in view.
    closer: Option<Closer>,
}

#[derive(Clone, Copy)]
struct Closer {
    scale: f32,
    /// The picture's point that is in the middle of the viewport.
    centre: (f32, f32),
}

/// Where the picture lies in the viewport.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub viewport: Rect,
    /// In the viewport's pixels.
    pub picture: Rect,
    scale: f32,
    /// The scale at which all of it is in view.
    fit: f32,
}

impl Placement {
    pub fn is_zoomed(&self) -> bool {
        self.scale > self.fit
    }

    pub fn to_viewport(self, rect: &Rect) -> Rect {
        let Rect { x0, y0, .. } = self.picture;
        rect.scale(self.scale, self.scale).translate(x0, y0)
    }

    pub fn to_picture(self, (x, y): (f32, f32)) -> (f32, f32) {
        let Rect { x0, y0, .. } = self.picture;
        ((x - x0) / self.scale, (y - y0) / self.scale)
    }

    fn allowed(&self, scale: f32) -> f32 {
        scale.min(LARGEST_SCALE).max(self.fit)
    }
}

/// `None` if there is no picture to be seen.
pub(super) fn placement(app: App) -> Option<Placement> {
    let viewer = app.viewer.borrow();
    let bitmap = viewer.bitmap.as_ref()?;
    let (width, height) = (bitmap.width() as f32, bitmap.height() as f32);
    let room = element("viewport").get_bounding_client_rect();
    let viewport = Rect::new(0.0, 0.0, room.width() as f32, room.height() as f32);
    let fit = (viewport.x1 / width).min(viewport.y1 / height);
    let (scale, (x, y)) = viewer.closer.map_or((fit, (0.0, 0.0)), |closer| {
        (closer.scale.max(fit), closer.centre)
    });
    // A side that fits is centred, and one that does not leaves no gap.
    let start = |room: f32, length: f32, centre: f32| match room - length * scale {
        spare @ 0.0.. => spare / 2.0,
        spare => (room / 2.0 - centre * scale).max(spare).min(0.0),
    };
    let picture = Rect::new(0.0, 0.0, width * scale, height * scale)
        .translate(start(viewport.x1, width, x), start(viewport.y1, height, y));
    (fit > 0.0).then_some(Placement {
        viewport,
        picture,
        scale,
        fit,
    })
}

/// Replaces the picture. A new one is shown whole. The caller then sets the boxes.
pub(super) fn show(app: App, bitmap: Option<ImageBitmap>, is_new: bool) {
    if let Some(bitmap) = &bitmap {
        let aspect = bitmap.width() as f32 / bitmap.height() as f32;
        set_style(&element("viewport"), "--aspect", &aspect.to_string());
    }
    let mut viewer = app.viewer.borrow_mut();
    if let Some(old) = std::mem::replace(&mut viewer.bitmap, bitmap) {
        old.close();
    }
    viewer.closer.take_if(|_| is_new);
    drop(viewer);
    draw(app);
}

/// Zooms by `factor`, and brings what was at `from` in the viewport to `to`.
pub(super) fn shift(app: App, factor: f32, from: (f32, f32), to: (f32, f32)) {
    let Some(placed) = placement(app) else { return };
    let scale = placed.allowed(placed.scale * factor);
    let ((x, y), middle) = (placed.to_picture(from), placed.viewport.centre());
    let centre = (x + (middle.0 - to.0) / scale, y + (middle.1 - to.1) / scale);
    look(
        app,
        (scale > placed.fit).then_some(Closer { scale, centre }),
    );
}

/// Zooms about the middle, and then moves the picture by shares of the viewport.
pub(super) fn nudge(app: App, factor: f32, (right, down): (f32, f32)) {
    let Some(placed) = placement(app) else { return };
    let ((x, y), Rect { x1, y1, .. }) = (placed.viewport.centre(), placed.viewport);
    shift(app, factor, (x, y), (x + right * x1, y + down * y1));
}

pub(super) fn close_in_on(app: App, rect: &Rect) {
    let Some(placed) = placement(app) else { return };
    let Rect { x1, y1, .. } = placed.viewport;
    let scale = placed.allowed(CLOSE_UP * (x1 / rect.width()).min(y1 / rect.height()));
    let centre = rect.centre();
    look(app, Some(Closer { scale, centre }));
}

pub(super) fn show_whole(app: App) {
    look(app, None);
}

fn look(app: App, closer: Option<Closer>) {
    app.viewer.borrow_mut().closer = closer;
    redraw(app);
}

pub(super) fn redraw(app: App) {
    draw(app);
    boxes::place_tags(app);
}

fn draw(app: App) {
    let Some(placed) = placement(app) else { return };
    let (canvas, ratio) = (
        by_id::<HtmlCanvasElement>("canvas"),
        window().device_pixel_ratio(),
    );
    let dots = |pixels: f32| f64::from(pixels) * ratio;
    // Setting a side also clears the canvas.
    canvas.set_width(dots(placed.viewport.x1).round() as u32);
    canvas.set_height(dots(placed.viewport.y1).round() as u32);
    let (context, picture) = (context(&canvas), placed.picture);
    context.set_image_smoothing_enabled(!placed.is_zoomed() || placed.scale < SHARP_SCALE);
    let sides = [picture.x0, picture.y0, picture.width(), picture.height()];
    if let Some(bitmap) = &app.viewer.borrow().bitmap {
        let [x, y, width, height] = sides.map(dots);
        _ = context.draw_image_with_image_bitmap_and_dw_and_dh(bitmap, x, y, width, height);
    }

    let overlay = element("boxes");
    for (property, pixels) in ["left", "top", "width", "height"].into_iter().zip(sides) {
        set_pixels(&overlay, property, pixels);
    }
    set_class(&element("viewport"), "zoomed", placed.is_zoomed());
    set_text("zoom", &format!("{:.0}%", placed.scale * 100.0));
}
