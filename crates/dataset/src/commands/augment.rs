//! The paper's offline ILDA, written as a dataset.

use std::{
    collections::HashSet,
    fmt,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use serde::Serialize;
use thermoscope_vision::{Frame, Plane, Rect};

use super::{
    Losses,
    rewrite::{Source, copy},
    sheet,
};
use crate::{
    Classes, Counts, Error, Labels, Sample, Split, Summary,
    folder::{Entry, load_frame},
    formats::{Mark, Page},
    ilda::{self, Added, Plan, Roles},
    output::{Format, Store, Stored},
    paths::stem,
    seeded,
};

/// How [`augment`] works.
#[derive(Clone, Debug, PartialEq)]
pub struct AugmentOptions {
    /// The format to write.
    pub format: Format,
    /// One seed gives one result.
    pub seed: u64,
    /// ILDA's numbers.
    pub settings: ilda::Settings,
}

/// What [`augment`] did.
#[derive(Clone, Debug, Serialize)]
pub struct Augmented {
    /// The dataset that was read.
    pub source: Summary,
    /// The folder that was written.
    pub out: PathBuf,
    /// Its format.
    pub format: Format,
    /// The seed.
    pub seed: u64,
    /// The training split before ILDA, after stage one, and after stage two.
    pub stages: [Counts; 3],
    /// What the format could not hold.
    pub losses: Losses,
    /// A PNG of some of the added pictures with their boxes, if any was added.
    #[serde(skip)]
    pub sheet: Option<Vec<u8>>,
}

/// One picture of the source, and what is to be made of it.
struct Job<'a> {
    entry: &'a Entry,
    page: &'a Page,
    labels: Labels,
    /// `None` outside the training split.
    added: Option<Added>,
}

/// Copies a dataset into a new folder, and adds ILDA's pictures to its training split as PNG.
pub fn augment(
    path: &Path,
    out: &Path,
    classes: &Classes,
    options: &AugmentOptions,
) -> Result<Augmented, Error> {
    let source = Source::open(path, out, Some(classes))?;
    let (names, roles) = (classes.names(), Roles::of(classes));
    let job = |(index, (entry, page)): (u64, (_, _))| {
        Job::plan(entry, page, classes, &roles, options, index)
    };
    let jobs: Vec<_> = (0..)
        .zip(source.listing.entries.iter().zip(&source.pages))
        .map(job)
        .collect();

    let store = Store::create(out, options.format, names)?;
    let tag = unused_tag(&source.pages);
    let stored: Vec<_> = jobs
        .par_iter()
        .map(|job| job.write(&store, names, &tag))
        .collect::<Result<_, _>>()?;
    store.finish(stored.iter().flatten())?;

    let added: Vec<_> = jobs
        .iter()
        .flat_map(|job| job.plans(2).map(move |plan| (job, plan)))
        .collect();
    let thumbnail = |(job, plan): &(&Job, &Plan)| {
        let mut picture = sheet::toned(&load_frame(&job.entry.image)?);
        plan.paint(&mut picture);
        Ok::<_, Error>(sheet::thumbnail(
            &picture,
            &plan.labels,
            &job.entry.image,
            names,
        ))
    };
    let thumbnails: Vec<_> = sheet::spread(&added)
        .map(thumbnail)
        .collect::<Result<_, _>>()?;
    let counts = |stage| {
        let training = jobs.iter().filter(|job| job.added.is_some());
        let labels = training.flat_map(|job| {
            [&job.labels]
                .into_iter()
                .chain(job.plans(stage).map(|plan| &plan.labels))
        });
        Counts::new(labels, names.len())
    };
    Ok(Augmented {
        source: source.summary.clone(),
        out: out.into(),
        format: options.format,
        seed: options.seed,
        stages: [0, 1, 2].map(counts),
        losses: Losses::new(
            options.format,
            stored.iter().flatten().map(|picture| &picture.page),
        ),
        sheet: sheet::png(&thumbnails, names),
    })
}

impl<'a> Job<'a> {
    fn plan(
        entry: &'a Entry,
        page: &'a Page,
        classes: &Classes,
        roles: &Roles,
        options: &AugmentOptions,
        index: u64,
    ) -> Self {
        let labels = Sample::new(entry, classes).labels(page.width, page.height);
        let original = Plan::original(&labels, Rect::from_size(page.width, page.height));
        let added = matches!(entry.split, None | Some(Split::Train)).then(|| {
            ilda::offline(
                &original,
                roles,
                &options.settings,
                &mut seeded(options.seed, 0, index),
            )
        });
        Self {
            entry,
            page,
            labels,
            added,
        }
    }

    /// The pictures that the first `stages` stages add.
    fn plans(&self, stages: usize) -> impl Iterator<Item = &Plan> {
        self.added.iter().flat_map(move |added| {
            [&added.instances, &added.rotations]
                .into_iter()
                .take(stages)
                .flatten()
        })
    }

    fn write(&self, store: &Store, names: &[String], tag: &str) -> Result<Vec<Stored>, Error> {
        let mut stored = vec![copy(
            store,
            self.entry,
            self.page,
            Mark::all(&self.labels, names),
        )?];
        if self.plans(2).next().is_none() {
            return Ok(stored);
        }
        let original = greys(&load_frame(&self.entry.image)?);
        for (number, plan) in (1..).zip(self.plans(2)) {
            let mut picture = original.clone();
            plan.paint(&mut picture);
            let file_name = format!("{}{tag}{number}.png", stem(Path::new(&self.page.file_name)));
            let page = Page {
                file_name,
                marks: Mark::all(&plan.labels, names),
                ..*self.page
            };
            stored.push(store.add(self.entry.split, page, &picture.encode_png())?);
        }
        Ok(stored)
    }
}

/// What joins an added picture's number to its original's stem. It is in no stem, even of a
/// dataset that was augmented before.
fn unused_tag(pages: &[Page]) -> String {
    let names: HashSet<_> = pages
        .iter()
        .map(|page| page.file_name.to_lowercase())
        .collect();
    let mut tags = ["-ilda-".into()]
        .into_iter()
        .chain((2..).map(|round| format!("-ilda{round}-")));
    tags.find(|tag: &String| !names.iter().any(|name| name.contains(tag)))
        .expect("numbers do not run out")
}

/// An 8-bit frame keeps its greys, to look like the originals. A deeper one is tone-mapped.
fn greys(frame: &Frame) -> Plane {
    let mut picture = Plane::from_fn(frame.width(), frame.height(), |x, y| frame.value(x, y));
    if picture
        .pixels
        .iter()
        .any(|&value| f32::from(value as u8) != value)
    {
        return sheet::toned(frame);
    }
    picture.pixels.iter_mut().for_each(|value| *value /= 255.0);
    picture
}

impl fmt::Display for Augmented {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stages = ["training split", "after stage one", "after stage two"]
            .into_iter()
            .zip(&self.stages);
        writeln!(
            f,
            "{}\n\n{}\n",
            self.source,
            Counts::table(stages, &self.source.classes)
        )?;
        write!(
            f,
            "wrote {} as {}, from seed {}{}",
            self.out.display(),
            self.format,
            self.seed,
            self.losses
        )
    }
}
