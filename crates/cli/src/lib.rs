//! What the `thermoscope` and `train` programs share.

use std::{io::Write, path::PathBuf, process::ExitCode};

use clap_complete::Shell;
use thermoscope_kernels::{MiMalloc, keep_freed_memory};

#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// Runs a program, and prints its error as a chain of causes.
pub fn run(program: impl FnOnce() -> anyhow::Result<ExitCode>) -> ExitCode {
    keep_freed_memory();
    program().unwrap_or_else(|error| {
        // A reader such as `head` may stop listening, which is no fault.
        let closed = |error: &std::io::Error| error.kind() == std::io::ErrorKind::BrokenPipe;
        if !error.downcast_ref().is_some_and(closed) {
            eprintln!("error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

/// Prints the script that makes `shell` complete the options of the program `P`.
pub fn completions<P: clap::CommandFactory>(shell: Shell) -> anyhow::Result<ExitCode> {
    let (mut program, mut script) = (P::command(), Vec::new());
    let name = program.get_name().to_owned();
    // Into memory, because the generator panics if a pipe closes.
    clap_complete::generate(shell, &mut program, name, &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

/// The options that say which classes a dataset is read for.
#[derive(clap::Args)]
pub struct ClassArguments {
    /// The classes, which are matched to a dataset's by name [default: car,person,bicycle]
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    classes: Option<Vec<String>>,
    /// A file of `NAME = CLASS` lines that adds to the built-in aliases
    #[arg(long, value_name = "FILE")]
    pub aliases: Option<PathBuf>,
}

impl ClassArguments {
    /// The names, if the user gave any.
    pub fn names(&self) -> Option<Vec<String>> {
        let names = self
            .classes
            .as_ref()?
            .iter()
            .map(|name| name.trim().to_owned());
        Some(names.filter(|name| !name.is_empty()).collect())
    }
}
