//! The paper's rules, as tables and as properties.

use proptest::prelude::*;
use thermoscope_dataset::{
    Classes, Labels, Object,
    ilda::{self, Edit, Neighbour, Plan, Roles, Settings},
    seeded,
};
use thermoscope_vision::{Plane, Rect};

use crate::{BICYCLE, CAR, PERSON, assert_near, rect, seeded_cases};

const SIZE: (usize, usize) = (160, 120);

fn original(objects: &[(usize, [i32; 4])]) -> Plan {
    let labels = Labels::new(
        objects
            .iter()
            .map(|(class, edges)| Object::new(*class, rect(*edges)))
            .collect(),
    );
    Plan::original(&labels, Rect::from_size(SIZE.0, SIZE.1))
}

fn roles() -> Roles {
    Roles::of(&Classes::street())
}

fn stage_one(plan: &Plan, seed: u64) -> Vec<Plan> {
    ilda::instances(
        plan,
        PERSON,
        &roles(),
        &Settings::default(),
        &mut seeded(seed, 0, 0),
    )
}

fn offline(plan: &Plan, seed: u64) -> Vec<Plan> {
    let added = ilda::offline(
        plan,
        &roles(),
        &Settings::default(),
        &mut seeded(seed, 0, 0),
    );
    [added.instances, added.rotations].concat()
}

fn classes(plan: &Plan) -> Vec<usize> {
    plan.labels
        .objects
        .iter()
        .map(|object| object.class)
        .collect()
}

/// White boxes on black, after the plan.
fn painted(plan: &Plan, white: &[Rect]) -> Plane {
    let covers = |x: usize, y: usize| {
        white
            .iter()
            .any(|rect| rect.contains(x as f32 + 0.5, y as f32 + 0.5))
    };
    let mut picture = Plane::from_fn(SIZE.0, SIZE.1, |x, y| f32::from(covers(x, y)));
    plan.paint(&mut picture);
    picture
}

fn is_white(picture: &Plane, (x, y): (f32, f32)) -> bool {
    picture.pixels[y as usize * picture.width + x as usize] > 0.9
}

#[test]
fn the_neighbour_rule() {
    let table = [
        ([90, 0, 190, 100], Neighbour::Kept),
        ([65, 0, 165, 100], Neighbour::Kept),
        ([-100, -100, 200, 200], Neighbour::Kept),
        ([64, 0, 164, 100], Neighbour::Erased),
        ([60, 0, 160, 100], Neighbour::Erased),
        ([10, 10, 20, 20], Neighbour::Erased),
        ([59, 0, 159, 100], Neighbour::ErasedOutside),
    ];
    for (neighbour, fate) in table {
        assert_eq!(
            Neighbour::of(
                rect([0, 0, 100, 100]),
                rect(neighbour),
                &Settings::default()
            ),
            fate,
            "{neighbour:?}"
        );
    }
}

#[test]
fn turned_boxes_go_round_the_midpoints() {
    let table = [
        (40.0, 0.0, 40.0, 100.0),
        (40.0, 15.0, 38.64, 96.59),
        (40.0, 90.0, 100.0, 40.0),
        (100.0, 45.0, 70.71, 70.71),
    ];
    for (width, degrees, new_width, new_height) in table {
        let turned = ilda::turned(
            Rect::from_centre(5.0, 7.0, width, 100.0),
            (5.0, 7.0),
            degrees,
        );
        assert_near(
            turned,
            Rect::from_centre(5.0, 7.0, new_width, new_height),
            0.005,
        );
    }
    // Clockwise: right of the centre becomes below it.
    assert_near(
        ilda::turned(rect([9, -1, 11, 1]), (0.0, 0.0), 90.0),
        rect([-1, 9, 1, 11]),
        1e-4,
    );
}

#[test]
fn a_removed_neighbour_gets_a_companion() {
    let person = [20, 20, 60, 100];
    for (car, spares_person) in [([50, 40, 70, 60], false), ([30, 20, 80, 100], true)] {
        let [companion, copy] = &stage_one(&original(&[(PERSON, person), (CAR, car)]), 1)[..]
        else {
            panic!("not two pictures")
        };
        assert_eq!(
            (classes(companion), classes(copy)),
            (vec![CAR], vec![PERSON])
        );
        assert_eq!(
            companion.edits,
            [Edit::Erase {
                rect: rect(person),
                spare: vec![rect(car)]
            }]
        );
        assert_eq!(
            copy.edits[0],
            Edit::Erase {
                rect: rect(car),
                spare: Vec::from_iter(spares_person.then(|| rect(person)))
            }
        );
    }
}

#[test]
fn two_thirds_of_cars_go_only_where_nothing_is_large() {
    for (cars, left) in [(1, 0), (2, 1), (3, 1), (4, 1), (6, 2)] {
        let beside = |person| {
            let cars = (0..cars).map(|index| (CAR, [index * 20, 100, index * 20 + 15, 110]));
            classes(
                &stage_one(
                    &original(&cars.chain([(PERSON, person)]).collect::<Vec<_>>()),
                    3,
                )[0],
            )
            .len()
                - 1
        };
        // 1% of the picture is 192 px².
        assert_eq!(
            (beside([0, 0, 8, 24]), beside([0, 0, 8, 25])),
            (left, cars as usize)
        );
    }
    assert_eq!(stage_one(&original(&[(PERSON, [0, 0, 8, 24])]), 3), []);
    assert_eq!(stage_one(&original(&[(CAR, [0, 0, 80, 80])]), 3), []);
}

