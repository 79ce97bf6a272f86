//! Stage two: turning the whole picture.

use super::{Edit, Plan, Roles, Settings, turned};
use crate::{Object, labels::share_in};

/// `plan` turned about its centre on the same canvas, if an object of the rarest class is left.
pub fn rotation(plan: &Plan, degrees: f32, roles: &Roles, settings: &Settings) -> Option<Plan> {
    let turn = |rect| turned(rect, plan.bounds.centre(), degrees);
    let shows = |object: &Object| share_in(turn(object.rect), plan.bounds) >= settings.visible;
    let (kept, lost): (Vec<_>, Vec<_>) = plan.labels.objects.iter().copied().partition(shows);
    if !kept.iter().any(|object| Some(object.class) == roles.rarest) {
        return None;
    }
    let mut copy = plan.clone();
    // Before turning, since a turned object reaches beyond its new box.
    for object in lost {
        copy.erase(object.rect, kept.iter().map(|object| object.rect));
    }
    copy.edits.push(Edit::Turn {
        rect: plan.bounds,
        degrees,
    });
    copy.labels.objects = kept;
    copy.labels = copy.labels.map(|rect| turn(rect).overlap(&plan.bounds));
    Some(copy)
}
