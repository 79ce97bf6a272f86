//! The WebGPU worker.

fn main() {
    thermoscope_web::detector::start();
}
