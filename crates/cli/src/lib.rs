//! What the `thermoscope` and `train` programs share.

use std::process::ExitCode;

/// Keeps large buffers for the next layer, where the system's allocator would unmap them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A program's exit status, with an error printed as its chain of causes.
pub fn exit(result: anyhow::Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|error| {
        // A reader such as `head` may stop listening, which is no fault.
        let closed = |error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe;
        if !error.downcast_ref().is_some_and(closed) {
            eprintln!("error: {error:#}");
        }
        ExitCode::FAILURE
    })
}
