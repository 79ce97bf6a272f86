//! Label files that come as a heap of paths and bytes, with no file system behind them.

use std::{collections::HashSet, path::Path};

use super::{
    Annotation, Fault, Units, coco,
    pairing::{Place, Unpaired, pair},
    voc, yolo, yolo_index,
};

use crate::paths::stem;

/// A file's path, with forward slashes, and its bytes.
pub type File = (String, Vec<u8>);

/// What some label files say of some pictures.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// For each picture, its boxes, or `None` if it is unlabelled.
    pub annotations: Vec<Option<Annotation>>,
    /// Each starts with a file's path.
    pub problems: Vec<String>,
}

/// One picture's boxes, before the picture is found.
struct Label<'a> {
    /// How a problem names it.
    source: String,
    place: Place,
    /// `None` if the file is faulty, which leaves its picture unlabelled.
    annotation: Option<Annotation>,
    file: &'a str,
}

/// Reads the first of COCO, VOC and YOLO that labels any of the pictures.
pub fn read(files: &[File], pictures: &[String]) -> Reading {
    let places: Vec<_> = pictures.iter().map(|path| Place::new(path, "")).collect();
    let mut reading = Reading {
        annotations: vec![None; pictures.len()],
        problems: Vec::new(),
    };
    for format in [Reading::coco, Reading::voc, Reading::yolo] {
        if reading.annotations.iter().all(Option::is_none) {
            format(&mut reading, files, pictures, &places);
        }
    }
    reading
}

impl Reading {
    fn coco(&mut self, files: &[File], pictures: &[String], places: &[Place]) {
        let mut labels = Vec::new();
        for (file, bytes) in ending(files, &["json"]).filter(|(_, bytes)| coco::resembles(bytes)) {
            let images = self.take(file, coco::parse(bytes)).map(|coco| coco.images);
            labels.extend(images.into_iter().flatten().map(|image| {
                let name = image.annotation.file_name.as_deref().unwrap_or_default();
                let path = Path::new(folder(file)).join(name.trim_start_matches('/'));
                let path = path.to_string_lossy().replace('\\', "/");
                Label {
                    source: format!("{file}: `{name}`"),
                    place: Place::new(&path, &stem(Path::new(file))),
                    annotation: Some(image.annotation),
                    file,
                }
            }));
        }
        self.attach(labels, pictures, places);
    }

    fn voc(&mut self, files: &[File], pictures: &[String], places: &[Place]) {
        let mut labels = Vec::new();
        for (file, bytes) in ending(files, &["xml"]) {
            let annotation = self.take(file, voc::parse(bytes)).flatten();
            labels.extend(annotation.map(|annotation| Label::of_file(file, Some(annotation))));
        }
        self.attach(labels, pictures, places);
    }

    /// A picture with no file is empty, if others in its folder have one.
    fn yolo(&mut self, files: &[File], pictures: &[String], places: &[Place]) {
        let stem = |path: &str| stem(Path::new(path)).to_lowercase();
        let stems: HashSet<_> = pictures.iter().map(|path| stem(path)).collect();
        let texts: Vec<_> = ending(files, &["txt"])
            .filter(|(file, _)| !is_class_list(file) && stems.contains(&stem(file)))
            .collect();
        let Some(names) = texts
            .first()
            .and_then(|(first, _)| self.names(files, first))
        else {
            return;
        };
        let mut labels = Vec::new();
        for (file, bytes) in &texts {
            let mut annotation = self.take(file, yolo::parse(bytes, &names));
            if let Some(Annotation { marks, .. }) = &mut annotation {
                let mut seen = HashSet::new();
                let bits = |rect| <[f32; 4]>::from(rect).map(f32::to_bits);
                marks.retain(|mark| seen.insert((mark.name.clone(), bits(mark.rect))));
            }
            labels.push(Label::of_file(file, annotation));
        }
        let in_doubt = self.attach(labels, pictures, places);

        let labelled = pictures.iter().zip(&self.annotations);
        let labelled = labelled.filter(|(_, annotation)| annotation.is_some());
        let folders: HashSet<_> = labelled.map(|(path, _)| folder(path)).collect();
        for (path, annotation) in pictures.iter().zip(&mut self.annotations) {
            if folders.contains(folder(path)) && !in_doubt.contains(&stem(path)) {
                annotation.get_or_insert(Annotation {
                    file_name: None,
                    units: Units::Shares,
                    marks: Vec::new(),
                });
            }
        }
    }

    /// The names that YOLO's class numbers count into. Every list must give the same.
    fn names(&mut self, files: &[File], label: &str) -> Option<Vec<String>> {
        let indexes = ending(files, &["yaml", "yml"])
            .filter(|(_, bytes)| yolo_index::resembles(bytes))
            .map(|(file, bytes)| (file, yolo_index::parse(bytes).map(|index| index.names)));
        let lists = files
            .iter()
            .filter(|(file, _)| is_class_list(file))
            .map(|(file, bytes)| (file, yolo_index::parse_names(bytes)));
        let mut first: Option<(&String, Vec<String>)> = None;
        for (file, names) in indexes.chain(lists) {
            let names = self.take(file, names)?;
            let (other, known) = first.get_or_insert((file, names.clone()));
            if *known != names {
                self.problems
                    .push(format!("{file}: lists other classes than {other}"));
                return None;
            }
        }
        if first.is_none() {
            self.problems.push(format!(
                "{label}: YOLO labels need their class names; give a classes.txt or a data.yaml with them"
            ));
        }
        first.map(|(_, names)| names)
    }

