//! Video files and the camera.

use anyhow::Result;
use serde_json::json;
use thermoscope_tests::{Chromium, Found, Host, Page, Shell};
use thermoscope_vision::Rect;

use crate::scene::{AT_LOW, detect, plane, png};
use crate::scripts::{RELEASE, WATCH_HELD, WATCH_WORKERS};

/// A browser whose camera sees one street, which is also in `scene.png`.
pub async fn with_camera(shell: &Shell) -> Result<Chromium> {
    let levels = plane(1, 640, 480).to_u8().into_iter();
    let mut frame = b"FRAME\n".to_vec();
    // Video's black is 16 and its white 235.
    frame.extend(levels.map(|level| (16.5 + f32::from(level) * 219.0 / 255.0) as u8));
    frame.resize(frame.len() + 640 * 480 / 2, 128);
    let header = b"YUV4MPEG2 W640 H480 F30:1 Ip A1:1 C420jpeg\n";
    shell.write("film.y4m", [&header[..], &frame, &frame].concat());
    shell.write("scene.png", png(1, 640, 480));
    Chromium::with_camera(&shell.path("film.y4m")).await
}

/// Video changes the pixels a little, so only the still's best box is looked for.
async fn assert_sees(page: &Page, still: &[Found]) -> Result<()> {
    let rect = |found: &Found| Rect::from(found.corners.map(|edge| edge as f32));
    let found = page.detections().await?;
    let is_best =
        |found: &Found| found.class == still[0].class && rect(found).iou(&rect(&still[0])) > 0.8;
    assert!(found.iter().any(is_best), "{found:?} lacks {:?}", still[0]);
    Ok(())
}

#[tokio::test]
async fn the_camera_gives_boxes_and_a_rate_and_its_frames_are_skipped_not_queued() -> Result<()> {
    /// Holds the detector's first frame until the test releases it.
    const HOLD_FRAME: &str = "
        const released = new Promise((release) => { (self.releases = new BroadcastChannel('release')).onmessage = release; });
        const create = createImageBitmap;
        self.createImageBitmap = async (pixels) => {
            new BroadcastChannel('held').postMessage(0);
            await released;
            return create(pixels);
        };";
    const COUNT_GRABS: &str = "
        const create = createImageBitmap;
        window.grabs = 0;
        window.createImageBitmap = async (source) => { const made = await create(source); grabs += 1; return made; };";
    let shell = Shell::default();
    let scripts = [
        WATCH_HELD,
        WATCH_WORKERS,
        ("index.html", COUNT_GRABS),
        ("worker-relaxed.js", HOLD_FRAME),
    ];
    let host = Host::with_scripts(&scripts)?;
    let page = Page::open_in(with_camera(&shell).await?, &host, AT_LOW).await?;
    page.wait_until_ready().await?;
    page.click("camera").await?;
    page.wait_until("held == 1").await?;
    let watch = "
        const video = document.querySelector('video'), count = () => { filmed += 1; video.requestVideoFrameCallback(count); };
        Object.assign(window, { filmed: 0, track: video.srcObject.getTracks()[0] });
        count();";
    page.run(watch, vec![]).await?;
    page.wait_until("filmed > 20").await?;
    assert_eq!(page.get::<[u32; 2]>("[grabs, posted]").await?, [1, 1]);

    page.run(RELEASE, vec![]).await?;
    page.wait_until("$('rate').dataset.frames >= 4").await?;
    assert!(
        page.get::<bool>("grabs <= Number($('rate').dataset.frames) + 1")
            .await?
    );
    let rate = page.text("rate").await?;
    assert!(
        rate.trim_end_matches(" frames/s").parse::<f64>()? > 0.0,
        "{rate}"
    );
    let still = detect(&shell.path("scene.png"), 0.01)?;
    assert_sees(&page, &still).await?;
    assert_eq!(page.status("done").await?, "0");

    page.click("keep").await?;
    page.wait_for_done(1).await?;
    assert_eq!(page.get::<String>("track.readyState").await?, "live");
    page.click("stop").await?;
    assert_eq!(page.get::<String>("track.readyState").await?, "ended");
    page.wait_until("$('name').innerText.startsWith('Camera at')")
        .await?;
    assert_sees(&page, &still).await
}

#[tokio::test]
async fn a_video_file_plays_and_pauses_and_a_picture_takes_its_place() -> Result<()> {
    const FILM: &str = "
        const canvas = Object.assign(document.createElement('canvas'), { width: 640, height: 480 });
        const film = async () => {
            const still = await createImageBitmap(new Blob([new Uint8Array(arguments[0])]));
            const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: 'video/webm; codecs=vp8', videoBitsPerSecond: 8e6 });
            const parts = [];
            recorder.ondataavailable = ({ data }) => data.size && parts.push(data);
            recorder.start(200);
            while (parts.length < 6) {
                canvas.getContext('2d').drawImage(still, 0, 0);
                await new Promise((wake) => setTimeout(wake, 100));
            }
            await new Promise((wake) => { recorder.onstop = wake; recorder.stop(); });
            return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
        };
        film().then((bytes) => { window.film = bytes; });";
    let (shell, host) = (Shell::default(), Host::start()?);
    shell.write("scene.png", png(1, 640, 480));
    let page = Page::open(&host, AT_LOW).await?;
    page.run(FILM, vec![json!(shell.read("scene.png"))]).await?;
    page.wait_until("window.film").await?;
    shell.write("street.webm", page.get::<Vec<u8>>("film").await?);

    page.pick(&shell.path("street.webm")).await?;
    page.wait_until("$('rate').dataset.frames >= 4").await?;
    assert_eq!(page.text("name").await?, "street.webm");
    assert!(page.text("rate").await?.ends_with("frames/s"));
    assert_sees(&page, &detect(&shell.path("scene.png"), 0.01)?).await?;

    page.click("play").await?;
    page.wait_until("$('play').innerText == 'Play' && $$('video')[0].paused")
        .await?;
    page.pick(&shell.path("scene.png")).await?;
    page.wait_for_done(1).await?;
    assert_eq!(page.text("name").await?, "scene.png");
    assert_eq!(page.text("stop").await?, "");
    Ok(())
}

#[tokio::test]
async fn a_broken_video_and_a_refused_camera_say_so() -> Result<()> {
    const REFUSE: &str = "MediaDevices.prototype.getUserMedia = () => Promise.reject(new DOMException('Permission denied'));";
    let host = Host::with_scripts(&[("index.html", REFUSE)])?;
    let page = Page::open(&host, AT_LOW).await?;
    page.send("drop", "clip.mp4", b"not a video").await?;
    let message = page.wait_for_text("message").await?;
    assert!(
        message.starts_with("clip.mp4: this browser cannot play it"),
        "{message}"
    );
    page.click("camera").await?;
    assert_eq!(
        page.wait_for_text("notice").await?,
        "The camera did not open: Permission denied."
    );
    Ok(())
}
