//! Validation pictures for datasets that have none.
//!
//! In the order of their names, a video's frames follow each other, however the names are built.
//! So whole stretches of that order are held out, and the frames beside them go unused.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    ops::Range,
    path::Path,
};

use thermoscope_vision::Frame;

use super::{Fingerprint, Sample};
use crate::Labels;

/// Fewer frames than this cannot spare any.
const FEWEST_FRAMES: usize = 20;

/// The share of the frames that is held out.
const SHARE: f64 = 0.15;

/// The unused frames beside a stretch: a twentieth of all, but within these bounds.
const GAP: (usize, usize) = (2, 30);

/// There is a stretch for each so many frames,
const FRAMES_PER_STRETCH: usize = 500;
/// and at most this many.
const MOST_STRETCHES: usize = 5;

/// How many places are tried for the stretches.
const TRIES: usize = 8;

/// What a picture is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// Training.
    Train,
    /// Validation.
    HeldOut,
    /// Neither, because it is too close to both.
    Unused,
}

/// What each of `samples` is for, with about `most` frames held out at the most. All are for
/// training if there are too few, or if no choice leaves half of each class to learn from.
pub fn hold_out(samples: &[Sample], most: usize) -> Vec<Use> {
    let prefix = random_prefix(samples);
    let mut order: Vec<_> = (0..samples.len())
        .map(|sample| (frame_name(&samples[sample].image, prefix), sample))
        .collect();
    order.sort_unstable();
    let frames: Vec<_> = order.chunk_by(|a, b| a.0 == b.0).collect();
    let all_trained = vec![Use::Train; samples.len()];
    if frames.len() < FEWEST_FRAMES {
        return all_trained;
    }
    let names: Vec<_> = frames.iter().map(|copies| copies[0].0.as_slice()).collect();
    let choices = (0..TRIES).filter_map(|attempt| {
        let mut uses = all_trained.clone();
        for (copies, used) in frames.iter().zip(divide(&names, most, attempt)) {
            copies.iter().for_each(|&(_, sample)| uses[sample] = used);
        }
        Some((classes_held_out(samples, &uses)?, uses))
    });
    let best = choices.min_by_key(|(classes, _)| Reverse(*classes));
    best.map_or_else(|| all_trained.clone(), |(_, uses)| uses)
}

/// A piece of a path. Numbers sort by value, so that frame 9 comes before frame 10.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Word<'a> {
    Number(u64),
    Text(&'a [u8]),
}

fn stem(picture: &Path) -> &[u8] {
    picture.file_stem().unwrap_or_default().as_encoded_bytes()
}

/// How many bytes of each name are random: Label Studio puts eight hexadecimal digits and a dash
/// in front. Dates and frame numbers have no letters, and a video's id repeats.
fn random_prefix(samples: &[Sample]) -> usize {
    let prefixes = samples.iter().filter_map(|sample| {
        let (digits, rest) = stem(&sample.image).split_at_checked(8)?;
        (rest.starts_with(b"-") && digits.iter().all(u8::is_ascii_hexdigit)).then_some(digits)
    });
    let prefixes: HashSet<_> = prefixes.collect();
    let lettered = prefixes
        .iter()
        .copied()
        .flatten()
        .any(u8::is_ascii_alphabetic);
    if lettered && prefixes.len() == samples.len() {
        9
    } else {
        0
    }
}

/// The path without its extension, the name's first `prefix` bytes, and what Roboflow and ILDA add
/// to a copy's name.
fn frame_name(picture: &Path, prefix: usize) -> Vec<Word<'_>> {
    let name = &stem(picture)[prefix..];
    let marks_a_copy = |rest: &[u8]| rest.starts_with(b".rf.") || rest.starts_with(b"-ilda");
    let length = (0..name.len()).find(|&place| marks_a_copy(&name[place..]));
    let name = &name[..length.unwrap_or(name.len())];
    let folder = picture.parent().unwrap_or(picture).as_os_str();
    let pieces = [folder.as_encoded_bytes(), name]
        .into_iter()
        .flat_map(|text| text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
    let word = |piece| {
        let number = str::from_utf8(piece)
            .ok()
            .and_then(|text| text.parse().ok());
        number.map_or(Word::Text(piece), Word::Number)
    };
    pieces.map(word).collect()
}