#[test]
fn transforms_have_the_papers_odds_and_ranges() {
    let plan = original(&[(PERSON, [0, 0, 40, 100]), (PERSON, [100, 0, 140, 100])]);
    let edits: Vec<_> = (0..1000)
        .flat_map(|seed| stage_one(&plan, seed).remove(0).edits)
        .collect();
    let in_range = |edit: &Edit| match edit {
        Edit::Shrink { from, to } => (0.599..0.801).contains(&(to.width() / from.width())),
        Edit::Turn { degrees, .. } => (10.0..=20.0).contains(&degrees.abs()),
        Edit::Erase { .. } => false,
    };
    let shrunk = edits
        .iter()
        .filter(|edit| matches!(edit, Edit::Shrink { .. }))
        .count();
    assert!(edits.iter().all(in_range));
    assert!(
        (1760..1840).contains(&edits.len()) && (840..960).contains(&shrunk),
        "{} {shrunk}",
        edits.len()
    );
}

#[test]
fn stage_two_turns_originals_and_results_that_hold_a_bicycle() {
    let count = |class| offline(&original(&[(class, [60, 45, 100, 75])]), 1).len();
    assert_eq!((count(BICYCLE), count(PERSON)), (1 + 2 * 4, 1));
    let at_the_edge = original(&[(BICYCLE, [0, 50, 20, 70])]);
    assert_eq!(
        ilda::rotation(&at_the_edge, 90.0, &roles(), &Settings::default()),
        None
    );
}

fn crowded() -> impl Strategy<Value = Plan> {
    let object = (0..3usize, 0..110, 0..70, 4..50, 4..50)
        .prop_map(|(class, x, y, w, h)| (class, [x, y, x + w, y + h]));
    prop::collection::vec(object, 0..8).prop_map(|objects| original(&objects))
}

/// Objects in a grid, so that each has its own pixels.
fn apart() -> impl Strategy<Value = Plan> {
    prop::collection::vec((0..3usize, 10..30, 10..30), 12).prop_map(|cells| {
        let place = |(cell, (class, w, h)): (i32, _)| {
            let (x, y) = (cell % 4 * 40 + 5, cell / 4 * 40 + 5);
            (class, [x, y, x + w, y + h])
        };
        original(&(0..).zip(cells).map(place).collect::<Vec<_>>())
    })
}

proptest! {
    #![proptest_config(seeded_cases(24))]

    #[test]
    fn boxes_stay_in_the_frame_and_one_seed_gives_one_result(plan in crowded(), seed: u64) {
        let online = || {
            ilda::online(
                plan.clone(),
                &roles(),
                &Settings::street(),
                &mut seeded(seed, 0, 0),
            )
        };
        prop_assert_eq!(
            (offline(&plan, seed), online()),
            (offline(&plan, seed), online())
        );
        for object in offline(&plan, seed)
            .iter()
            .chain([&online()])
            .flat_map(|plan| &plan.labels.objects)
        {
            prop_assert!(
                object.rect.area() > 0.0 && object.rect.overlap(&plan.bounds) == object.rect
            );
        }
    }

    #[test]
    fn labels_follow_pixels(plan in apart(), class in 0..3usize, seed: u64) {
        let of_class = |plan: &Plan| -> Vec<_> {
            plan.labels
                .objects
                .iter()
                .filter(|object| object.class == class)
                .map(|object| object.rect)
                .collect()
        };
        for new in offline(&plan, seed) {
            let (picture, rects) = (painted(&new, &of_class(&plan)), of_class(&new));
            prop_assert!(
                rects.iter().all(|rect| is_white(&picture, rect.centre())),
                "a label with no object"
            );
            // A turned box's corners reach past its label, by less than 0.6 of its longer side.
            let reach = |rect: &Rect| {
                let ((x, y), side) = (rect.centre(), 2.2 * rect.width().max(rect.height()));
                Rect::from_centre(x, y, side, side)
            };
            let turned = new
                .edits
                .iter()
                .any(|edit| matches!(edit, Edit::Turn { .. }));
            let near: Vec<_> = rects
                .iter()
                .map(|rect| if turned { reach(rect) } else { *rect })
                .collect();
            let pixels = (0..SIZE.0 * SIZE.1)
                .map(|index| ((index % SIZE.0) as f32 + 0.5, (index / SIZE.0) as f32 + 0.5));
            let mut white = pixels.filter(|at| is_white(&picture, *at));
            prop_assert!(
                white.all(|(x, y)| near.iter().any(|rect| rect.contains(x, y))),
                "an object with no label"
            );
        }
    }

    #[test]
    fn no_label_outlives_its_erased_object(plan in crowded(), seed: u64) {
        let count = |plan: &Plan| plan.labels.objects.len();
        for new in offline(&plan, seed) {
            let erased = new
                .edits
                .iter()
                .filter(|edit| matches!(edit, Edit::Erase { .. }))
                .count();
            prop_assert_eq!(count(&new) + erased, count(&plan));
            // Where there is only erasing, whatever keeps its label keeps all of its pixels.
            for object in new
                .labels
                .objects
                .iter()
                .filter(|_| erased == new.edits.len())
            {
                let whole = painted(&plan, &[object.rect]).pixels;
                let left = painted(&new, &[object.rect]).pixels;
                prop_assert!(
                    whole
                        .iter()
                        .zip(left)
                        .all(|(before, after)| *before < 1.0 || after == 1.0)
                );
            }
        }
    }
}
