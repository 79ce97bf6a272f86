//! The labels of the page's pictures, and how its detections score against them.

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use thermoscope_dataset::formats::{Annotation, Units, loose};
use thermoscope_dataset::{Classes, Labels, Role, metrics};
use thermoscope_vision::Detection;

use super::marking;
use crate::picture::read;
use crate::protocol::{Arrival, ClassScore, Findings, Marking, Paired, Scores};

/// How many problems or names are listed.
const LISTED: usize = 5;

#[derive(Default)]
pub(super) struct Ledger {
    files: Vec<loose::File>,
    unreadable: Vec<String>,
    annotations: HashMap<u32, Annotation>,
    marked: HashMap<u32, Marked>,
}

struct Marked {
    frame: (Labels, Vec<Detection>),
    /// The names that match no class.
    dropped: BTreeSet<String>,
    /// Whether its labels state another size than it has.
    misfits: bool,
}

impl Ledger {
    pub async fn add(&mut self, files: Vec<Arrival>) {
        for Arrival { file, path } in files {
            match read(&file).await {
                Ok(bytes) => self.files.push((path, bytes)),
                Err(reason) => self.unreadable.push(format!("{path}: {reason}")),
            }
        }
    }

    /// A picture that these files do not label keeps any labels that it had.
    pub fn pair(&mut self, pictures: Vec<(u32, String)>) -> Paired {
        let (ids, paths): (Vec<_>, Vec<_>) = pictures.into_iter().unzip();
        let reading = loose::read(&take(&mut self.files), &paths);
        let mut labelled = Vec::new();
        for (id, annotation) in ids.into_iter().zip(reading.annotations) {
            if let Some(annotation) = annotation {
                self.annotations.insert(id, annotation);
                labelled.push(id);
            }
        }
        let problems = take(&mut self.unreadable).into_iter();
        Paired {
            labelled,
            problems: first_few(problems.chain(reading.problems).collect()),
        }
    }

    pub fn mark(
        &mut self,
        id: u32,
        findings: &Findings,
        names: &[String],
    ) -> Result<Marking, String> {
        let annotation = self.annotations.get(&id).ok_or("a picture has no labels")?;
        let (classes, size) = (Classes::new(names), (findings.width, findings.height));
        let labels = (annotation.units).place(&annotation.stated(&classes), size.0, size.1);
        let found: Vec<_> = findings.objects.iter().map(|object| object.found).collect();
        let marking = marking::mark(&labels, &found);
        let names = annotation.marks.iter().map(|mark| &mark.name);
        let dropped = names.filter(|name| classes.role(name) == Role::Drop);
        let marked = Marked {
            frame: (labels, found),
            dropped: dropped.cloned().collect(),
            misfits: matches!(annotation.units, Units::Pixels(Some(stated)) if stated != size),
        };
        self.marked.insert(id, marked);
        Ok(marking)
    }

    pub fn score(&self, ids: &[u32], classes: usize) -> Scores {
        let marked = || ids.iter().filter_map(|id| self.marked.get(id));
        let frames: Vec<_> = marked().map(|marked| marked.frame.clone()).collect();
        let evaluation = metrics::evaluate(&frames, classes);

        let mut notes = Vec::new();
        let dropped: BTreeSet<_> = marked().flat_map(|marked| &marked.dropped).collect();
        if !dropped.is_empty() {
            let names = first_few(dropped.into_iter().cloned().collect()).join(", ");
            notes.push(format!("Labels that match no class are left out: {names}"));
        }
        let misfits = marked().filter(|marked| marked.misfits).count();
        if misfits > 0 {
            notes.push(format!(
                "Pictures that are not of the size that their labels state: {misfits}"
            ));
        }
        let brief = |scores: &metrics::Scores| ClassScore {
            objects: scores.objects,
            ap50: scores.ap50,
            ap50_95: scores.ap50_95,
        };
        Scores {
            classes: evaluation.classes.iter().map(brief).collect(),
            mean: brief(&evaluation.mean),
            notes,
        }
    }
}

fn first_few(mut all: Vec<String>) -> Vec<String> {
    if all.len() > LISTED {
        let more = all.split_off(LISTED).len();
        all.push(format!("and {more} more"));
    }
    all
}
