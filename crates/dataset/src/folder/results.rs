//! Another detector's COCO results, matched to a dataset's pictures and classes.

use std::{collections::HashMap, path::Path};

use rayon::prelude::*;
use thermoscope_vision::Detection;

use super::{Dataset, Error, problem};
use crate::{
    Labels,
    formats::{Fault, LARGE_FILE, coco_results, text},
    paths,
};

impl Dataset {
    /// The labels of each picture of [`Dataset::evaluation`] with its detections from a COCO
    /// results file, as [`evaluate`](crate::metrics::evaluate) takes them.
    ///
    /// Ids are the dataset's own. Where it has none, `image_id` is the picture's stem, and
    /// `category_id` a YOLO dataset's class number. A `category_id` can also be a class name.
    pub fn with_results(&self, file: &Path) -> Result<Vec<(Labels, Vec<Detection>)>, Error> {
        let detections = problem::parse(file, LARGE_FILE, |bytes| {
            self.place(coco_results::parse(bytes)?)
        })?;
        let labels: Vec<_> = self
            .evaluation()
            .par_iter()
            .map(|sample| Ok(sample.load()?.1))
            .collect::<Result<_, Error>>()?;
        Ok(labels.into_iter().zip(detections).collect())
    }

    fn place(&self, results: Vec<coco_results::Scored>) -> Result<Vec<Vec<Detection>>, Vec<Fault>> {
        // A stem of digits is written as a number, and so loses its zeros.
        let bare = |id: &str| id.trim_start_matches('0').to_string();
        let mut pictures = HashMap::<_, Vec<_>>::new();
        for (index, sample) in self.evaluation().iter().enumerate() {
            let id = sample
                .id
                .clone()
                .unwrap_or_else(|| paths::stem(&sample.image).into());
            pictures.entry(bare(&id)).or_default().push(index);
        }
        let mut detections = vec![Vec::new(); self.evaluation().len()];
        text::all(results.into_iter().map(|found| {
            let fault = |field: &str, id: &str, cause: &str| {
                Fault::at(found.line, format!("`{field}` {} {cause}", text::quote(id)))
            };
            let picture = match pictures.get(&bare(&found.image_id)).map(Vec::as_slice) {
                Some(&[picture]) => picture,
                Some(_) => return Err(fault("image_id", &found.image_id, "fits several pictures")),
                None => {
                    return Err(fault(
                        "image_id",
                        &found.image_id,
                        "is not among the pictures to score",
                    ));
                }
            };
            let class = (self.class_of(&found.category_id)).ok_or_else(|| {
                fault(
                    "category_id",
                    &found.category_id,
                    "is neither one of the dataset's ids nor a class name",
                )
            })?;
            detections[picture].extend(class.map(|class| Detection {
                class,
                score: found.score,
                rect: found.rect,
            }));
            Ok(())
        }))?;
        Ok(detections)
    }

    /// `None` for an unknown id, and `Some(None)` for a category that is dropped.
    fn class_of(&self, id: &str) -> Option<Option<usize>> {
        let declared = self
            .categories
            .iter()
            .find(|(known, _)| known == id)
            .map(|(_, class)| *class);
        declared.or_else(|| id.parse::<f64>().is_err().then(|| self.classes.find(id)))
    }
}
