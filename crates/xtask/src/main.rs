//! Builds, serves and tests thermoscope.
fn main() {}
