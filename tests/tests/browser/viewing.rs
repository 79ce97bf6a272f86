//! Zoom, class switches, highlights, labels on boxes, colours, and the value under the pointer.

use anyhow::Result;
use fantoccini::key::Key;
use serde_json::json;
use thermoscope_tests::{Host, Page, Shell};
use thermoscope_vision::{Palette, Plane, Rect, Shades, decode};

use crate::flir_file::{CAMERA, celsius};
use crate::scene::{AT_LOW, Scene, plane, png};

/// The first such element's edges on the screen.
pub async fn bounds(page: &Page, selector: &str) -> Result<[f64; 4]> {
    Ok(all_bounds(page, selector).await?[0])
}

async fn all_bounds(page: &Page, selector: &str) -> Result<Vec<[f64; 4]>> {
    let edges = "({ left, top, right, bottom }) => [left, top, right, bottom]";
    page.get(&format!(
        "$$('{selector}').map((one) => one.getBoundingClientRect()).map({edges})"
    ))
    .await
}

/// Where the middle of a pixel of a picture of this width is on the screen.
async fn on_screen(page: &Page, width: f64, [x, y]: [f64; 2]) -> Result<[f64; 2]> {
    let [left, top, right, _] = bounds(page, "#boxes").await?;
    let scale = (right - left) / width;
    Ok([left + (x + 0.5) * scale, top + (y + 0.5) * scale])
}

async fn open_with(host: &Host, query: &str, file: &[u8]) -> Result<(Page, Shell)> {
    let shell = Shell::default();
    shell.write("picture", file);
    let page = Page::open(host, query).await?;
    page.pick(&shell.path("picture")).await?;
    page.wait_for_done(1).await?;
    Ok((page, shell))
}

#[track_caller]
fn assert_near(a: [f64; 2], b: [f64; 2]) {
    assert!(
        (a[0] - b[0]).hypot(a[1] - b[1]) < 8.0,
        "{a:?} is not at {b:?}"
    );
}

#[tokio::test]
async fn the_mouse_keys_and_fingers_zoom_and_pan() -> Result<()> {
    let host = Host::start()?;
    let (page, _shell) = open_with(&host, AT_LOW, &png(1, 640, 512)).await?;
    let whole = bounds(&page, "#boxes").await?;
    let zoom = async || {
        let [left, _, right, _] = bounds(&page, "#boxes").await?;
        anyhow::Ok((right - left) / (whole[2] - whole[0]))
    };
    let (pixel, zoomed) = ([300.0, 220.0], "$('viewport').matches('.zoomed')");
    let at = on_screen(&page, 640.0, pixel).await?;

    page.mouse("mouseWheel", at, json!({ "deltaX": 0, "deltaY": -500 }))
        .await?;
    page.wait_until(zoomed).await?;
    assert!(zoom().await? > 3.0);
    assert_near(on_screen(&page, 640.0, pixel).await?, at);

    let to = [at[0] + 90.0, at[1] - 60.0];
    for (kind, point) in [
        ("mousePressed", at),
        ("mouseMoved", to),
        ("mouseReleased", to),
    ] {
        page.mouse(kind, point, json!({ "button": "left", "clickCount": 1 }))
            .await?;
    }
    assert_near(on_screen(&page, 640.0, pixel).await?, to);

    let viewport = page.element("viewport").await?;
    viewport.send_keys(&Key::Left).await?;
    assert!(on_screen(&page, 640.0, pixel).await?[0] > to[0] + 50.0);
    viewport.send_keys("0+").await?;
    assert!((zoom().await? - 1.5).abs() < 0.01);
    page.click("zoom").await?;
    assert_eq!(bounds(&page, "#boxes").await?, whole);

    let fingers = |gap: f64| json!([{ "x": at[0] - gap, "y": at[1], "id": 0 }, { "x": at[0] + gap, "y": at[1], "id": 1 }]);
    for (kind, points) in [
        ("touchStart", fingers(40.0)),
        ("touchMove", fingers(80.0)),
        ("touchMove", fingers(120.0)),
        ("touchEnd", json!([])),
    ] {
        let event = json!({ "type": kind, "touchPoints": points });
        page.chromium
            .devtools("Input.dispatchTouchEvent", event)
            .await?;
    }
    page.wait_until(zoomed).await?;
    assert!((zoom().await? - 3.0).abs() < 0.2);
    Ok(())
}

