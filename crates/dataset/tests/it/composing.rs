//! Crops made of several pictures, and other cameras' effects.

use std::sync::Arc;

use proptest::prelude::*;
use thermoscope_dataset::{
    Classes, Labels,
    augment::{Picture, Recipe, compose},
    seeded, synth,
};
use thermoscope_vision::{Plane, Rect};

use crate::{
    BICYCLE, PERSON,
    crops::{geometric, scene},
    seeded_cases,
};

fn composed(first: &Picture, other: &Picture, recipe: &Recipe, seed: u64) -> (Plane, Labels) {
    let another = |_, _: &mut _| Ok::<_, ()>(other.clone());
    compose(
        first,
        another,
        &Classes::street(),
        recipe,
        &mut seeded(seed, 0, 0),
    )
    .unwrap()
}

fn walker_and_rider() -> [Picture; 2] {
    let rider = [
        (PERSON, [150, 100, 162, 120]),
        (BICYCLE, [148, 112, 166, 130]),
    ];
    [scene(&[(PERSON, [40, 60, 60, 100])]), scene(&rider)].map(Arc::new)
}

proptest! {
    #![proptest_config(seeded_cases(48))]

    #[test]
    fn labels_stay_on_their_pixels(mosaic: bool, seed: u64) {
        let paste = vec![("bicycle".into(), 1.0)];
        let recipe = Recipe { mosaic_chance: f32::from(mosaic), paste, ..geometric() };
        let [walker, rider] = walker_and_rider();
        let (picture, labels) = composed(&walker, &rider, &recipe, seed);
        let objects = labels.objects.iter().map(|object| object.rect);
        let known: Vec<_> = objects.clone().chain(labels.ignore.iter().copied()).collect();
        let grown = |rect: &Rect| Rect::new(rect.x0 - 2.0, rect.y0 - 2.0, rect.x1 + 2.0, rect.y1 + 2.0);
        for (index, _) in picture.pixels.iter().enumerate().filter(|(_, grey)| **grey > 0.75) {
            let (x, y) = ((index % picture.width) as f32, (index / picture.width) as f32);
            prop_assert!(known.iter().any(|rect| grown(rect).contains(x, y)), "{x}, {y}");
        }
        for (x, y) in objects.map(|rect| rect.centre()) {
            prop_assert!(picture.pixels[y as usize * picture.width + x as usize] > 0.75);
        }
    }

    #[test]
    fn all_effects_together_keep_the_size_and_the_range(width in 32..80usize, seed: u64) {
        let recipe = Recipe { width, height: 32, mosaic_chance: 0.5, ..every_effect(1.0) };
        let street = Arc::new(synth::scene(seed, 96, 64));
        let (picture, _) = composed(&street, &street, &recipe, seed);
        prop_assert_eq!(picture.pixels.len(), width * 32);
        prop_assert!(picture.pixels.iter().all(|grey| (0.0..=1.0).contains(grey)));
    }
}

fn every_effect(chance: f32) -> Recipe {
    Recipe {
        enhance_chance: chance,
        uneven_chance: chance,
        coarse_chance: chance,
        stripes_chance: chance,
        jpeg_chance: chance,
        overlay_chance: chance,
        ..geometric()
    }
}

#[test]
fn a_pasted_bicycle_brings_its_rider_and_a_mosaic_shows_four_pictures() {
    let [walker, rider] = walker_and_rider();
    let counts = |recipe: Recipe| {
        let recipe = Recipe {
            near_object_chance: 1.0,
            zoom: (0.6, 0.6),
            ..recipe
        };
        let objects = composed(&walker, &rider, &recipe, 0).1.objects;
        [PERSON, BICYCLE].map(|class| {
            objects
                .iter()
                .filter(|object| object.class == class)
                .count()
        })
    };
    assert_eq!(counts(geometric()), [1, 0]);
    assert_eq!(
        counts(Recipe {
            paste: vec![("bicycle".into(), 1.0)],
            ..geometric()
        }),
        [2, 1]
    );
    assert_eq!(
        counts(Recipe {
            mosaic_chance: 1.0,
            ..geometric()
        }),
        [4, 3]
    );
}

#[test]
fn each_effect_changes_pixels_and_no_label() {
    let street = Arc::new(synth::scene(3, 320, 256));
    let look = |recipe| {
        composed(
            &street,
            &street,
            &Recipe {
                flip_chance: 0.0,
                ..recipe
            },
            1,
        )
    };
    let plain = look(every_effect(0.0));
    let chances: [fn(&mut Recipe) -> &mut f32; 6] = [
        |recipe| &mut recipe.enhance_chance,
        |recipe| &mut recipe.uneven_chance,
        |recipe| &mut recipe.coarse_chance,
        |recipe| &mut recipe.stripes_chance,
        |recipe| &mut recipe.jpeg_chance,
        |recipe| &mut recipe.overlay_chance,
    ];
    for chance in chances {
        let mut recipe = every_effect(0.0);
        *chance(&mut recipe) = 1.0;
        let (picture, labels) = look(recipe.clone());
        assert!(picture != plain.0 && labels == plain.1, "{recipe:?}");
    }
}

#[test]
fn a_recipe_that_cannot_work_says_why() {
    assert_eq!(Recipe::default().fault(), None);
    for (text, word) in [
        (r#"{"width": 0}"#, "width"),
        (r#"{"zoom": [0, 1]}"#, "zoom"),
        (r#"{"mosaic-chance": 50}"#, "chance"),
        (r#"{"paste": [["dog", -1]]}"#, "chance"),
        (r#"{"blur": [0, 1e9]}"#, "blur"),
    ] {
        let fault = serde_json::from_str::<Recipe>(text).unwrap().fault();
        assert!(fault.is_some_and(|fault| fault.contains(word)), "{text}");
    }
}