    /// Gives each label to its picture. Returns the stems, in lower case, of the files that were
    /// faulty or that suited several pictures.
    fn attach(
        &mut self,
        labels: Vec<Label>,
        pictures: &[String],
        places: &[Place],
    ) -> HashSet<String> {
        let split = |label: Label<'_>| {
            let stem = stem(Path::new(label.file)).to_lowercase();
            ((label.place, label.source), (label.annotation, stem))
        };
        let ((own_places, sources), contents): ((Vec<_>, Vec<_>), Vec<_>) =
            labels.into_iter().map(split).unzip();
        let (mut in_doubt, mut orphans) = (HashSet::new(), Vec::new());
        let pairs = pair(&own_places, places).into_iter().zip(&sources);
        for ((picture, source), (annotation, stem)) in pairs.zip(contents) {
            match picture {
                Ok(picture) if annotation.is_some() => {
                    self.annotations[picture] = annotation;
                    continue;
                }
                Ok(_) => {}
                Err(Unpaired::NoPicture) => {
                    orphans.push(source);
                    continue;
                }
                Err(Unpaired::Pictures(first, second)) => self.problems.push(format!(
                    "{source} could belong to {} or to {}, so it is left out",
                    pictures[first], pictures[second]
                )),
                Err(Unpaired::Rival(other)) => self.problems.push(format!(
                    "{source} and {} label the same picture, so both are left out",
                    sources[other]
                )),
            }
            in_doubt.insert(stem);
        }
        if let Some(first) = orphans.first() {
            self.problems.push(format!(
                "{first} has no picture here; labels left out for that reason: {}",
                orphans.len()
            ));
        }
        in_doubt
    }

    /// The value, if there is one; otherwise the first fault is noted.
    fn take<T>(&mut self, file: &str, result: Result<T, Vec<Fault>>) -> Option<T> {
        let note = |faults: Vec<Fault>| {
            let first = faults.first().map(|fault| format!("{file}: {fault}"));
            self.problems.extend(first);
        };
        result.map_err(note).ok()
    }
}

impl<'a> Label<'a> {
    fn of_file(file: &'a str, annotation: Option<Annotation>) -> Self {
        Self {
            source: file.into(),
            place: Place::new(file, ""),
            annotation,
            file,
        }
    }
}

fn ending<'a>(files: &'a [File], extensions: &'a [&str]) -> impl Iterator<Item = &'a File> {
    files.iter().filter(|(path, _)| {
        let extension = Path::new(path).extension().unwrap_or_default();
        extensions
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    })
}

fn is_class_list(path: &str) -> bool {
    yolo_index::is_class_list(Path::new(path))
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or_default(|(folder, _)| folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CAR: &str = "0 0.5 0.5 0.2 0.2\n";

    /// How many boxes each picture gets, and the problems.
    fn boxes(files: &[(&str, &str)], pictures: &[&str]) -> (Vec<Option<usize>>, String) {
        let file = |(path, text): &(&str, &str)| (path.to_string(), text.as_bytes().to_vec());
        let files: Vec<_> = files.iter().map(file).collect();
        let pictures: Vec<_> = pictures.iter().map(|path| path.to_string()).collect();
        let reading = read(&files, &pictures);
        let count = |annotation: Option<Annotation>| Some(annotation?.marks.len());
        let counts = reading.annotations.into_iter().map(count).collect();
        (counts, reading.problems.join("\n"))
    }

    #[test]
    fn in_yolo_no_file_means_empty_and_a_faulty_file_means_unlabelled() {
        let files = [
            ("s/classes.txt", "car"),
            ("s/labels/a.txt", &CAR.repeat(2)),
            ("s/labels/b.txt", "0 0.5"),
        ];
        let pictures = [
            "s/images/a.png",
            "s/images/b.png",
            "s/images/c.png",
            "d.png",
        ];
        let (counts, problems) = boxes(&files, &pictures);
        assert_eq!(counts, [Some(1), None, Some(0), None]);
        assert!(
            problems.starts_with("s/labels/b.txt: line 1:"),
            "{problems}"
        );
    }

    #[test]
    fn yolo_s_class_names_are_never_guessed() {
        let (counts, problems) = boxes(&[("a.txt", CAR)], &["a.png"]);
        assert_eq!(counts, [None]);
        assert!(problems.contains("classes.txt"), "{problems}");

        let files = [
            ("a.txt", CAR),
            ("classes.txt", "car"),
            ("data.yaml", "names: [dog]"),
        ];
        let (counts, problems) = boxes(&files, &["a.png"]);
        assert_eq!(counts, [None]);
        assert!(problems.contains("other classes"), "{problems}");
    }

    #[test]
    fn coco_s_missing_pictures_are_counted_and_other_json_is_passed_over() {
        let coco = r#"{"categories": [{"id": 1, "name": "car"}],
            "images": [{"id": 1, "file_name": "x\\a.jpg"}, {"id": 2, "file_name": "gone.jpg"}],
            "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4]}]}"#;
        let files = [("boxes.json", coco), ("notes.json", "{}")];
        let (counts, problems) = boxes(&files, &["a.png", "b.png"]);
        assert_eq!(counts, [Some(1), None]);
        assert!(
            problems.starts_with("boxes.json: `gone.jpg` has no picture"),
            "{problems}"
        );
    }
}
