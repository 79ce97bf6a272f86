//! `thermoscope dataset`.

use std::{
    fmt::Display,
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use serde::Serialize;
use thermoscope::ClassArguments;
use thermoscope_dataset::{
    Classes,
    commands::{AugmentOptions, augment, check, convert},
    ilda,
    output::{Format, ensure_free, write_new},
    synth,
};
use thermoscope_trainer::class_table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List every problem, the class counts, box sizes and near-duplicates across splits
    Check {
        #[command(flatten)]
        source: Source,
        /// Draw a contact sheet to this new PNG file
        #[arg(long, value_name = "FILE")]
        sheet: Option<PathBuf>,
    },
    /// Copy a dataset, with its labels in another format; names stay unless --classes is given
    Convert {
        #[command(flatten)]
        source: Source,
        /// A new folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The format to write
        #[arg(long, visible_alias = "to", value_name = "voc|coco|yolo")]
        format: Format,
    },
    /// Copy a dataset, and add the multiscale paper's ILDA pictures to its training split
    Augment {
        #[command(flatten)]
        source: Source,
        /// A new folder, which also gets a contact sheet
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The format to write
        #[arg(
            long,
            visible_alias = "to",
            value_name = "voc|coco|yolo",
            default_value = "voc"
        )]
        format: Format,
        /// The source of all randomness
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// Turn whole pictures by at most this either way, not by any angle
        #[arg(long, value_name = "DEGREES", value_parser = clap::value_parser!(u8).range(1..=180))]
        max_angle: Option<u8>,
        /// Thin out cars in pictures with a large object too
        #[arg(long)]
        thin_everywhere: bool,
    },
    /// Write synthetic street scenes as a YOLO dataset
    Synth {
        /// A new folder
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// How many scenes; a fifth of them are for validation
        #[arg(long, value_name = "N", default_value_t = 200)]
        count: usize,
        /// The source of all randomness
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
    },
}

#[derive(clap::Args)]
pub struct Source {
    /// The dataset's folder or index file
    #[arg(value_name = "PATH", required_unless_present = "data")]
    path: Option<PathBuf>,
    /// The same, as `train` and `eval` take it
    #[arg(long, value_name = "PATH", conflicts_with = "path")]
    data: Option<PathBuf>,
    #[command(flatten)]
    classes: ClassArguments,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Source {
    fn path(&self) -> &Path {
        self.path
            .as_ref()
            .or(self.data.as_ref())
            .expect("clap requires one of them")
    }

    fn classes(&self) -> Result<Classes> {
        let names = self
            .classes
            .names()
            .unwrap_or_else(|| Classes::street().names().to_vec());
        class_table(&names, self.classes.aliases.as_deref())
    }

    fn print(&self, report: &(impl Display + Serialize)) -> Result<()> {
        let text = if self.json {
            serde_json::to_string_pretty(report)?
        } else {
            report.to_string()
        };
        Ok(writeln!(std::io::stdout(), "{text}")?)
    }
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Check { source, sheet } => {
                sheet.as_deref().map(ensure_free).transpose()?;
                let report = check(source.path(), &source.classes()?)?;
                source.print(&report)?;
                sheet
                    .zip(report.sheet.as_ref())
                    .map(|(file, png)| write_new(&file, png))
                    .transpose()?;
                if !report.is_usable() {
                    return Ok(ExitCode::FAILURE);
                }
            }
            Self::Convert {
                source,
                out,
                format,
            } => {
                let chosen = source.classes.names().is_some() || source.classes.aliases.is_some();
                let classes = chosen.then(|| source.classes()).transpose()?;
                source.print(&convert(source.path(), &out, format, classes.as_ref())?)?;
            }
            Self::Augment {
                source,
                out,
                format,
                seed,
                max_angle,
                thin_everywhere,
            } => {
                let paper = ilda::Settings::default();
                let rotation = max_angle
                    .map(f32::from)
                    .map_or(paper.rotation, |most| (-most, most));
                let options = AugmentOptions {
                    format,
                    seed,
                    settings: ilda::Settings {
                        rotation,
                        thin_everywhere,
                        ..paper
                    },
                };
                let report = augment(source.path(), &out, &source.classes()?, &options)?;
                report
                    .sheet
                    .iter()
                    .try_for_each(|png| write_new(&out.join("contact-sheet.png"), png))?;
                source.print(&report)?;
            }
            Self::Synth { out, count, seed } => {
                synth::write(&out, count, seed)?;
                eprintln!("Wrote {count} scenes to {}.", out.display());
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
