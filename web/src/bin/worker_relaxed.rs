//! The CPU worker for browsers that have relaxed SIMD, and with it fused multiply-add.

fn main() {
    thermoscope_web::detector::start();
}
