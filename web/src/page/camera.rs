//! Opens a camera for the [player](super::video). USB thermal cameras are webcams to a browser.

use js_sys::{Array, Object, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{
    Event, HtmlSelectElement, HtmlVideoElement, MediaDeviceInfo, MediaDeviceKind, MediaDevices,
    MediaStream, MediaStreamConstraints, MediaStreamTrack, MediaTrackConstraints,
};

use super::dom::{add_option, by_id, on, on_click, set_mode, set_shown, set_text, window};
use super::{App, video};
use crate::js::{describe, listen, settle};

pub(super) fn attach(app: App) {
    on_click("camera", move || switch_on(app, None));
    on("cameras", "change", move |_: Event| {
        switch_on(app, Some(by_id::<HtmlSelectElement>("cameras").value()));
    });
}

fn switch_on(app: App, device: Option<String>) {
    set_text("notice", "");
    // Phones cannot open a second camera while one is on.
    video::stop(app);
    spawn_local(async move {
        if let Err(reason) = open(app, device).await {
            set_text("notice", &format!("The camera did not open: {reason}."));
        }
    });
}

async fn open(app: App, device: Option<String>) -> Result<(), String> {
    let devices = window().navigator().media_devices().ok();
    let devices = devices
        .filter(|devices| devices.is_truthy())
        .ok_or("browsers offer cameras only to pages that come over HTTPS")?;
    let (wish, wishes) = (MediaTrackConstraints::new(), MediaStreamConstraints::new());
    if let Some(device) = device {
        let exactly = Object::new();
        Reflect::set(&exactly, &"exact".into(), &device.into()).map_err(describe)?;
        wish.set_device_id(&exactly);
    }
    wishes.set_video(&wish);
    let stops = app.video.stops.get();
    let asked = devices.get_user_media_with_constraints(&wishes);
    let stream: MediaStream = settle(asked.map_err(describe)?).await?;
    let track: MediaStreamTrack = stream.get_video_tracks().get(0).unchecked_into();
    // The user may have turned to something else while the browser was asking them.
    if stops != app.video.stops.get() {
        track.stop();
        return Ok(());
    }
    listen(&track, "ended", move |_: Event| {
        video::fail(app, "Camera", "it was unplugged or switched off");
    });
    video::player().set_src_object(Some(&stream));
    set_mode("camera", true);
    video::begin(app, "Camera");
    list(&devices, &track).await
}

/// Offers the other cameras, whose names the browser gives only once one is open.
async fn list(devices: &MediaDevices, open: &MediaStreamTrack) -> Result<(), String> {
    let all: Array = settle(devices.enumerate_devices().map_err(describe)?).await?;
    let select: HtmlSelectElement = by_id("cameras");
    set_text("cameras", "");
    for device in all.iter().map(MediaDeviceInfo::unchecked_from_js) {
        if device.kind() == MediaDeviceKind::Videoinput {
            add_option(&select, &device.label(), &device.device_id());
        }
    }
    select.set_value(&open.get_settings().get_device_id().unwrap_or_default());
    set_shown("cameras", select.length() > 1);
    Ok(())
}

/// Switches off the player's camera, if it has one.
pub(super) fn release(player: &HtmlVideoElement) {
    for track in player.src_object().iter().flat_map(MediaStream::get_tracks) {
        track.unchecked_into::<MediaStreamTrack>().stop();
    }
    player.set_src_object(None);
    set_mode("camera", false);
    set_shown("cameras", false);
}
