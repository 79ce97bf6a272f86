//! The WebGPU worker.

fn main() {
    thermoscope_web::worker::start();
}
