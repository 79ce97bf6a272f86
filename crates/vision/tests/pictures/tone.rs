//! The tone map.

use proptest::prelude::*;
use thermoscope_vision::{Frame, Plane, ToneMap};

use crate::fixtures::{assert_alike, negative, scene, seeded, seen, seen_as_grey};

#[test]
fn the_curve_matches_hand_worked_numbers() {
    // Bins of 1, 9, 1 and 1 pixels. Their mean is 3, so a cap of 1 leaves 1, 3, 1, 1, and the
    // rises from centre to centre are 2, 2 and 1.
    let frame = Frame::from_u8(12, 1, [[10, 12, 13].as_slice(), &[11; 9]].concat());
    for (blend, expected) in [
        (0.0, [0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0]),
        (1.0, [0.0, 0.4, 0.8, 1.0]),
    ] {
        let curve = ToneMap { blend, cap: 1.0 }.fit(&frame);
        assert_eq!(curve.window(), (10.0, 13.0));
        assert_eq!(
            [10.0, 11.0, 12.0, 13.0].map(|value| curve.apply(value)),
            expected
        );
        assert_eq!((curve.apply(0.0), curve.apply(255.0)), (0.0, 1.0));
    }
}

#[test]
fn offset_gain_and_sample_type_change_nothing() {
    let dark: Vec<u8> = scene(64, 48)
        .to_u8()
        .iter()
        .map(|value| value / 6)
        .collect();
    let expected = seen(&Frame::from_u8(64, 48, dark.clone()));
    let scaled = Frame::from_u16(
        64,
        48,
        dark.iter().map(|&value| u16::from(value) * 257).collect(),
    );
    let kelvin = Frame::from_f32(
        64,
        48,
        dark.iter()
            .map(|&value| f32::from(value) * 0.3 + 273.15)
            .collect(),
    );
    assert_alike(&seen(&scaled), &expected, 0.05, "16-bit");
    assert_alike(&seen(&kelvin), &expected, 0.05, "float");
}

#[test]
fn black_hot_comes_out_as_the_negative() {
    let plane = scene(160, 120);
    assert_alike(
        &seen_as_grey(&negative(&plane)),
        &negative(&seen_as_grey(&plane)),
        0.01,
        "black-hot",
    );
}

#[test]
fn depth_beyond_eight_bits_survives() {
    let mut pixels = seen(&Frame::from_u16(2000, 1, (6000..8000).collect())).pixels;
    pixels.dedup();
    assert!(pixels.len() > 1950, "{} levels", pixels.len());
}

#[test]
fn dead_and_hot_pixels_do_not_move_the_window_even_on_a_tiny_sensor() {
    for (width, height) in [(80, 60), (320, 256)] {
        let clean: Vec<u16> = scene(width, height)
            .pixels
            .iter()
            .map(|value| (6000.0 + 2300.0 * value) as u16)
            .collect();
        let mut faulty = clean.clone();
        (0..20).for_each(|fault| faulty[fault * 211] = [0, u16::MAX][fault % 2]);
        let (clean, faulty) = (
            Frame::from_u16(width, height, clean),
            Frame::from_u16(width, height, faulty),
        );
        assert_alike(
            &clean.to_plane(&ToneMap::default().fit(&faulty)),
            &seen(&clean),
            1.5,
            width,
        );
    }
}

#[test]
fn holes_take_the_coldest_value_that_is_not_a_dead_pixel() {
    let mut values: Vec<f32> = (0..4000).map(|index| (index % 20) as f32).collect();
    values[..1000].fill(f32::NAN);
    (values[1000], values[1001]) = (-273.15, f32::INFINITY);
    let frame = Frame::from_f32(4000, 1, values);
    assert_eq!((frame.value(0, 0), frame.value(1001, 0)), (0.0, 0.0));
}

#[test]
fn constant_frames_are_mid_grey() {
    for frame in [
        Frame::from_u8(1, 1, vec![0]),
        Frame::from_u16(3, 2, vec![7000; 6]),
        Frame::from_f32(2, 2, vec![f32::NAN; 4]),
    ] {
        assert!(frame.is_constant());
        let view = frame.view(&ToneMap::default().fit(&frame), frame.bounds(), 8, 8);
        assert_alike(&view, &Plane::filled(8, 8, 0.5), 1e-3, frame);
    }
    assert!(!Frame::from_u8(2, 1, vec![0, 1]).is_constant());
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_floats_map_in_order_into_the_unit_range(
        values in prop::collection::vec(prop::num::f32::ANY, 1..50),
        (blend, cap) in (0f32..=1.0, 0f32..10.0),
    ) {
        let frame = Frame::from_f32(values.len(), 1, values);
        let plane = frame.to_plane(&ToneMap { blend, cap }.fit(&frame));
        let mut pairs: Vec<_> = (plane.pixels.iter().enumerate()).map(|(x, &tone)| (frame.value(x, 0), tone)).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        prop_assert!(pairs.iter().all(|pair| (0.0..=1.0).contains(&pair.1)));
        prop_assert!(pairs.is_sorted_by(|a, b| a.1 <= b.1 + 1e-6));
    }
}
