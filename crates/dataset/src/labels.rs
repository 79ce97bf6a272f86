//! What is known to be in a picture.

use std::collections::BTreeMap;

use thermoscope_vision::Rect;

/// A true box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// Index into [`Classes::names`](crate::Classes::names).
    pub class: usize,
    /// The box, in upright pixels.
    pub rect: Rect,
    /// Trained on, but neither a hit nor a miss in evaluation.
    pub difficult: bool,
}

impl Object {
    /// An object that is not difficult.
    pub fn new(class: usize, rect: Rect) -> Self {
        Self {
            class,
            rect,
            difficult: false,
        }
    }
}

/// The labels of one picture, in upright pixels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    /// The true boxes.
    pub objects: Vec<Object>,
    /// Regions that count neither way, crowds included.
    pub ignore: Vec<Rect>,
    /// The class of each crowd, by its index in `ignore`. In evaluation a crowd excuses
    /// detections of its own class, and any other ignore region those of every class.
    pub crowds: BTreeMap<usize, usize>,
}

impl Labels {
    /// Labels with no ignore region.
    pub fn new(objects: Vec<Object>) -> Self {
        Self {
            objects,
            ..Self::default()
        }
    }

    /// Adds an ignore region, which is a crowd if it has a class.
    pub fn add_region(&mut self, rect: Rect, class: Option<usize>) {
        if let Some(class) = class {
            self.crowds.insert(self.ignore.len(), class);
        }
        self.ignore.push(rect);
    }

    /// Each ignore region, with its class if it is a crowd.
    pub fn regions(&self) -> impl Iterator<Item = (Rect, Option<usize>)> {
        (self.ignore.iter().enumerate()).map(|(i, rect)| (*rect, self.crowds.get(&i).copied()))
    }

    /// The labels with every box and region moved by `change`. Those left with no area go.
    pub fn map(&self, change: impl Fn(Rect) -> Rect) -> Self {
        let moved = self.objects.iter().map(|object| Object {
            rect: change(object.rect),
            ..*object
        });
        let mut labels = Self::new(moved.filter(|object| object.rect.area() > 0.0).collect());
        for (rect, class) in self.regions() {
            let rect = change(rect);
            if rect.area() > 0.0 {
                labels.add_region(rect, class);
            }
        }
        labels
    }

    /// Adds `other`'s objects and regions.
    pub fn extend(&mut self, other: &Self) {
        self.objects.extend(&other.objects);
        other
            .regions()
            .for_each(|(rect, class)| self.add_region(rect, class));
    }

    /// Whether any object is of this class.
    pub fn holds(&self, class: usize) -> bool {
        self.objects.iter().any(|object| object.class == class)
    }
}

/// The share of `rect` that lies in `other`.
pub(crate) fn share_in(rect: Rect, other: Rect) -> f32 {
    if rect.area() > 0.0 {
        rect.intersection(&other) / rect.area()
    } else {
        0.0
    }
}
