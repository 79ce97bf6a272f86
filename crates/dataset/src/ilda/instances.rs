//! Stage one: shrinking and turning single objects.

use rand::{Rng, seq::SliceRandom};
use thermoscope_vision::Rect;

use super::{Edit, Plan, Roles, Settings, geometry::turned_in_place};
use crate::{Labels, Object, labels::share_in, random::Draw};

/// What becomes of an object that overlaps the one being changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neighbour {
    /// It keeps its label, and is merely cropped.
    Kept,
    /// All of it is erased, the shared part too.
    Erased,
    /// It is erased outside the object being changed.
    ErasedOutside,
}

impl Neighbour {
    /// The paper's two rules.
    pub fn of(current: Rect, neighbour: Rect, settings: &Settings) -> Self {
        match (
            share_in(neighbour, current) > settings.covered,
            share_in(current, neighbour) > settings.shared,
        ) {
            (false, _) => Self::Kept,
            (true, false) => Self::Erased,
            (true, true) => Self::ErasedOutside,
        }
    }
}

/// The pictures that stage one makes for one class: any companions, and then the changed copy.
pub fn instances(
    original: &Plan,
    class: usize,
    roles: &Roles,
    settings: &Settings,
    rng: &mut impl Rng,
) -> Vec<Plan> {
    if !original.labels.holds(class) {
        return Vec::new();
    }
    let mut copy = Draft {
        plan: original.clone(),
        objects: original.labels.objects.iter().copied().map(Some).collect(),
    };
    let mut large = copy.indices(|object| {
        object.class == class && object.rect.area() > settings.large * original.bounds.area()
    });
    large.shuffle(rng);
    if large.is_empty() || settings.thin_everywhere {
        let mut plentiful = copy.indices(|object| Some(object.class) == roles.plentiful);
        plentiful.shuffle(rng);
        plentiful.truncate((plentiful.len() as f32 * settings.thinning).round() as usize);
        copy.remove(&plentiful, |_| None);
    }
    let mut emitted = Vec::new();
    for index in large {
        let Some(current) = copy.objects[index] else {
            continue;
        };
        let fate = |neighbour: Rect| Neighbour::of(current.rect, neighbour, settings);
        let mut going = copy.indices(|object| fate(object.rect) != Neighbour::Kept);
        going.retain(|other| *other != index);
        if !going.is_empty() {
            let mut companion = copy.clone();
            companion.remove(&[index], |_| None);
            emitted.push(companion.finish());
            copy.remove(&going, |neighbour| {
                (fate(neighbour) == Neighbour::Erased).then_some(index)
            });
        }
        let (edit, rect) = transform(current.rect, settings, rng);
        copy.plan.edits.push(edit);
        copy.objects[index] = Some(Object { rect, ..current });
        if !rng.chance(settings.continue_chance) {
            break;
        }
    }
    if copy.plan.edits.len() > original.edits.len() {
        emitted.push(copy.finish());
    }
    emitted
}

/// One of the two changes to an object, and its new box.
fn transform(from: Rect, settings: &Settings, rng: &mut impl Rng) -> (Edit, Rect) {
    if rng.chance(settings.shrink_chance) {
        let factor = rng.between(settings.shrink);
        let (width, height) = (from.width() * factor, from.height() * factor);
        let (x, y) = (
            rng.between((from.x0, from.x1 - width)),
            rng.between((from.y0, from.y1 - height)),
        );
        let to = Rect::new(x, y, x + width, y + height).overlap(&from);
        (Edit::Shrink { from, to }, to)
    } else {
        let degrees = rng.between(settings.turn) * if rng.chance(0.5) { 1.0 } else { -1.0 };
        (
            Edit::Turn {
                rect: from,
                degrees,
            },
            turned_in_place(from, degrees),
        )
    }
}

/// A plan whose objects keep their indices while others are removed.
#[derive(Clone)]
struct Draft {
    plan: Plan,
    objects: Vec<Option<Object>>,
}

impl Draft {
    fn indices(&self, test: impl Fn(&Object) -> bool) -> Vec<usize> {
        (0..self.objects.len())
            .filter(|&index| self.objects[index].as_ref().is_some_and(&test))
            .collect()
    }

    /// Erases objects. All that stay are spared, but for the one that `exposed` names for a box.
    fn remove(&mut self, indices: &[usize], exposed: impl Fn(Rect) -> Option<usize>) {
        let removed: Vec<_> = indices
            .iter()
            .filter_map(|&index| self.objects[index].take())
            .collect();
        for Object { rect, .. } in removed {
            let spared = self
                .objects
                .iter()
                .enumerate()
                .filter(|(index, _)| Some(*index) != exposed(rect));
            self.plan.erase(
                rect,
                spared.filter_map(|(_, object)| Some(object.as_ref()?.rect)),
            );
        }
    }

    fn finish(self) -> Plan {
        let objects = self.objects.into_iter().flatten().collect();
        Plan {
            labels: Labels {
                objects,
                ..self.plan.labels
            },
            ..self.plan
        }
    }
}
