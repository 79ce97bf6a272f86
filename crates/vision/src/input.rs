//! How a file was understood.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Palette;

/// What a frame's values were taken from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    /// The file's own grey levels, at whatever depth.
    #[default]
    Grey,
    /// Positions along a false-colour palette.
    Palette,
    /// A camera's raw sensor values, which give temperatures.
    Radiometric,
    /// The brightness of a colour picture that follows no known palette.
    Photo,
}

/// How a file was understood. `Display` says it in a sentence or two.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// What the values were taken from.
    pub kind: InputKind,
    /// The palette that was undone, where `kind` is [`InputKind::Palette`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub palette: Option<Palette>,
    /// Anything else that the user should know, as whole sentences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Input {
    /// With a note that the picture was also searched in `count` tiles, if there were any.
    pub fn tiled(mut self, count: usize) -> Self {
        self.notes
            .extend((count > 0).then(|| format!("It was searched whole and in {count} tiles.")));
        self
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            InputKind::Grey => "Grey picture",
            InputKind::Palette => "False colour, turned back to grey",
            InputKind::Radiometric => "FLIR radiometric picture; its raw sensor data is used",
            InputKind::Photo => "This colour picture does not look thermal; its brightness is used",
        })?;
        if let Some(palette) = self.palette {
            write!(f, " ({palette} palette)")?;
        }
        f.write_str(".")?;
        self.notes.iter().try_for_each(|note| write!(f, " {note}"))
    }
}
