//! What is wrong with a dataset, and where.

use std::{
    fmt, fs,
    io::Read,
    path::{Path, PathBuf},
};

use serde::Serialize;

use crate::formats::{Fault, SMALL_FILE, text};

/// How much a problem matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The dataset cannot be used as it is.
    Error,
    /// Something was passed over or mended.
    Warning,
}

/// One thing wrong with one file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    /// How much it matters.
    pub severity: Severity,
    /// The file or folder.
    pub file: PathBuf,
    /// Counted from 1, where one line is to blame.
    pub line: Option<usize>,
    /// The cause.
    pub message: String,
}

impl Problem {
    pub(crate) fn error(file: &Path, message: impl fmt::Display) -> Self {
        Self {
            severity: Severity::Error,
            file: file.into(),
            line: None,
            message: message.to_string(),
        }
    }

    pub(crate) fn warning(file: &Path, message: impl fmt::Display) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(file, message)
        }
    }

    pub(crate) fn at(self, line: impl Into<Option<usize>>) -> Self {
        Self {
            line: line.into(),
            ..self
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map_or_default(|line| format!(":{line}"));
        let warning = if self.severity == Severity::Warning {
            "warning: "
        } else {
            ""
        };
        write!(
            f,
            "{}{line}: {warning}{}",
            self.file.display(),
            self.message
        )
    }
}

/// Every problem that was found, at least one of which is an error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// The errors, and then the warnings.
    pub problems: Vec<Problem>,
}

impl Error {
    pub(crate) fn new(file: &Path, message: impl fmt::Display) -> Self {
        Problem::error(file, message).into()
    }

    /// An error if any of the problems is one; otherwise the warnings, in order.
    pub(crate) fn unless_warnings(mut problems: Vec<Problem>) -> Result<Vec<Problem>, Self> {
        problems.sort();
        match problems.first() {
            Some(first) if first.severity == Severity::Error => Err(Self { problems }),
            _ => Ok(problems),
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self {
            problems: vec![problem],
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&list(&self.problems, 100))
    }
}

/// The first problems, one a line, and a count of the rest.
pub(crate) fn list(problems: &[Problem], limit: usize) -> String {
    let mut lines: Vec<_> = problems
        .iter()
        .take(limit)
        .map(Problem::to_string)
        .collect();
    if problems.len() > limit {
        lines.push(format!(
            "and {} more; `thermoscope dataset check` lists them all",
            problems.len() - limit
        ));
    }
    lines.join("\n")
}

/// A file's bytes. One that is over the limit is refused unread.
pub(crate) fn read(file: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    let failed = |error| Error::new(file, error);
    let opened = fs::File::open(file).map_err(failed)?;
    let size = opened.metadata().map_err(failed)?.len();
    text::check_size(size, limit).map_err(|fault| Error::new(file, fault))?;
    let mut bytes = Vec::with_capacity(size as usize + 1);
    opened
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    Ok(bytes)
}

/// The text of a small file that a person wrote.
pub fn read_text(file: &Path) -> Result<String, Error> {
    parse(file, SMALL_FILE, |bytes| {
        Ok(text::decode(bytes, SMALL_FILE)?.into_owned())
    })
}

/// Reads and parses a file, and puts its name to each fault.
pub(crate) fn parse<T>(
    file: &Path,
    limit: usize,
    parser: impl FnOnce(&[u8]) -> Result<T, Vec<Fault>>,
) -> Result<T, Error> {
    parser(&read(file, limit)?).map_err(|faults| Error {
        problems: faults
            .into_iter()
            .map(|fault| Problem::error(file, fault.message).at(fault.line))
            .collect(),
    })
}
