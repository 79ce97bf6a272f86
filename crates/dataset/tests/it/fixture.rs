//! Datasets that tests write for themselves.

use std::{fs, path::PathBuf};

use tempfile::TempDir;
use thermoscope_dataset::{Classes, Dataset, Sample, output::Format};
use thermoscope_vision::Plane;

pub const FORMATS: [Format; 3] = [Format::Voc, Format::Coco, Format::Yolo];

/// A temporary folder, whose pictures are all 100×80.
pub struct Folder(TempDir);

impl Folder {
    /// From paths and their texts. A path with no text is a picture.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (path, text) in files {
            match *text {
                "" => folder.write(
                    path,
                    Plane::from_fn(100, 80, |x, _| x as f32 / 100.0).encode_png(),
                ),
                text => folder.write(path, text),
            }
        }
        folder
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    #[track_caller]
    pub fn open(&self, path: &str) -> Dataset {
        Dataset::open(&self.path(path), &Classes::street())
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// Why it does not open, without the folder's own path.
    #[track_caller]
    pub fn refusal(&self, path: &str) -> String {
        self.shorten(Dataset::open(&self.path(path), &Classes::street()).unwrap_err())
    }

    pub fn shorten(&self, text: impl ToString) -> String {
        text.to_string()
            .replace('\\', "/")
            .replace(&self.path("").display().to_string().replace('\\', "/"), "")
    }

    /// Each sample as `path: class x0 y0 x1 y1, …`, with ignore regions last.
    pub fn describe(&self, samples: &[Sample]) -> Vec<String> {
        let classes = Classes::street();
        let describe = |sample: &Sample| {
            let labels = sample.load().unwrap().1;
            let objects = labels.objects.iter().map(|object| {
                (
                    format!(
                        "{}{}",
                        classes.names()[object.class],
                        if object.difficult { "?" } else { "" }
                    ),
                    object.rect,
                )
            });
            let regions = labels
                .regions()
                .map(|(rect, class)| (class.map_or("ignore", |_| "crowd").into(), rect));
            let boxes = objects.chain(regions).map(|(name, rect)| {
                let edges =
                    <[f32; 4]>::from(rect).map(|edge| ((edge * 100.0).round() / 100.0).to_string());
                format!(" {name} {}", edges.join(" "))
            });
            format!(
                "{}:{}",
                self.shorten(sample.image.display()),
                boxes.collect::<Vec<_>>().join(",")
            )
        };
        samples.iter().map(describe).collect()
    }
}

/// A VOC file with one box, which is 10 20 30 60.
pub fn voc(name: &str) -> String {
    format!(
        "<annotation><object><name>{name}</name><bndbox>\
         <xmin>11</xmin><ymin>21</ymin><xmax>30</xmax><ymax>60</ymax>\
         </bndbox></object></annotation>"
    )
}

/// A COCO file with one picture and the same box.
pub fn coco(file_name: &str, id: u32, name: &str) -> String {
    format!(
        r#"{{"images": [{{"id": 0, "file_name": "{file_name}"}}],
        "categories": [{{"id": {id}, "name": "{name}"}}],
        "annotations": [{{"image_id": 0, "category_id": {id}, "bbox": [10, 20, 20, 40]}}]}}"#
    )
}

/// The same box as a YOLO line of class 0.
pub const YOLO: &str = "0 0.2 0.5 0.2 0.5\n";
