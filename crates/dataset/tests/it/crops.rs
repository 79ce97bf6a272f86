//! Training crops and synthetic scenes.

use proptest::prelude::*;
use thermoscope_dataset::{
    Classes, Labels, Object,
    augment::{OUTSIDE, Recipe, crop},
    seeded, synth,
};
use thermoscope_vision::{Frame, Plane, Rect};

use crate::{BICYCLE, PERSON, assert_near, rect, seeded_cases};

/// Geometry alone, so that white stays white.
pub fn geometric() -> Recipe {
    Recipe {
        blend: (0.0, 0.0),
        log_gamma: 0.0,
        contrast: (1.0, 1.0),
        offset: 0.0,
        invert_chance: 0.0,
        blur_chance: 0.0,
        noise_chance: 0.0,
        ilda: false,
        ..Recipe::default()
    }
}

/// A black 320×240 frame with white objects.
pub fn scene(objects: &[(usize, [i32; 4])]) -> (Frame, Labels) {
    let labels = Labels::new(
        objects
            .iter()
            .map(|(class, edges)| Object::new(*class, rect(*edges)))
            .collect(),
    );
    let covers = |x: usize, y: usize| {
        labels
            .objects
            .iter()
            .any(|object| object.rect.contains(x as f32 + 0.5, y as f32 + 0.5))
    };
    (
        Frame::from_u8(
            320,
            240,
            Plane::from_fn(320, 240, |x, y| f32::from(covers(x, y))).to_u8(),
        ),
        labels,
    )
}

fn street_crop((frame, labels): &(Frame, Labels), recipe: &Recipe, seed: u64) -> (Plane, Labels) {
    crop(
        frame,
        labels,
        &Classes::street(),
        recipe,
        &mut seeded(seed, 0, 0),
    )
}

fn white_box(picture: &Plane) -> Rect {
    let white = (0..picture.pixels.len()).filter(|index| picture.pixels[*index] > 0.5);
    let pixels = white.map(|index| {
        Rect::from_size(1, 1).translate(
            (index % picture.width) as f32,
            (index / picture.width) as f32,
        )
    });
    pixels.reduce(|hull, pixel| hull.hull(&pixel)).unwrap()
}

proptest! {
    #![proptest_config(seeded_cases(48))]

    #[test]
    fn the_chosen_object_is_whole_and_on_its_pixels(
        x in 0..100, y in 0..60, w in 16..220, h in 16..180, seed: u64,
    ) {
        let recipe = Recipe {
            near_object_chance: 1.0,
            zoom: (0.2, 1.4),
            ..geometric()
        };
        let (picture, labels) =
            street_crop(&scene(&[(PERSON, [x, y, x + w, y + h])]), &recipe, seed);
        let found = labels.objects[0].rect;
        assert_near(white_box(&picture), found, 1.0);
        let stretch = found.width() / found.height() * h as f32 / w as f32;
        prop_assert!((0.85..1.15).contains(&stretch), "{}", stretch);
    }

    #[test]
    fn any_frame_gives_a_sound_crop(width in 1..200usize, height in 1..200usize, seed: u64) {
        let (frame, labels) = synth::scene(seed, width, height);
        let classes = Classes::new(&["deer", "fox", "boar"].map(String::from));
        let recipe = Recipe {
            width: 96,
            height: 64,
            long_side: 128,
            ilda_chance: 0.5,
            ..Recipe::default()
        };
        let make = || crop(&frame, &labels, &classes, &recipe, &mut seeded(seed, 1, 2));
        let (picture, labels) = make();
        prop_assert!(
            picture.pixels.len() == 96 * 64
                && picture
                    .pixels
                    .iter()
                    .all(|pixel| (0.0..=1.0).contains(pixel))
        );
        for Object { rect, .. } in &labels.objects {
            prop_assert!(
                rect.overlap(&picture.bounds()) == *rect && rect.width().min(rect.height()) > 2.0
            );
        }
        prop_assert_eq!((picture, labels), make());
    }
}

#[test]
fn zoom_is_relative_to_the_size_at_inference() {
    let recipe = Recipe {
        zoom: (0.25, 0.25),
        aspect: 0.0,
        invert_chance: 1.0,
        ..geometric()
    };
    let (picture, labels) = street_crop(&scene(&[(PERSON, [40, 40, 80, 120])]), &recipe, 1);
    assert_eq!(
        (
            labels.objects[0].rect.width(),
            labels.objects[0].rect.height()
        ),
        (20.0, 40.0)
    );
    assert_eq!(
        picture
            .pixels
            .iter()
            .filter(|pixel| **pixel == OUTSIDE)
            .count(),
        320 * 256 - 160 * 120
    );
}

#[test]
fn an_object_cut_below_a_quarter_becomes_an_ignore_region() {
    let recipe = Recipe {
        near_object_chance: 0.0,
        zoom: (1.0, 1.0),
        aspect: 0.0,
        ..geometric()
    };
    let scene = scene(&[(PERSON, [0, 0, 80, 60])]);
    let share = |rect: &Rect| rect.area() / (160.0 * 120.0);
    let crops: Vec<_> = (0..100)
        .map(|seed| street_crop(&scene, &recipe, seed).1)
        .collect();
    let objects: Vec<_> = crops
        .iter()
        .flat_map(|labels| &labels.objects)
        .map(|object| share(&object.rect))
        .collect();
    let regions: Vec<_> = crops
        .iter()
        .flat_map(|labels| &labels.ignore)
        .map(share)
        .collect();
    assert!(!objects.is_empty() && objects.iter().all(|share| *share >= 0.25));
    assert!(!regions.is_empty() && regions.iter().all(|share| *share < 0.25));
}

#[test]
fn bicycles_are_chosen_three_times_as_often_as_people() {
    let recipe = Recipe {
        width: 64,
        height: 64,
        near_object_chance: 1.0,
        ..geometric()
    };
    let scene = scene(&[(PERSON, [0, 0, 10, 10]), (BICYCLE, [300, 220, 310, 230])]);
    let bicycles = (0..400)
        .filter(|seed| street_crop(&scene, &recipe, *seed).1.holds(BICYCLE))
        .count();
    assert!((270..330).contains(&bicycles), "{bicycles}");
}

#[test]
pub fn scenes_hold_every_class_and_differ_by_seed() {
    let scenes: Vec<_> = (0..20).map(|seed| synth::scene(seed, 160, 128)).collect();
    for class in 0..3 {
        assert!(
            scenes
                .iter()
                .filter(|(_, labels)| labels.holds(class))
                .count()
                >= 17
        );
    }
    assert_eq!(scenes[3], synth::scene(3, 160, 128));
    assert_ne!(scenes[3], scenes[4]);
}
