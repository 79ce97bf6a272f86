//! The files that name a YOLO dataset's classes and folders: `data.yaml` and `classes.txt`.

use std::{collections::BTreeMap, path::Path};

use serde::Deserialize;
use serde_json::Value;

use super::{Fault, SMALL_FILE, text};

/// The content of a `data.yaml`. Paths have forward slashes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Index {
    /// The class names, in the order of their numbers.
    pub names: Vec<String>,
    /// The folder that the other paths start from.
    pub path: Option<String>,
    /// Folders of training pictures, or files that list them.
    pub train: Vec<String>,
    /// The same for validation.
    pub val: Vec<String>,
    /// The same for testing.
    pub test: Vec<String>,
}

#[derive(Deserialize)]
struct Yaml {
    #[serde(alias = "Names", alias = "NAMES")]
    names: Names,
    #[serde(alias = "Path", alias = "PATH")]
    path: Option<String>,
    #[serde(alias = "Train", alias = "TRAIN")]
    train: Option<Paths>,
    #[serde(alias = "Val", alias = "VAL", alias = "valid", alias = "validation")]
    val: Option<Paths>,
    #[serde(alias = "Test", alias = "TEST")]
    test: Option<Paths>,
    kpt_shape: Option<Value>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`names` must be a list, or a map from numbers to names"
)]
enum Names {
    List(Vec<Name>),
    Map(BTreeMap<Name, Name>),
}

/// YAML reads some names, and most keys, as numbers.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(untagged)]
enum Name {
    Number(i64),
    Text(String),
}

impl Name {
    fn text(self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text,
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a split must be a path or a list of paths")]
enum Paths {
    One(String),
    Several(Vec<String>),
}

/// Whether the bytes are meant as a `data.yaml`, however broken, rather than other YAML.
pub fn resembles(bytes: &[u8]) -> bool {
    let names = |line: &str| {
        line.split(':')
            .next()
            .is_some_and(|key| crate::classes::key(key) == "names")
    };
    text::decode(bytes, SMALL_FILE)
        .is_ok_and(|text| text::lines(&text).any(|(_, line)| names(line)))
}

/// Reads a `data.yaml`.
pub fn parse(bytes: &[u8]) -> Result<Index, Vec<Fault>> {
    let options = serde_saphyr::options! { strict_booleans: true };
    let yaml: Yaml =
        serde_saphyr::from_str_with_options(&text::decode(bytes, SMALL_FILE)?, options).map_err(
            |error| Fault {
                line: error.location().map(|place| place.line() as usize),
                message: format!("bad YAML: {}", error.without_snippet()),
            },
        )?;
    if yaml.kpt_shape.is_some() {
        return Err(
            Fault::whole("`kpt_shape` marks key points, which are not read; export boxes").into(),
        );
    }
    let names = match yaml.names {
        Names::List(names) => names,
        Names::Map(names) => numbered(names)?,
    };
    let slashes = |path: String| path.trim().replace('\\', "/");
    let paths = |paths| {
        let paths = match paths {
            None => Vec::new(),
            Some(Paths::One(path)) => vec![path],
            Some(Paths::Several(paths)) => paths,
        };
        paths
            .into_iter()
            .map(slashes)
            .filter(|path| !path.is_empty())
            .collect()
    };
    Ok(Index {
        names: text::all(
            names
                .into_iter()
                .map(|name| text::name(&name.text()).map_err(Fault::whole)),
        )?,
        path: yaml.path.map(slashes),
        train: paths(yaml.train),
        val: paths(yaml.val),
        test: paths(yaml.test),
    })
}

fn numbered(names: BTreeMap<Name, Name>) -> Result<Vec<Name>, Fault> {
    let count = names.len();
    let mut names: BTreeMap<_, _> = names
        .into_iter()
        .map(|(number, name)| (number.text(), name))
        .collect();
    let take = |number: usize| {
        let missing = || {
            Fault::whole(format!(
                "`names` has no class {number}; number them from 0 with no gap"
            ))
        };
        names.remove(&number.to_string()).ok_or_else(missing)
    };
    (0..count).map(take).collect()
}

/// Whether a file is named as a `classes.txt` or one of its kin.
pub fn is_class_list(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    matches!(&*name, "classes.txt" | "labels.txt" | "_darknet.labels") || name.ends_with(".names")
}

/// Reads a `classes.txt`: a name on each line.
pub fn parse_names(bytes: &[u8]) -> Result<Vec<String>, Vec<Fault>> {
    let text = text::decode(bytes, SMALL_FILE)?;
    let names = text::each_line(&text, |_, line| text::name(line.trim_matches('"')))?;
    if names.is_empty() {
        return Err(Fault::whole("lists no class").into());
    }
    Ok(names)
}

/// Writes a `classes.txt`.
pub fn write_names(names: &[String]) -> String {
    names.iter().map(|name| format!("{name}\n")).collect()
}

/// Writes a `data.yaml` whose splits are each one folder.
pub fn write(names: &[String], splits: &[(&str, String)]) -> String {
    let folders = splits
        .iter()
        .map(|(split, folder)| format!("{split}: {folder}\n"));
    // A JSON string is a YAML string, whatever it holds.
    let names = names
        .iter()
        .enumerate()
        .map(|(number, name)| format!("  {number}: {}\n", Value::from(name.as_str())));
    folders.chain(["names:\n".into()]).chain(names).collect()
}
