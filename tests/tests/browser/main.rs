//! The built site in a real browser, from a sub-path of a host that sends no special headers.

mod backends;
mod loading;
mod overrides;
mod pictures;
mod scene;
