//! The page's sample pictures: openly licensed ones where their files are at hand, and otherwise
//! synthetic scenes.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use maud::{Html, html};

use crate::process::run;

/// A thumbnail's size. All of them arrive beside the detector, so they are kept small.
const THUMBNAIL: (u32, u32) = (200, 150);
const THUMBNAIL_QUALITY: u8 = 55;

/// Whose some pictures are.
struct Credit {
    by: &'static str,
    home: &'static str,
    licence: &'static str,
    terms: &'static str,
}

const WEIDNER: Credit = Credit {
    by: "Herbertweidner",
    home: "https://github.com/gpereyrairujo/IRimage",
    licence: "CC0",
    terms: "https://creativecommons.org/publicdomain/zero/1.0/",
};
const HIT_UAV: Credit = Credit {
    by: "Suo et al., HIT-UAV",
    home: "https://github.com/suojiashun/HIT-UAV-Infrared-Thermal-Dataset",
    licence: "CC BY 4.0",
    terms: "https://creativecommons.org/licenses/by/4.0/",
};
const M3SVD: Credit = Credit {
    by: "Linfeng Tang, M3SVD",
    home: "https://github.com/Linfeng-Tang/M3SVD",
    licence: "MIT",
    terms: "https://opensource.org/license/mit",
};

/// Each picture's file, title and credit.
const OPEN: [(&str, &str, &Credit); 6] = [
    ("0111_1753_f0020.png", "People and a car", &M3SVD),
    ("0113_1647_f0115.png", "A path at night", &M3SVD),
    ("1207_1712_f0312.png", "A crowd", &M3SVD),
    ("IR_moving_car.jpg", "Radiometric car", &WEIDNER),
    ("1_100_30_0_06198.jpg", "Drone, 100 m", &HIT_UAV),
    ("1_80_50_0_04667.jpg", "Drone, 80 m", &HIT_UAV),
];

/// The pictures that have a public address, each at a fixed commit.
pub const ADDRESSES: [(&str, &str); 3] = [
    (
        "IR_moving_car.jpg",
        "https://raw.githubusercontent.com/gpereyrairujo/IRimage/e8a3f39b803ece5c0cb63910889bede49caf8499/Windows/IRimage/sample_images/11%20-%20IR_moving_car.jpg",
    ),
    (
        "1_100_30_0_06198.jpg",
        "https://raw.githubusercontent.com/suojiashun/HIT-UAV-Infrared-Thermal-Dataset/f8100db7ce3ab602005dd9f32854bb57d4de9b87/normal_xml/JPEGImages/1_100_30_0_06198.jpg",
    ),
    (
        "1_80_50_0_04667.jpg",
        "https://raw.githubusercontent.com/suojiashun/HIT-UAV-Infrared-Thermal-Dataset/f8100db7ce3ab602005dd9f32854bb57d4de9b87/normal_xml/JPEGImages/1_80_50_0_04667.jpg",
    ),
];

/// Made by `thermoscope dataset synth`, and saved as JPEG.
const SYNTHETIC: [&[u8]; 3] = [
    include_bytes!("../scenes/1.jpg"),
    include_bytes!("../scenes/2.jpg"),
    include_bytes!("../scenes/3.jpg"),
];

/// The gallery's part of a release.
#[derive(Default)]
pub struct Gallery {
    /// Each file's path in the release, and its bytes.
    pub(crate) files: Vec<(String, Vec<u8>)>,
    /// The items of the page's list.
    pub(crate) html: String,
}

impl Gallery {
    /// Only the synthetic scenes.
    pub fn synthetic() -> Result<Self> {
        let mut gallery = Self::default();
        for (number, bytes) in (1..).zip(SYNTHETIC) {
            let (name, title) = (
                format!("synthetic-{number}.jpg"),
                format!("Synthetic scene {number}"),
            );
            let credit = "Drawn by a program; not a real picture";
            gallery.add(&name, bytes.into(), &title, credit, html! { (credit) })?;
        }
        Ok(gallery)
    }