#[tokio::test]
async fn a_class_s_switch_counts_and_hides_its_boxes() -> Result<()> {
    /// Okabe and Ito's orange, sky blue and yellow, which no common colour blindness confuses.
    const SAFE: [&str; 3] = ["rgb(230, 159, 0)", "rgb(86, 180, 233)", "rgb(240, 228, 66)"];
    let host = Host::start()?;
    let (page, _shell) = open_with(&host, "?backend=cpu&threshold=0.05", &png(1, 640, 512)).await?;
    let (all, classes) = (page.detections().await?, ["car", "person", "bicycle"]);
    let count = |class| all.iter().filter(|found| found.class == class).count();
    let summary = classes
        .map(|class| format!("{class} × {}", count(class)))
        .join("\n");
    assert_eq!(page.text("summary").await?, summary);

    let colours: Vec<String> = page
        .get("$$('.box').map((box) => getComputedStyle(box).borderTopColor)")
        .await?;
    let colour = |name: &str| SAFE[classes.iter().position(|class| *class == name).unwrap()];
    assert_eq!(
        colours,
        all.iter()
            .map(|found| colour(&found.class))
            .collect::<Vec<_>>()
    );

    page.click("class").await?;
    let others: Vec<_> = all
        .iter()
        .filter(|found| found.class != "car")
        .cloned()
        .collect();
    assert!(others.len() < all.len());
    assert_eq!(page.detections().await?, others);
    assert_eq!(page.get::<usize>("$$('.box').length").await?, others.len());
    assert_eq!(page.text("summary").await?, summary);
    page.click("class").await?;
    assert_eq!(page.detections().await?, all);
    assert_eq!(page.status("done").await?, "1");
    Ok(())
}

#[tokio::test]
async fn a_row_and_its_box_highlight_each_other() -> Result<()> {
    let host = Host::start()?;
    let (page, _shell) = open_with(&host, AT_LOW, &png(1, 640, 512)).await?;
    let lit = async |index: i64| {
        let row = "$$('#rows li').findIndex((row) => row.ariaSelected == 'true')";
        let outline = "$$('.box').findIndex((box) => box.matches('.lit'))";
        page.wait_until(&format!("{row} == {index} && {outline} == {index}"))
            .await
    };
    let middle = |[x0, y0, x1, y1]: [f64; 4]| [x0.midpoint(x1), y0.midpoint(y1)];
    let boxes = all_bounds(&page, ".box").await?;
    let area = |index: &usize| Rect::from(boxes[*index].map(|edge| edge as f32)).area() as u32;
    let smallest = (0..boxes.len()).min_by_key(area).unwrap();

    page.mouse("mouseMoved", middle(boxes[smallest]), json!({}))
        .await?;
    lit(smallest as i64).await?;
    page.mouse("mouseMoved", [5.0, 5.0], json!({})).await?;
    lit(-1).await?;
    let rows = all_bounds(&page, "#rows li").await?;
    let visible = bounds(&page, "#rows").await?[1] + 40.0;
    let row = rows.iter().position(|row| row[3] > visible).unwrap();
    page.mouse("mouseMoved", middle(rows[row]), json!({}))
        .await?;
    lit(row as i64).await?;

    page.mouse("mouseMoved", [5.0, 5.0], json!({})).await?;
    let list = page.element("rows").await?;
    list.send_keys(&format!("{}{}", &*Key::Home, Key::Down.repeat(smallest)))
        .await?;
    lit(smallest as i64).await?;
    list.send_keys(&Key::Enter).await?;
    let closer = bounds(&page, ".box.lit").await?;
    assert!(closer[3] - closer[1] > 1.5 * (boxes[smallest][3] - boxes[smallest][1]));
    Ok(())
}

