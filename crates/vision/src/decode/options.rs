//! The user's overrides.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Palette;

/// The user's overrides of what [`decode`](crate::decode()) works out by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DecodeOptions {
    /// Where the frame's values come from.
    pub read_as: ReadAs,
}

/// Where a frame's values come from. It is parsed from, and serialised as, its name.
///
/// A grey picture is read as grey whatever is chosen, so one choice can serve a mixed folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&'static str")]
pub enum ReadAs {
    /// Raw sensor data if there is any; else as [`ReadAs::Preview`].
    #[default]
    Auto,
    /// The visible picture, with its palette undone if one is recognised.
    Preview,
    /// The visible picture's brightness.
    Grey,
    /// The visible picture, with this palette undone.
    Palette(Palette),
}

impl ReadAs {
    /// Every choice, the default first.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Auto, Self::Preview, Self::Grey]
            .into_iter()
            .chain(Palette::ALL.map(Self::Palette))
    }

    /// `auto`, `preview`, `grey`, or the palette's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Preview => "preview",
            Self::Grey => "grey",
            Self::Palette(palette) => palette.name(),
        }
    }
}

/// A name that no [`ReadAs`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not one of {names}", names = ReadAs::all().map(ReadAs::name).collect::<Vec<_>>().join(", "))]
pub struct UnknownReadAs(String);

impl FromStr for ReadAs {
    type Err = UnknownReadAs;

    fn from_str(name: &str) -> Result<Self, UnknownReadAs> {
        let wanted = name.to_lowercase().replace("gray", "grey");
        Self::all()
            .find(|choice| choice.name() == wanted)
            .ok_or_else(|| UnknownReadAs(name.into()))
    }
}

impl TryFrom<String> for ReadAs {
    type Error = UnknownReadAs;

    fn try_from(name: String) -> Result<Self, UnknownReadAs> {
        name.parse()
    }
}

impl From<ReadAs> for &'static str {
    fn from(choice: ReadAs) -> Self {
        choice.name()
    }
}

impl fmt::Display for ReadAs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