/// What each frame is for. The first attempt ends with the last frame, which saves a gap.
fn divide(names: &[&[Word]], most: usize, attempt: usize) -> Vec<Use> {
    let count = names.len();
    let stretches = (count / FRAMES_PER_STRETCH).clamp(1, MOST_STRETCHES);
    let length = ((count as f64 * SHARE) as usize)
        .min(most)
        .div_ceil(stretches);
    let (gap, spacing) = ((count / 20).clamp(GAP.0, GAP.1), count / stretches);
    let shift = (spacing - length) * attempt / (TRIES - 1);
    let place = |stretch| {
        let end = count - stretch * spacing - shift;
        let [start, end] = [end - length, end].map(|cut| seam(names, cut, length / 3));
        start..end
    };
    let places: Vec<Range<usize>> = (0..stretches).map(place).collect();
    let mut uses = vec![Use::Train; count];
    for place in &places {
        uses[place.start.saturating_sub(gap)..(place.end + gap).min(count)].fill(Use::Unused);
    }
    for place in places {
        uses[place].fill(Use::HeldOut);
    }
    uses
}

/// The place within `reach` of `cut` where the names differ earliest, as between two videos.
fn seam(names: &[&[Word]], cut: usize, reach: usize) -> usize {
    let shared = |place: usize| match (names.get(place.wrapping_sub(1)), names.get(place)) {
        (Some(before), Some(after)) => before
            .iter()
            .zip(*after)
            .take_while(|(a, b)| a == b)
            .count(),
        _ => 0,
    };
    let places = cut.saturating_sub(reach)..=(cut + reach).min(names.len());
    let best = places.min_by_key(|&place| (shared(place), place.abs_diff(cut)));
    best.unwrap_or(cut)
}

/// How many classes can be scored; `None` if none can, or if one has too little left to learn from.
fn classes_held_out(samples: &[Sample], uses: &[Use]) -> Option<usize> {
    let mut boxes = BTreeMap::<_, [usize; 3]>::new();
    for (sample, &used) in samples.iter().zip(uses) {
        for class in sample.classes() {
            boxes.entry(class).or_default()[used as usize] += 1;
        }
    }
    let learnt = |[train, held_out, unused]: &[usize; 3]| *train >= held_out + unused;
    let scored = boxes
        .values()
        .filter(|[_, held_out, _]| *held_out > 0)
        .count();
    (scored > 0 && boxes.values().all(learnt)).then_some(scored)
}

/// What a labelled picture looks like, in about a kilobyte.
pub struct Look {
    fingerprint: Fingerprint,
    /// In shares of the picture's sides.
    labels: Labels,
}

impl Look {
    /// `labels` are in the frame's pixels.
    pub fn new(frame: &Frame, labels: &Labels) -> Self {
        let bounds = frame.bounds();
        Self {
            fingerprint: Fingerprint::new(frame),
            labels: labels.map(|rect| rect.scale(bounds.x1.recip(), bounds.y1.recip())),
        }
    }

    /// Whether `other` shows the same scene, with at least half of these objects in the same
    /// places. All of a fixed camera's frames show one scene, yet they are not repeats.
    pub fn repeats(&self, other: &Self) -> bool {
        let (own, others) = (&self.labels.objects, &other.labels.objects);
        let unmoved = own
            .iter()
            .filter(|one| others.iter().any(|other| one.rect.iou(&other.rect) > 0.7));
        self.fingerprint.is_like(&other.fingerprint) && 2 * unmoved.count() >= own.len()
    }
}

#[cfg(test)]
mod tests {
    use thermoscope_vision::Rect;

    use super::*;
    use crate::{Object, synth};

    /// A file's name, given its video and its frame.
    type Naming = fn(usize, usize) -> String;

    fn hash(number: usize) -> usize {
        number.wrapping_mul(0x9E37_79B9) % 1_000_003
    }

    fn sample(name: String, class: usize) -> Sample {
        let object = Object::new(class, Rect::new(0.0, 0.0, 9.0, 9.0));
        Sample::labelled(name.into(), Labels::new(vec![object]))
    }

    fn count(uses: &[Use], wanted: Use) -> usize {
        uses.iter().filter(|&&used| used == wanted).count()
    }

