//! The page's module.

fn main() {
    thermoscope_web::page::start();
}
