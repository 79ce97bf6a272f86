//! A new dataset's folder, in the usual layout of its format.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{Format, ensure_free, write_new};
use crate::{
    Error, Split,
    formats::{Page, coco, voc, yolo, yolo_index},
    paths::stem,
};

/// Takes pictures one by one, from any thread, and then the index of them all.
pub(crate) struct Store {
    root: PathBuf,
    format: Format,
    names: Vec<String>,
}

/// A picture that has been written.
pub(crate) struct Stored {
    split: Option<Split>,
    pub page: Page,
}

impl Store {
    pub(crate) fn create(root: &Path, format: Format, names: &[String]) -> Result<Self, Error> {
        ensure_free(root)?;
        Ok(Self {
            root: root.into(),
            format,
            names: names.to_vec(),
        })
    }

    /// Writes a picture's file under the page's name, whose stem must be new, with its labels.
    pub(crate) fn add(
        &self,
        split: Option<Split>,
        mut page: Page,
        picture: &[u8],
    ) -> Result<Stored, Error> {
        let stem = stem(Path::new(&page.file_name)).into_owned();
        let folder = if self.format == Format::Voc {
            "JPEGImages".into()
        } else {
            within("images", split)
        };
        let path = format!("{folder}/{}", page.file_name);
        self.write(&path, picture)?;
        match self.format {
            Format::Voc => self.write(&format!("Annotations/{stem}.xml"), voc::write(&page))?,
            Format::Yolo => self.write(
                &format!("{}/{stem}.txt", within("labels", split)),
                yolo::write(&page, &self.names),
            )?,
            Format::Coco => page.file_name = path,
        }
        Ok(Stored { split, page })
    }

    pub(crate) fn finish<'a>(
        &self,
        pictures: impl IntoIterator<Item = &'a Stored>,
    ) -> Result<(), Error> {
        let mut splits = BTreeMap::<_, Vec<_>>::new();
        for picture in pictures {
            splits.entry(picture.split).or_default().push(&picture.page);
        }
        match self.format {
            Format::Coco => splits.into_iter().try_for_each(|(split, pages)| {
                let name = split.map_or("annotations", Split::name);
                self.write(&format!("{name}.json"), coco::write(pages, &self.names))
            }),
            Format::Voc => splits.into_iter().try_for_each(|(split, pages)| {
                let Some(split) = split else { return Ok(()) };
                let stems = pages
                    .iter()
                    .map(|page| format!("{}\n", stem(Path::new(&page.file_name))));
                self.write(
                    &format!("ImageSets/Main/{}.txt", split.name()),
                    stems.collect::<String>(),
                )
            }),
            Format::Yolo => {
                let folder = |split: Option<Split>| {
                    (
                        split.unwrap_or(Split::Train).name(),
                        within("images", split),
                    )
                };
                let folders: Vec<_> = splits.into_keys().map(folder).collect();
                self.write("classes.txt", yolo_index::write_names(&self.names))?;
                self.write("data.yaml", yolo_index::write(&self.names, &folders))
            }
        }
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        write_new(&self.root.join(path), bytes)
    }
}

fn within(folder: &str, split: Option<Split>) -> String {
    split.map_or(folder.into(), |split| format!("{folder}/{}", split.name()))
}
