//! The worker for all that needs no network: repainting, labels and exports.

fn main() {
    thermoscope_web::files::start();
}
