//! Which cells of stage one answer for which object.

use std::collections::BTreeMap;

use thermoscope_dataset::Object;

use super::cells::Cells;
use crate::scores::{sigmoid, softplus};

/// A cell this many strides from an object's centre is a candidate even outside its box.
const NEAR: f32 = 0.75;

/// An object takes as many cells as this many of its best overlaps add up to.
const BEST_OVERLAPS: usize = 13;

const FEWEST_CELLS: usize = 2;

/// An object's hold on a cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub object: usize,
    /// The IoU of the cell's box with the object.
    pub overlap: f32,
    cost: f32,
}

/// Gives each object its cheapest cells, and a contested cell to the object that pays less.
pub(super) fn assign(cells: &Cells, objects: &[Object]) -> BTreeMap<usize, Claim> {
    let places: Vec<_> = (0..cells.count()).map(|cell| cells.place(cell)).collect();
    let mut claims = BTreeMap::<usize, Claim>::new();
    for (object, Object { class, rect, .. }) in objects.iter().enumerate() {
        let centre = rect.centre();
        let mut candidates = Vec::new();
        for (cell, place) in places.iter().enumerate() {
            let squared = (place.x - centre.0).powi(2) + (place.y - centre.1).powi(2);
            if squared <= (NEAR * place.stride).powi(2) || rect.contains(place.x, place.y) {
                let (overlap, logit) = (cells.rect(cell).iou(rect), cells.logits(cell)[*class]);
                let focal =
                    (softplus(logit) - logit * overlap) * (sigmoid(logit) - overlap).powi(2);
                let remoteness = 10_f32.powf(squared.sqrt() / place.stride - 3.0);
                let cost = focal - 3.0 * (overlap + 1e-7).ln() + remoteness;
                candidates.push((
                    cell,
                    Claim {
                        object,
                        overlap,
                        cost,
                    },
                ));
            }
        }
        let mut overlaps: Vec<f32> = candidates.iter().map(|(_, claim)| claim.overlap).collect();
        overlaps.sort_unstable_by(|a, b| b.total_cmp(a));
        let count = overlaps.iter().take(BEST_OVERLAPS).sum::<f32>() as usize;
        candidates.sort_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
        for (cell, claim) in candidates.into_iter().take(count.max(FEWEST_CELLS)) {
            if claims.get(&cell).is_none_or(|held| claim.cost < held.cost) {
                claims.insert(cell, claim);
            }
        }
    }
    claims
}

#[cfg(test)]
mod tests {
    use thermoscope_vision::Rect;

    use super::{super::cells::tests::quiet, *};

    fn owners(rects: &[Rect]) -> Vec<(usize, usize)> {
        let objects: Vec<_> = rects
            .iter()
            .map(|&rect| Object {
                class: 0,
                rect,
                difficult: false,
            })
            .collect();
        let mut values = quiet();
        values[5 * 5] = 0.0;
        let claims = assign(&Cells::new(&values, [32, 32], 1), &objects);
        claims
            .into_iter()
            .map(|(cell, claim)| (cell, claim.object))
            .collect()
    }

    #[test]
    fn an_object_between_cell_centres_still_gets_two() {
        // The fine cell at (12, 12) and the coarse one at (8, 8).
        assert_eq!(
            owners(&[Rect::new(13.0, 13.0, 15.0, 15.0)]),
            [(5, 0), (16, 0)]
        );
        assert_eq!(owners(&[]), []);
    }

    #[test]
    fn a_contested_cell_goes_to_the_object_that_it_fits_better() {
        let owners = owners(&[
            Rect::new(10.0, 10.0, 14.0, 14.0),
            Rect::new(6.5, 6.5, 17.5, 17.5),
        ]);
        assert!(owners.contains(&(5, 1)), "{owners:?}");
    }
}