    /// Those of the open pictures that are in `folder`, if any is.
    pub fn from_folder(folder: &Path) -> Result<Option<Self>> {
        let mut gallery = Self::default();
        for (name, title, credit) in OPEN {
            let file = folder.join(name);
            if !file.exists() {
                continue;
            }
            let links = html! {
                a href=(credit.home) rel="noreferrer" { (credit.by) } ", "
                a href=(credit.terms) rel="noreferrer" { (credit.licence.replace(' ', "\u{a0}")) }
            };
            let credit = format!("By {}, {}", credit.by, credit.licence);
            (fs::read(&file).map_err(Into::into))
                .and_then(|bytes| gallery.add(name, bytes, title, &credit, links))
                .with_context(|| format!("cannot use {}", file.display()))?;
        }
        Ok((!gallery.files.is_empty()).then_some(gallery))
    }

    fn add(
        &mut self,
        name: &str,
        bytes: Vec<u8>,
        title: &str,
        credit: &str,
        caption: Html,
    ) -> Result<()> {
        let (width, height) = THUMBNAIL;
        let small =
            image::load_from_memory(&bytes)?.resize_to_fill(width, height, FilterType::Triangle);
        let (mut thumbnail, thumbnail_path) = (Vec::new(), format!("gallery/{name}.small.jpg"));
        small.write_with_encoder(JpegEncoder::new_with_quality(
            &mut thumbnail,
            THUMBNAIL_QUALITY,
        ))?;
        let item = html! {
            li {
                button data-testid="sample" data-sample=(name) data-credit=(credit) {
                    img src={ "{{release}}/" (thumbnail_path) } alt="" width=(width) height=(height) fetchpriority="low";
                    (title)
                }
                p { (caption) }
            }
        };
        self.html += &item.into_string();
        self.files.extend([
            (format!("gallery/{name}"), bytes),
            (thumbnail_path, thumbnail),
        ]);
        Ok(())
    }
}

/// Fetches, with curl, each named file that `folder` lacks.
pub fn download(folder: &Path, addresses: &[(&str, &str)]) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (name, address) in addresses
        .iter()
        .filter(|(name, _)| !folder.join(name).exists())
    {
        let partial = folder.join(format!("{name}.part"));
        let options = [
            "--fail",
            "--silent",
            "--show-error",
            "--location",
            "--max-time",
            "120",
        ];
        run(Command::new("curl")
            .args(options)
            .arg("--output")
            .arg(&partial)
            .arg(address))?;
        fs::rename(partial, folder.join(name))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::Server;

    #[test]
    fn downloaded_pictures_get_their_credit_and_a_failed_download_leaves_none() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let server = Server::start(0, |path| (path == "/car").then(|| SYNTHETIC[0].into()))?;
        let [car, gone] = ["car", "gone"].map(|path| format!("{}/{path}", server.origin()));

        assert!(download(folder.path(), &[(OPEN[0].0, &gone)]).is_err());
        assert!(Gallery::from_folder(folder.path())?.is_none());

        download(folder.path(), &[("IR_moving_car.jpg", &car)])?;
        let gallery = Gallery::from_folder(folder.path())?.context("it is there")?;
        assert_eq!(gallery.files[0].1, SYNTHETIC[0]);
        assert_eq!(gallery.html.matches("<li>").count(), 1);
        assert!(gallery.html.contains("Herbertweidner"), "{}", gallery.html);
        Ok(())
    }

    #[test]
    fn a_damaged_picture_is_named() -> Result<()> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join(OPEN[0].0), "not a picture")?;
        let error = Gallery::from_folder(folder.path())
            .err()
            .context("it is refused")?;
        assert!(error.to_string().contains(OPEN[0].0), "{error}");
        Ok(())
    }
}
