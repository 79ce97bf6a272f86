//! The CPU worker for browsers that have only plain SIMD.

fn main() {
    thermoscope_web::detector::start();
}
