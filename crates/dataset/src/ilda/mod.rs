//! Instance-level data augmentation (Qu et al., Applied Sciences 9(3), 565, 2019): more pictures
//! of scarce classes, while the plentiful one is held back.
//!
//! A [`Plan`] is made from boxes and random numbers alone, and is then painted on the picture.
//! Stage one changes single objects, and stage two turns whole pictures. Originals are not planned:
//! they stay, and the results are added.

mod geometry;
mod instances;
mod paint;
mod rotation;

pub use geometry::turned;
pub use instances::{Neighbour, instances};
use rand::{Rng, seq::IndexedRandom};
pub use rotation::rotation;
use serde::{Deserialize, Serialize};
use thermoscope_vision::Rect;

use crate::{Classes, Labels, random::Draw};

/// ILDA's numbers. The default is the paper's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Only objects above this share of the picture's area are changed.
    pub large: f32,
    /// A neighbour goes if more than this share of it is covered (the paper's IOU2).
    pub covered: f32,
    /// Shared pixels stay if they are more than this share of the object (the paper's IOU1).
    pub shared: f32,
    /// The share of the plentiful class that is erased from a picture with no large object.
    pub thinning: f32,
    /// Whether that is also done in pictures with a large object.
    pub thin_everywhere: bool,
    /// The chance that an object is shrunk, not turned.
    pub shrink_chance: f32,
    /// The range of the factor that it is shrunk by.
    pub shrink: (f32, f32),
    /// The range of degrees that it is turned by, either way.
    pub turn: (f32, f32),
    /// The chance of going on to the next large object.
    pub continue_chance: f32,
    /// How many turned copies stage two tries for each picture.
    pub rotations: usize,
    /// The range of their angles, in degrees clockwise.
    pub rotation: (f32, f32),
    /// An object is erased from a turned copy if less than this share of its box shows.
    pub visible: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            large: 0.01,
            covered: 0.35,
            shared: 0.4,
            thinning: 2.0 / 3.0,
            thin_everywhere: false,
            shrink_chance: 0.5,
            shrink: (0.6, 0.8),
            turn: (10.0, 20.0),
            continue_chance: 0.8,
            rotations: 4,
            rotation: (0.0, 360.0),
            visible: 0.5,
        }
    }
}

impl Settings {
    /// The paper's numbers, but with streets that stay the right way up: one angle within ±15°.
    pub fn street() -> Self {
        Self {
            rotations: 1,
            rotation: (-15.0, 15.0),
            ..Self::default()
        }
    }
}

/// The part that each class plays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Roles {
    /// The classes whose objects stage one changes.
    pub scarce: Vec<usize>,
    /// The class that stage one thins out.
    pub plentiful: Option<usize>,
    /// The class whose pictures stage two turns.
    pub rarest: Option<usize>,
}

impl Roles {
    /// Car is plentiful, every other class is scarce, and bicycle is the rarest.
    pub fn of(classes: &Classes) -> Self {
        let plentiful = classes.find("car");
        let scarce = (0..classes.names().len())
            .filter(|class| Some(*class) != plentiful)
            .collect();
        Self {
            scarce,
            plentiful,
            rarest: classes.find("bicycle"),
        }
    }
}

/// One change to a picture. What is uncovered takes the original picture's mean.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Fills a box.
    Erase {
        /// The box.
        rect: Rect,
        /// Boxes whose pixels stay.
        spare: Vec<Rect>,
    },
    /// Scales a box's contents into a box inside it.
    Shrink {
        /// The old box.
        from: Rect,
        /// The new box.
        to: Rect,
    },
    /// Turns a box's contents about its centre, clipped to the box.
    Turn {
        /// The box, which can be the whole picture.
        rect: Rect,
        /// Clockwise.
        degrees: f32,
    },
}

/// A new picture: the edits that make it from the original, in order, and its labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The box of the whole picture.
    pub bounds: Rect,
    /// The edits.
    pub edits: Vec<Edit>,
    /// The labels after them.
    pub labels: Labels,
}

impl Plan {
    /// The picture as it is.
    pub fn original(labels: &Labels, bounds: Rect) -> Self {
        Self {
            bounds,
            edits: Vec::new(),
            labels: labels.clone(),
        }
    }

    /// Erases an object but for those that are still labelled, and the ignore regions.
    fn erase(&mut self, label: Rect, labelled: impl Iterator<Item = Rect>) {
        // An object that was turned still reaches the edges of its old box.
        let old_box = |edit: &Edit| match *edit {
            Edit::Turn { rect, degrees } if geometry::turned_in_place(rect, degrees) == label => {
                Some(rect)
            }
            _ => None,
        };
        let rect = self.edits.iter().find_map(old_box).unwrap_or(label);
        let spare = labelled
            .chain(self.labels.ignore.iter().copied())
            .filter(|other| other.intersection(&rect) > 0.0);
        self.edits.push(Edit::Erase {
            rect,
            spare: spare.collect(),
        });
    }
}

/// Every picture that the paper's offline pass adds for one original.
#[derive(Clone, Debug, PartialEq)]
pub struct Added {
    /// From stage one, run for each scarce class.
    pub instances: Vec<Plan>,
    /// From stage two, run on the original and on each of those.
    pub rotations: Vec<Plan>,
}

/// Plans the paper's offline pass.
pub fn offline(original: &Plan, roles: &Roles, settings: &Settings, rng: &mut impl Rng) -> Added {
    let instances: Vec<_> = roles
        .scarce
        .iter()
        .flat_map(|&class| instances(original, class, roles, settings, rng))
        .collect();
    let tries = [original]
        .into_iter()
        .chain(&instances)
        .flat_map(|plan| std::iter::repeat_n(plan, settings.rotations));
    let rotations = tries
        .filter_map(|plan| rotation(plan, rng.between(settings.rotation), roles, settings))
        .collect();
    Added {
        instances,
        rotations,
    }
}

/// Plans one picture, for use while loading: stage one for one of the scarce classes that are
/// present, one of its results, and then stage two with one angle. It may have no edits.
pub fn online(original: Plan, roles: &Roles, settings: &Settings, rng: &mut impl Rng) -> Plan {
    let present: Vec<_> = roles
        .scarce
        .iter()
        .filter(|class| original.labels.holds(**class))
        .collect();
    let Some(&&class) = present.choose(rng) else {
        return original;
    };
    let plan = instances(&original, class, roles, settings, rng)
        .choose(rng)
        .cloned()
        .unwrap_or(original);
    rotation(&plan, rng.between(settings.rotation), roles, settings).unwrap_or(plan)
}
