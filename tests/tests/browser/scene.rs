//! A synthetic street scene in a file, with the boxes that the command line finds in it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, GrayImage, ImageBuffer, Luma};
use serde_json::Value;
use tempfile::TempDir;
use thermoscope_dataset::synth;
use thermoscope_tests::{Found, Host, Page, binary};
use thermoscope_vision::Plane;

/// The lowest score that the detector gives.
pub const LOWEST_THRESHOLD: f64 = 0.01;

/// A threshold that any useful weights pass on a synthetic street, and an address that asks for it.
pub const LOW: f64 = 0.2;
pub const AT_LOW: &str = "?backend=cpu&threshold=0.2";

pub struct Scene {
    pub path: PathBuf,
    /// Lies between two scores that are far apart, so that rounding cannot move a box across it.
    pub threshold: f64,
    /// What the command line finds at that threshold: at least one box.
    pub expected: Vec<Found>,
    _folder: TempDir,
}

impl Scene {
    /// An 8-bit PNG.
    pub fn new(seed: u64) -> Result<Self> {
        Self::save(street(seed).into())
    }

    /// A 16-bit PNG whose values span so narrow a band that their top 8 bits are all the same.
    pub fn deep(seed: u64) -> Result<Self> {
        let grey = street(seed);
        let deepen = |x, y| Luma([0x1800 + u16::from(grey.get_pixel(x, y)[0])]);
        Self::save(ImageBuffer::from_fn(grey.width(), grey.height(), deepen).into())
    }

    fn save(image: DynamicImage) -> Result<Self> {
        let folder = TempDir::new()?;
        let path = folder.path().join("scene.png");
        image.save(&path)?;

        let mut scores: Vec<_> = detect(&path, LOWEST_THRESHOLD)?
            .iter()
            .map(|found| found.score)
            .collect();
        scores.push(LOWEST_THRESHOLD);
        let widest_gap = scores
            .windows(2)
            .take(12)
            .max_by(|a, b| (a[0] - a[1]).total_cmp(&(b[0] - b[1])))
            .context("the command line finds nothing in the scene")?;
        let threshold = widest_gap[0].midpoint(widest_gap[1]);
        let expected = detect(&path, threshold)?;
        ensure!(!expected.is_empty(), "nothing scores {threshold}");
        Ok(Self {
            path,
            threshold,
            expected,
            _folder: folder,
        })
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(fs::read(&self.path)?)
    }

    /// Opens the page at this scene's threshold. An empty `backend` leaves the choice to the page.
    pub async fn open_page(&self, host: &Host, backend: &str) -> Result<Page> {
        Page::open(
            host,
            &format!("?threshold={}&backend={backend}", self.threshold),
        )
        .await
    }

    /// Picks this scene as the page's `nth` picture, and checks the result.
    pub async fn pick_and_check(&self, page: &Page, nth: usize, backend: &str) -> Result<()> {
        page.pick(&self.path).await?;
        self.check(page, nth, backend).await
    }

    /// The page's `nth` picture must give the command line's boxes within 1 px, on `backend`.
    pub async fn check(&self, page: &Page, nth: usize, backend: &str) -> Result<()> {
        page.wait_for_done(nth).await?;
        assert_eq!(page.text("message").await?, "");
        assert_eq!(page.status("done").await?, nth.to_string());
        let note = page.text("note").await?;
        assert_eq!(page.status("backend").await?, backend, "{note}");
        assert!(page.status("ms").await?.parse::<f64>()? > 0.0);

        let shown = page.detections().await?;
        let all_shown = self
            .expected
            .iter()
            .all(|a| shown.iter().any(|b| agree(a, b)));
        assert!(
            all_shown && shown.len() == self.expected.len(),
            "the page shows {shown:#?}, and the command line {:#?}",
            self.expected
        );
        Ok(())
    }
}

/// Every box that is clearly over the threshold must be in the other list too, and there is one.
#[track_caller]
pub fn assert_alike(ours: &[Found], theirs: &[Found], threshold: f64) {
    let clear = |found: &&Found| found.score > threshold + 0.01;
    let within = |some: &[Found], all: &[Found]| {
        some.iter()
            .filter(clear)
            .all(|a| all.iter().any(|b| agree(a, b)))
    };
    assert!(
        theirs.iter().any(|found| clear(&found)) && within(ours, theirs) && within(theirs, ours),
        "the page has {ours:#?}, and the command line {theirs:#?}"
    );
}

/// A synthetic street, as a PNG file of this size.
pub fn png(seed: u64, width: usize, height: usize) -> Vec<u8> {
    plane(seed, width, height).encode_png()
}

pub fn plane(seed: u64, width: usize, height: usize) -> Plane {
    let (frame, _) = synth::scene(seed, width, height);
    Plane::from_fn(width, height, |x, y| frame.value(x, y) / 255.0)
}

fn agree(a: &Found, b: &Found) -> bool {
    let near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1.0;
    a.class == b.class
        && (a.score - b.score).abs() < 0.01
        && a.corners.iter().zip(&b.corners).all(near)
}

fn street(seed: u64) -> GrayImage {
    let (frame, _) = synth::scene(seed, 640, 512);
    GrayImage::from_fn(640, 512, |x, y| {
        Luma([frame.value(x as usize, y as usize) as u8])
    })
}

/// What the command line finds.
pub fn detect(path: &Path, threshold: f64) -> Result<Vec<Found>> {
    let output = binary("thermoscope")
        .arg("detect")
        .arg(path)
        .args(["--threshold", &threshold.to_string(), "--json", "-"])
        .output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let results: Value = serde_json::from_slice(&output.stdout)?;
    Found::list(&results[0]["detections"])
}