    #[test]
    fn no_neighbouring_frames_are_on_both_sides_however_they_are_named() {
        let namings: [Naming; 10] = [
            |v, f| format!("{:08x}-frame_{}.jpg", hash(1000 * v + f), 1000 * v + f),
            |v, f| format!("{:08x}-{f}.jpg", hash(v + 1)),
            |v, f| format!("data/video-x{:x}-frame-{f:06}-{:x}.jpg", hash(v), hash(f)),
            |v, f| format!("FLIR_{:05}.jpeg", 9800 + 1000 * v + f),
            |v, f| format!("set{:02}/V{:03}/lwir/I{f:05}.jpg", v / 3, v % 3),
            |v, f| format!("clip{v}_mp4-{f}_jpg.rf.{:x}.jpg", hash(f)),
            |v, f| format!("IMG_{:04} {}.JPG", 1000 * v + f, hash(f) % 5),
            |v, f| format!("{}.png", 1000 * v + f),
            |v, f| {
                format!(
                    "2024-05-{:02} 12-{:02}-{:02}.{}.tif",
                    v + 1,
                    f / 60,
                    f % 60,
                    hash(f)
                )
            },
            |v, f| format!("{:05}{}.png", 1000 * v + f, ["D", "N"][hash(f) % 2]),
        ];
        for naming in namings {
            for (videos, frames, gap) in [(1, 20, 2), (1, 200, 10), (9, 300, 30)] {
                let mut places: Vec<_> = (0..videos * frames).collect();
                places.sort_by_key(|&place| hash(place));
                let named = |&place: &usize| sample(naming(place / frames, place % frames), 0);
                let samples: Vec<_> = places.iter().map(named).collect();
                let uses = hold_out(&samples, 500);
                let side = |wanted| {
                    let on_side = places
                        .iter()
                        .zip(&uses)
                        .filter(|(_, used)| **used == wanted);
                    on_side.map(|(place, _)| *place).collect::<Vec<_>>()
                };
                let (train, held_out) = (side(Use::Train), side(Use::HeldOut));
                let close = |a: usize, b: usize| a / frames == b / frames && a.abs_diff(b) <= gap;
                let case = format!("{} of {videos}×{frames}", naming(0, 1));
                assert!(
                    !held_out.iter().any(|&a| train.iter().any(|&b| close(a, b))),
                    "{case}"
                );
                assert!(10 * held_out.len() >= places.len(), "{case}");
                assert!(10 * train.len() >= 7 * places.len(), "{case}");
            }
        }
    }

    #[test]
    fn copies_of_a_frame_stay_together() {
        let namings: [Naming; 2] = [
            |copy, f| format!("f{f}_png.rf.{:x}.jpg", hash(9 * f + copy)),
            |copy, f| {
                format!(
                    "f{f}{}.png",
                    if copy == 0 {
                        "".into()
                    } else {
                        format!("-ilda-{copy}")
                    }
                )
            },
        ];
        for naming in namings {
            let samples: Vec<_> = (0..7 * 30)
                .map(|at| sample(naming(at % 7, at / 7), 0))
                .collect();
            let uses = hold_out(&samples, 500);
            assert_eq!(
                [Use::HeldOut, Use::Unused].map(|used| count(&uses, used)),
                [7 * 4, 7 * 2]
            );
            assert!(uses.chunks(7).all(|copies| count(copies, copies[0]) == 7));
        }
    }

    #[test]
    fn a_class_at_the_end_is_still_learnt_and_small_or_huge_sets_give_up_little() {
        let set = |size: usize, class: fn(usize) -> usize| {
            let samples: Vec<_> = (0..size)
                .map(|at| sample(format!("{at}.png"), class(at)))
                .collect();
            hold_out(&samples, 500)
        };
        let uses = set(200, |at| usize::from(at >= 180));
        assert!(count(&uses[180..], Use::Train) >= 10 && count(&uses, Use::HeldOut) >= 20);
        assert_eq!(set(19, |_| 0), [Use::Train; 19]);
        assert_eq!(count(&set(20_000, |_| 0), Use::HeldOut), 500);
    }

    #[test]
    fn a_repeat_has_the_same_scene_and_the_same_objects() {
        let [(frame, labels), (other, _)] = [1, 2].map(|seed| synth::scene(seed, 320, 256));
        let look = Look::new(&frame, &labels);
        let moved = labels.map(|rect| rect.translate(rect.width() / 2.0, 0.0));
        assert!(look.repeats(&Look::new(&frame, &labels)));
        assert!(!look.repeats(&Look::new(&frame, &moved)));
        assert!(!look.repeats(&Look::new(&other, &labels)));
    }
}
