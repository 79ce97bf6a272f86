//! Tiles, and boxes across their seams.

use proptest::prelude::*;
use thermoscope_vision::{Detection, Rect, merge_tiles, tiles};

use crate::fixtures::seeded;

fn found(class: usize, score: f32, rect: Rect) -> Detection {
    Detection { class, score, rect }
}

/// What a perfect detector reports in each view: the visible part of every object.
fn sightings(views: Vec<Rect>, objects: &[Rect]) -> Vec<(Rect, Vec<Detection>)> {
    let look = |view: Rect| {
        let parts = objects
            .iter()
            .map(|object| (object.overlap(&view), object.area()));
        let seen = parts.filter(|(part, _)| part.area() > 0.0);
        (
            view,
            seen.map(|(part, whole)| found(0, part.area() / whole, part))
                .collect(),
        )
    };
    views.into_iter().map(look).collect()
}

#[test]
fn tiles_match_hand_worked_numbers() {
    assert_eq!(tiles(320, 240, 640), [Rect::from_size(320, 240)]);
    let expected = [0.0, 320.0, 640.0].map(|left| Rect::from_size(640, 500).translate(left, 0.0));
    assert_eq!(tiles(1280, 500, 640), expected);
}

#[test]
fn neighbours_at_a_seam_stay_apart() {
    let crowd =
        [430.0, 470.0, 510.0, 550.0, 590.0, 630.0].map(|x| Rect::new(x, 100.0, x + 50.0, 220.0));
    let merged = merge_tiles(&sightings(tiles(1100, 500, 640), &crowd), 0.55, 100);
    assert_eq!(merged.len(), crowd.len());
    assert!(
        crowd
            .iter()
            .all(|person| merged.iter().any(|found| found.rect == *person))
    );
}

#[test]
fn a_whole_box_is_not_stretched_and_classes_are_not_joined() {
    let [left, right] = tiles(1100, 500, 640)[..] else {
        panic!("two tiles")
    };
    let whole = found(0, 0.9, Rect::new(480.0, 100.0, 600.0, 200.0));
    let loose = Rect::new(480.0, 100.0, 800.0, 200.0);
    let views = [
        (left, vec![whole]),
        (right, vec![found(0, 0.1, loose), found(1, 0.5, loose)]),
    ];
    assert_eq!(
        merge_tiles(&views, 0.55, 100),
        [whole, found(1, 0.5, loose)]
    );
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn anything_a_fifth_of_a_side_long_is_whole_in_a_tile(
        (width, height, side) in (1usize..3000, 1usize..3000, 100usize..900),
        (u, v) in (0f32..1.0, 0f32..1.0),
    ) {
        let (picture, reach) = (Rect::from_size(width, height), (side / 5) as f32);
        let object = Rect::from_centre(u * picture.x1, v * picture.y1, reach, reach).overlap(&picture);
        let tiles = tiles(width, height, side);
        prop_assert!(tiles.iter().any(|tile| tile.hull(&object) == *tile));
        prop_assert!(tiles.iter().all(|tile| picture.hull(tile) == picture));
        prop_assert!(tiles.iter().all(|tile| tile.width().max(tile.height()) <= side as f32));
    }

    #[test]
    fn an_object_of_any_size_comes_back_as_one_whole_box(
        [x, y, width, height] in prop::array::uniform4(8f32..1500.0),
        with_overview: bool,
    ) {
        let object = Rect::new(x, y, x + width, y + height);
        let mut views = tiles(3000, 3000, 640);
        views.extend(with_overview.then_some(Rect::from_size(3000, 3000)));
        let merged = merge_tiles(&sightings(views, &[object]), 0.55, 100);
        prop_assert_eq!(merged.iter().map(|found| found.rect).collect::<Vec<_>>(), [object]);
    }
}