#[tokio::test]
async fn in_a_crowd_no_label_covers_another_or_leaves_the_picture() -> Result<()> {
    let streets: Vec<_> = (0..9).map(|seed| plane(seed, 320, 256)).collect();
    let crowd = Plane::from_fn(960, 768, |x, y| {
        streets[y / 256 * 3 + x / 320].pixels[y % 256 * 320 + x % 320]
    });
    let host = Host::start()?;
    let (page, _shell) =
        open_with(&host, "?backend=cpu&threshold=0.03", &crowd.encode_png()).await?;
    let rect = |edges: [f64; 4]| Rect::from(edges.map(|edge| edge as f32));
    let tags: Vec<_> = all_bounds(&page, ".tag")
        .await?
        .into_iter()
        .map(rect)
        .collect();
    let viewport = rect(bounds(&page, "#viewport").await?);
    assert!(
        page.detections().await?.len() >= 25 && tags.len() >= 10,
        "{} labels",
        tags.len()
    );
    for (index, tag) in tags.iter().enumerate() {
        assert!(tag.intersection(&viewport) > 0.99 * tag.area(), "{tag:?}");
        assert!(
            tags[..index]
                .iter()
                .all(|other| other.intersection(tag) < 1.0),
            "{tag:?}"
        );
    }
    let cut = "$$('.tag').filter((tag) => tag.scrollWidth > tag.clientWidth).length";
    assert_eq!(page.get::<usize>(cut).await?, 0);

    // A box that had no room for its label gets one when it is highlighted.
    page.element("rows").await?.send_keys(&Key::End).await?;
    let last = page.detections().await?.pop().unwrap();
    let lit: String = page.get("$$('.tag.lit')[0].innerText").await?;
    assert!(lit.starts_with(&last.class), "{lit}");
    Ok(())
}

#[tokio::test]
async fn palettes_repaint_the_picture_without_new_inference() -> Result<()> {
    let (file, host) = (png(1, 80, 64), Host::start()?);
    let (page, _shell) = open_with(&host, AT_LOW, &file).await?;
    let (found, frame) = (page.detections().await?, decode(&file)?);
    // At this zoom pixels are drawn as squares of their exact colour.
    page.click("zoom-in").await?;
    let [x, y] = on_screen(&page, 80.0, [41.0, 30.0]).await?;
    let [left, top, ..] = bounds(&page, "#canvas").await?;
    let colour = format!(
        "$$('#canvas')[0].getContext('2d').getImageData({}, {}, 1, 1).data.join()",
        (x - left) as u32,
        (y - top) as u32
    );
    for shades in [
        Shades::Palette(Palette::Iron),
        Shades::Inverted,
        Shades::Grey,
    ] {
        page.choose("shades", shades.name()).await?;
        let [red, green, blue, _] = shades.paint(&frame).get_pixel(41, 30).0;
        page.wait_until(&format!("{colour} == '{red},{green},{blue},255'"))
            .await?;
    }
    assert_eq!(page.detections().await?, found);
    assert_eq!(page.status("done").await?, "1");
    Ok(())
}

#[tokio::test]
async fn the_pointer_reads_the_raw_value_or_the_temperature() -> Result<()> {
    let (deep, host) = (Scene::deep(1)?, Host::start()?);
    let (page, _shell) = open_with(&host, AT_LOW, &deep.bytes()?).await?;
    let frame = decode(&deep.bytes()?)?;
    let read = async |width, pixel| {
        let at = on_screen(&page, width, pixel).await?;
        page.mouse("mouseMoved", at, json!({})).await?;
        let text = page.wait_for_text("reading").await?;
        let numbers = text
            .split([' ', ',', ':'])
            .filter_map(|word| word.parse().ok());
        let [x, y, value] = numbers.collect::<Vec<f64>>()[..] else {
            anyhow::bail!("{text}");
        };
        assert!(
            (x - pixel[0]).abs() <= 1.0 && (y - pixel[1]).abs() <= 1.0,
            "{text}"
        );
        Ok((x as usize, y as usize, value as f32, text))
    };
    let (x, y, value, text) = read(640.0, [200.0, 400.0]).await?;
    assert!(value > 255.0 && value == frame.value(x, y), "{text}");

    let sensor = plane(2, 160, 120);
    page.send("drop", "flir.jpg", &CAMERA.file(&sensor, &sensor))
        .await?;
    page.wait_for_done(2).await?;
    assert!(page.text("input").await?.contains("radiometric"));
    let (x, y, value, text) = read(160.0, [70.0, 90.0]).await?;
    let expected = celsius(sensor.pixels[y * 160 + x]);
    assert!(
        text.ends_with("°C") && (value - expected).abs() < 0.2,
        "{text}, not {expected}"
    );
    Ok(())
}
