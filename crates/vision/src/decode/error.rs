//! The decoder's limits, and its reasons for refusing a file.

use std::fmt::Display;

/// The most pixels that a picture may have.
pub const MAX_PIXELS: u64 = 100_000_000;
/// The largest file that is decoded. Callers can check it before they read a file.
pub const MAX_FILE_BYTES: u64 = 512 << 20;
/// The most memory that a picture's samples may fill, all channels together.
pub(super) const MAX_SAMPLE_BYTES: u64 = 512 << 20;

const FORMATS: &str = "JPEG, PNG, TIFF, WebP, BMP or PGM";

/// Why a file gave no picture, in one line. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// It has no bytes.
    #[error("the file is empty")]
    Empty,
    /// It does not start as any picture does.
    #[error("not a picture: expected {FORMATS}")]
    NotAPicture,
    /// It is in a format, named here, that is recognised but not read.
    #[error("{0} is not supported: save it as {FORMATS}")]
    Unsupported(String),
    /// Its format is read, but not with a feature that it uses.
    #[error("this kind of {format} is not supported: {feature}")]
    UnsupportedFeature {
        /// The format.
        format: &'static str,
        /// The feature.
        feature: String,
    },
    /// It ends before its picture does.
    #[error("the {0} is truncated: the file ends before the picture does")]
    Truncated(&'static str),
    /// Its content breaks its format's rules.
    #[error("the {format} is damaged: {reason}")]
    Damaged {
        /// The format that it claims to be in.
        format: &'static str,
        /// What the format's decoder objected to.
        reason: String,
    },
    /// It is longer than [`MAX_FILE_BYTES`]; this is its length.
    #[error("the file is too large: {} MiB, and the limit is {} MiB", .0.div_ceil(1 << 20), MAX_FILE_BYTES >> 20)]
    FileTooLarge(u64),
    /// Its header claims more than [`MAX_PIXELS`].
    #[error("the picture is too large: {width}×{height} pixels, and the limit is {} megapixels", MAX_PIXELS / 1_000_000)]
    TooManyPixels {
        /// As claimed.
        width: u32,
        /// As claimed.
        height: u32,
    },
    /// Its channels are too many or too deep for its size.
    #[error("the picture is too large: it would unpack to more than {} MiB", MAX_SAMPLE_BYTES >> 20)]
    TooMuchMemory,
}

impl DecodeError {
    pub(super) fn damaged(format: &'static str, reason: impl Display) -> Self {
        Self::Damaged {
            format,
            reason: one_line(reason),
        }
    }

    pub(super) fn unsupported(format: &'static str, feature: impl Display) -> Self {
        Self::UnsupportedFeature {
            format,
            feature: one_line(feature),
        }
    }

    pub(super) fn from_io(format: &'static str, error: &std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::UnexpectedEof => Self::Truncated(format),
            _ => Self::damaged(format, error),
        }
    }
}

/// Libraries' messages can span lines, and can quote the file.
fn one_line(message: impl Display) -> String {
    let message = message.to_string();
    let words = message
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty());
    words
        .collect::<Vec<_>>()
        .join(" ")
        .chars()
        .take(160)
        .collect()
}

/// Refuses a picture by its header, before anything is allocated for it.
pub(super) fn check_size(format: &'static str, width: u32, height: u32) -> Result<(), DecodeError> {
    match u64::from(width) * u64::from(height) {
        0 => Err(DecodeError::damaged(format, "it has no pixels")),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(DecodeError::TooManyPixels { width, height }),
    }
}
