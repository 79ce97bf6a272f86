//! The crate's behaviour through its public interface, in one binary so that it links once.

mod composing;
mod crops;
mod ilda;
mod metrics;
mod parsers;

#[cfg(feature = "fs")]
mod benchmarks;
#[cfg(feature = "fs")]
mod commands;
#[cfg(feature = "fs")]
mod detections;
#[cfg(feature = "fs")]
mod fixture;
#[cfg(feature = "fs")]
mod layouts;
#[cfg(feature = "fs")]
mod problems;
#[cfg(feature = "fs")]
mod real;

use proptest::test_runner::{Config, RngSeed};
use thermoscope_vision::Rect;

const CAR: usize = 0;
const PERSON: usize = 1;
const BICYCLE: usize = 2;

/// The same cases on every run.
fn seeded_cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn rect([x0, y0, x1, y1]: [i32; 4]) -> Rect {
    Rect::new(x0 as f32, y0 as f32, x1 as f32, y1 as f32)
}

#[track_caller]
fn assert_near(found: Rect, expected: Rect, tolerance: f32) {
    let edges = <[f32; 4]>::from(found)
        .into_iter()
        .zip(<[f32; 4]>::from(expected));
    assert!(
        edges.into_iter().all(|(a, b)| (a - b).abs() <= tolerance),
        "{found:?} is not {expected:?}"
    );
}
