//! Many pictures at once.

use anyhow::Result;
use fantoccini::key::Key;
use thermoscope_tests::{Host, Page, Shell};

use crate::scene::{AT_LOW, LOW, assert_alike, detect, png};
use crate::scripts::{HOLD, RELEASE, THREE_CORES, WATCH_HELD, WATCH_WORKERS};

const STATES: &str = "$$('.thumbnail').map((one) => one.dataset.state).sort().join()";

#[tokio::test]
async fn a_folder_gives_thumbnails_and_a_bad_file_does_not_stop_the_rest() -> Result<()> {
    let (shell, host) = (Shell::default(), Host::start()?);
    shell.write("trip/a.png", png(1, 640, 512));
    shell.write("trip/b.png", &png(2, 640, 512)[..300]);
    shell.write("trip/later/no-extension", png(3, 640, 512));
    shell.write("trip/later/z.png", png(4, 640, 512));
    shell.write("trip/notes.md", "Not a picture");
    shell.write("trip/._a.png", "Left by a file manager");
    let page = Page::open(&host, AT_LOW).await?;

    for (round, dropped) in [(1, true), (2, false)] {
        if dropped {
            page.drop(&[shell.path("trip")]).await?;
        } else {
            let picker = page.element("folder-picker").await?;
            picker
                .send_keys(&shell.path("trip").to_string_lossy())
                .await?;
        }
        page.wait_for_done(4 * round).await?;
        assert_eq!(page.text("progress").await?, "4 pictures, 1 failed");
        assert_eq!(page.text("notice").await?, "1 other file was passed over.");
        let failures: String = page.get("$('failures').textContent").await?;
        assert!(failures.starts_with("trip/b.png: "), "{failures}");
        assert_eq!(page.text("name").await?, "trip/later/z.png");
        page.wait_until("$$('.thumbnail canvas').filter((one) => one.width > 0).length == 3")
            .await?;

        page.click("thumbnail").await?;
        page.wait_until("$('name').innerText == 'trip/a.png'")
            .await?;
        assert_alike(
            &page.detections().await?,
            &detect(&shell.path("trip/a.png"), LOW)?,
            LOW,
        );
        page.element("strip").await?.send_keys(&Key::Right).await?;
        assert!(
            page.wait_for_text("message")
                .await?
                .starts_with("trip/b.png: ")
        );

        page.click("clear").await?;
        assert_eq!(page.get::<String>(STATES).await?, "");
        assert_eq!(page.status("done").await?, (4 * round).to_string());
    }
    Ok(())
}

#[tokio::test]
async fn every_core_gets_a_worker_and_cancel_stops_the_rest_until_resumed() -> Result<()> {
    let shell = Shell::default();
    for index in 0..7 {
        shell.write(&format!("all/held-{index}.png"), png(index, 160, 64));
    }
    let host = Host::with_scripts(&[THREE_CORES, HOLD, WATCH_HELD, WATCH_WORKERS])?;
    let page = Page::open(&host, AT_LOW).await?;
    page.drop(&[shell.path("all")]).await?;
    page.wait_until("held == 3").await?;
    assert_eq!(page.get::<usize>("workers.size").await?, 3);
    assert_eq!(page.text("progress").await?, "0 of 7 pictures");

    page.click("cancel").await?;
    page.run(RELEASE, vec![]).await?;
    page.wait_for_done(3).await?;
    page.wait_until("workers.size == 1").await?;
    assert_eq!(page.text("progress").await?, "3 of 7 pictures");
    assert_eq!(page.get::<usize>("posted").await?, 3);
    let states: String = page.get(STATES).await?;
    assert_eq!(
        states,
        "cancelled,cancelled,cancelled,cancelled,done,done,done"
    );

    page.click("resume").await?;
    page.wait_for_done(7).await?;
    assert_eq!(page.text("progress").await?, "7 pictures");
    assert_eq!(page.get::<usize>("posted").await?, 7);
    Ok(())
}

#[tokio::test]
async fn too_many_pictures_are_refused_whole() -> Result<()> {
    let host = Host::with_scripts(&[WATCH_WORKERS])?;
    let page = Page::open(&host, AT_LOW).await?;
    page.wait_until_ready().await?;
    let paste = "
        const files = Array.from({ length: 10001 }, (_, index) => new File([], `${index}.png`));
        dispatchEvent(Object.assign(new Event('paste'), { clipboardData: { files } }));";
    page.run(paste, vec![]).await?;
    assert!(
        page.wait_for_text("notice")
            .await?
            .contains("at most 10000 pictures")
    );
    assert_eq!(page.get::<usize>("posted").await?, 0);
    Ok(())
}
