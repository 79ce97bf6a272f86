//! Contact sheets of labelled pictures.

use std::path::Path;

use thermoscope_vision::{Detection, Frame, Plane, Thumbnail, ToneMap, contact_sheet, encode_png};

use crate::{Labels, paths::stem};

const THUMBNAILS: usize = 25;

/// As many items as a sheet shows, evenly spaced.
pub(super) fn spread<T>(items: &[T]) -> impl Iterator<Item = &T> {
    let count = items.len().min(THUMBNAILS);
    (0..count).map(move |index| &items[index * items.len() / count])
}

/// The frame as the detector sees it.
pub(super) fn toned(frame: &Frame) -> Plane {
    frame.to_plane(&ToneMap::default().fit(frame))
}

/// Ignore regions are drawn as a class after the last of `names`.
pub(super) fn thumbnail(
    picture: &Plane,
    labels: &Labels,
    file: &Path,
    names: &[String],
) -> Thumbnail {
    let objects = labels
        .objects
        .iter()
        .map(|object| (object.class, object.rect));
    let regions = labels.ignore.iter().map(|rect| (names.len(), *rect));
    let boxes: Vec<_> = regions
        .chain(objects)
        .map(|(class, rect)| Detection {
            class,
            score: 1.0,
            rect,
        })
        .collect();
    Thumbnail::new(&picture.to_rgba(), &boxes, &stem(file))
}

pub(super) fn png(thumbnails: &[Thumbnail], names: &[String]) -> Option<Vec<u8>> {
    let legend = [names, &["ignored".into()]].concat();
    (!thumbnails.is_empty()).then(|| encode_png(&contact_sheet(thumbnails, &legend)))
}
