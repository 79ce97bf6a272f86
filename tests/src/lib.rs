//! Support for the tests that use thermoscope as a user does: through its binaries and its page.
//!
//! `cargo xtask test` builds both before it runs these.

mod built;
mod chromium;
mod host;
mod page;
mod shell;

pub use built::{binary, site_folder};
pub use chromium::Chromium;
pub use host::Host;
pub use page::{Found, Page};
pub use shell::{Ended, Shell};
