//! Cutting a large picture into tiles, and joining what was found in them.

use crate::{Detection, Rect, nms_per_class};

/// Neighbouring tiles share at least this part of a side.
const OVERLAP: f32 = 0.2;
/// Boxes from two tiles are one object if their IoU, within what both tiles show, exceeds this.
const SAME_OBJECT: f32 = 0.5;
/// A box that comes this near a tile's edge, as a share of the tile's side, may be cut by it.
const NEAR_EDGE: f32 = 0.02;

/// Evenly spaced tiles of whole pixels, at most `side` long and all of one size, that cover a
/// picture row by row. Anything up to a fifth of `side` long is whole in at least one of them.
pub fn tiles(width: usize, height: usize, side: usize) -> Vec<Rect> {
    let (columns, rows) = (spans(width, side), spans(height, side));
    let row = |&(y0, y1): &(f32, f32)| {
        columns
            .iter()
            .map(move |&(x0, x1)| Rect::new(x0, y0, x1, y1))
    };
    rows.iter().flat_map(row).collect()
}

fn spans(length: usize, side: usize) -> Vec<(f32, f32)> {
    let side = side.max(1).min(length);
    let longest_step = ((side as f32 * (1.0 - OVERLAP)) as usize).max(1);
    let steps = (length - side).div_ceil(longest_step);
    let start = |step: usize| ((length - side) as u64 * step as u64 / steps.max(1) as u64) as f32;
    (0..=steps)
        .map(|step| (start(step), start(step) + side as f32))
        .collect()
}

/// A detection, and the index of the tile that it was found in.
type Sighting = (usize, Detection);

/// Joins the detections of overlapping tiles, given in the whole picture's pixels. An object seen
/// twice keeps its best box; one cut by a seam gets the box round its pieces. What remains goes
/// through [`nms_per_class`].
///
/// A view of the whole picture may be among the tiles, and finds what is too large for the others.
pub fn merge_tiles(tiles: &[(Rect, Vec<Detection>)], iou: f32, limit: usize) -> Vec<Detection> {
    let mut objects: Vec<Vec<Sighting>> = Vec::new();
    let mut firsts = Vec::new();
    for (tile, (_, detections)) in tiles.iter().enumerate() {
        firsts.push(objects.len());
        objects.extend(detections.iter().map(|&found| vec![(tile, found)]));
    }

    // Sightings are numbered through all tiles, and each starts as an object of its own.
    let mut joined_to: Vec<usize> = (0..objects.len()).collect();
    for (_, pair) in matches(tiles, &firsts) {
        let [a, b] = pair.map(|mut sighting| {
            while joined_to[sighting] != sighting {
                sighting = joined_to[sighting];
            }
            sighting
        });
        // What one tile saw as two objects stays two.
        if !objects[a]
            .iter()
            .any(|one| objects[b].iter().any(|other| one.0 == other.0))
        {
            let sightings = std::mem::take(&mut objects[b]);
            objects[a].extend(sightings);
            joined_to[b] = a;
        }
    }
    let merged = objects
        .iter()
        .filter_map(|sightings| join(sightings, tiles));
    nms_per_class(merged.collect(), iou, limit)
}

/// Pairs of sightings that look like one object, the most convincing first.
fn matches(tiles: &[(Rect, Vec<Detection>)], firsts: &[usize]) -> Vec<(f32, [usize; 2])> {
    let mut pairs = Vec::new();
    for (a, b) in (0..tiles.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let shared = tiles[a].0.overlap(&tiles[b].0);
        let within = |tile: usize| {
            let parts = (firsts[tile]..)
                .zip(&tiles[tile].1)
                .filter(|(_, found)| found.rect.is_finite());
            let parts =
                parts.map(|(sighting, found)| (sighting, found, found.rect.overlap(&shared)));
            parts.filter(|(_, _, part)| part.area() > 0.0)
        };
        if shared.area() == 0.0 {
            continue;
        }
        for (first, one, one_part) in within(a) {
            for (second, other, other_part) in within(b) {
                let likeness = one_part.iou(&other_part);
                if one.class == other.class && likeness > SAME_OBJECT {
                    pairs.push((likeness * one.score.min(other.score), [first, second]));
                }
            }
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    pairs
}

/// The best sighting, grown by the others if its own tile cut it short.
fn join(sightings: &[Sighting], tiles: &[(Rect, Vec<Detection>)]) -> Option<Detection> {
    let &(tile, best) = sightings
        .iter()
        .max_by(|a, b| a.1.score.total_cmp(&b.1.score))?;
    let (tile, own) = (tiles[tile].0, best.rect);
    let margin = NEAR_EDGE * tile.width().max(tile.height());
    let continues = |other: &&Rect| {
        (other.x0 < tile.x0 && own.x0 < tile.x0 + margin)
            || (other.y0 < tile.y0 && own.y0 < tile.y0 + margin)
            || (other.x1 > tile.x1 && own.x1 > tile.x1 - margin)
            || (other.y1 > tile.y1 && own.y1 > tile.y1 - margin)
    };
    let pieces = sightings
        .iter()
        .map(|(_, found)| &found.rect)
        .filter(continues);
    Some(Detection {
        rect: pieces.fold(own, |whole, piece| whole.hull(piece)),
        ..best
    })
}
