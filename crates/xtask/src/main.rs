//! `cargo xtask`: builds, serves and tests thermoscope, after installing the tools that are missing.

mod checks;
mod site;
mod toolchain;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use thermoscope_xtask::gallery::{self, Gallery};
use thermoscope_xtask::server::{self, Server};

use toolchain::Toolchain;
use workspace::Workspace;

/// Builds, serves and tests thermoscope. Each task first installs the tools that it lacks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Builds the page and serves it to this machine
    Serve {
        #[command(flatten)]
        site: SiteOptions,
        /// The port to listen on [default: 8080, or any free one]
        #[arg(long)]
        port: Option<u16>,
    },
    /// Writes the site to dist/, ready for any static host
    Site(SiteOptions),
    /// Runs everything that CI checks
    Test,
}

#[derive(Args)]
struct SiteOptions {
    /// A weights file from `train`, to use instead of the default one
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// A folder with the gallery's pictures [default: one in the user's cache folder]
    #[arg(long, value_name = "DIR", env = "THERMOSCOPE_GALLERY")]
    gallery: Option<PathBuf>,
    /// First download into it those that have a public address
    #[arg(long)]
    download_gallery: bool,
}

impl SiteOptions {
    fn build(&self, workspace: &Workspace) -> Result<PathBuf> {
        let weights = self
            .weights
            .as_deref()
            .map(site::read_weights)
            .transpose()?;
        let gallery = self.gallery(workspace)?;
        site::build(workspace, &Toolchain::set_up(workspace)?, weights, gallery)
    }

    fn gallery(&self, workspace: &Workspace) -> Result<Gallery> {
        let folder = (self.gallery.clone()).unwrap_or_else(|| workspace.cache.join("gallery"));
        if self.download_gallery {
            gallery::download(&folder, &gallery::ADDRESSES)?;
        }
        match Gallery::from_folder(&folder)? {
            None if self.gallery.is_none() => {
                eprintln!(
                    "The gallery will be synthetic; --download-gallery fetches real pictures."
                );
                Gallery::synthetic()
            }
            found => found.with_context(|| {
                format!(
                    "{} holds none of the pictures that docs/page.md lists",
                    folder.display()
                )
            }),
        }
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Task::parse()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(task: Task) -> Result<()> {
    let workspace = Workspace::locate()?;
    match task {
        Task::Serve { site, port } => serve(site.build(&workspace)?, port),
        Task::Site(site) => {
            println!("The site is in {}", site.build(&workspace)?.display());
            Ok(())
        }
        Task::Test => checks::run_all(&workspace),
    }
}

fn serve(folder: PathBuf, port: Option<u16>) -> Result<()> {
    let file = move |path: &str| server::read(&folder, path);
    let server = match port {
        Some(port) => Server::start(port, file)?,
        None => Server::start(8080, file.clone()).or_else(|_| Server::start(0, file))?,
    };
    println!("The page is at {}/ (Ctrl-C stops it)", server.origin());
    loop {
        std::thread::park();
    }
}
