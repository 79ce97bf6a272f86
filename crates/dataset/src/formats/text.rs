//! What every text format needs: decoding, limits, lines and numbers.

use std::borrow::Cow;

use super::Fault;

/// The most bytes in one picture's label file, a list of classes or a `data.yaml`.
pub const SMALL_FILE: usize = 4 << 20;
/// The most bytes in a file that covers a whole dataset.
pub const LARGE_FILE: usize = 512 << 20;
/// The deepest that XML elements may nest.
pub const MAX_NESTING: usize = 64;

/// Far beyond any picture's side, and small enough that areas stay finite.
const MAX_NUMBER: f32 = 1e9;

pub(crate) fn check_size(bytes: u64, limit: usize) -> Result<(), Fault> {
    if bytes > limit as u64 {
        return Err(Fault::whole(format!(
            "larger than the limit of {} MiB",
            limit >> 20
        )));
    }
    Ok(())
}

/// UTF-8, or UTF-16 with a byte order mark.
pub(crate) fn decode(bytes: &[u8], limit: usize) -> Result<Cow<'_, str>, Fault> {
    check_size(bytes.len() as u64, limit)?;
    Ok(encoding_rs::UTF_8.decode(bytes).0)
}

/// The trimmed and numbered lines that are neither blank nor `#` comments.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let filler = |c: char| c.is_whitespace() || matches!(c, ',' | ';' | '\u{feff}' | '\u{1a}');
    let all = text.lines().flat_map(|line| line.trim_end().split('\r'));
    (1..)
        .zip(all.map(move |line| line.trim_matches(filler)))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// Every line parsed, or every fault.
pub(crate) fn each_line<T>(
    text: &str,
    parse: impl Fn(usize, &str) -> Result<T, String>,
) -> Result<Vec<T>, Vec<Fault>> {
    all(lines(text)
        .map(|(number, line)| parse(number, line).map_err(|cause| Fault::at(number, cause))))
}

/// Every value, or the faults. After a thousand of those, reading stops.
pub(crate) fn all<T>(
    results: impl Iterator<Item = Result<T, Fault>>,
) -> Result<Vec<T>, Vec<Fault>> {
    let (mut values, mut faults) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(_) if faults.len() == 1000 => {
                faults.push(Fault::whole("the rest was not read, after 1000 faults"));
                break;
            }
            Err(fault) => faults.push(fault),
        }
    }
    if faults.is_empty() {
        Ok(values)
    } else {
        Err(faults)
    }
}

/// The fields of a line. Commas separate them only where semicolons, spaces or tabs do not, so
/// that a decimal comma stays in its number. An empty cell is kept, lest the others move up.
pub(crate) fn fields(line: &str) -> Vec<&str> {
    let fields: Vec<_> = if line.contains(';') {
        line.split(';').collect()
    } else if line.contains(char::is_whitespace) {
        line.split_whitespace()
            .filter(|field| *field != ",")
            .collect()
    } else {
        line.split(',').collect()
    };
    let bare = |field| str::trim(field).trim_matches([',', '"']);
    fields.into_iter().map(bare).collect()
}

/// A finite number, with a decimal point or comma.
pub(crate) fn number(field: &str) -> Result<f32, String> {
    let field = field.trim();
    if let Some((whole, fraction)) = field.split_once(',')
        && fraction.len() == 3
        && (1..=3).contains(&whole.len())
        && whole != "0"
        && whole != "-0"
    {
        return Err(format!(
            "{} could have a decimal or a thousands comma; write it without",
            quote(field)
        ));
    }
    let value = field
        .parse()
        .or_else(|_| field.replace(',', ".").parse::<f32>());
    (value.ok().filter(|value| value.abs() < MAX_NUMBER))
        .ok_or_else(|| format!("{} is not a usable number", quote(field)))
}

/// A yes or no, in any usual spelling. Nothing is no.
pub(crate) fn flag(field: &str) -> Result<bool, String> {
    match field.trim().to_lowercase().as_str() {
        "" | "false" | "no" | "unspecified" => Ok(false),
        "true" | "yes" => Ok(true),
        other => number(other)
            .map(|value| value != 0.0)
            .map_err(|_| format!("{} is neither 0 nor 1", quote(field))),
    }
}

/// A class name. One that did not decode would silently match no class, so it is refused.
pub(crate) fn name(field: &str) -> Result<String, String> {
    let name = field.split_whitespace().collect::<Vec<_>>().join(" ");
    if name.is_empty() {
        return Err("a class name is empty".into());
    }
    if name.contains(|c: char| c == '\u{fffd}' || c.is_control()) {
        return Err(format!(
            "the name {} is not plain text; save the file as UTF-8",
            quote(&name)
        ));
    }
    Ok(name)
}

/// A piece of a file, short and printable enough for a message.
pub(crate) fn quote(text: &str) -> String {
    let shown = text
        .chars()
        .take(40)
        .map(|c| if c.is_control() { '\u{fffd}' } else { c });
    format!("`{}`", shown.collect::<String>())
}

/// Finds the lines of places in a text, counting on from the last place that was asked for.
pub(crate) struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self {
            text: text.as_bytes(),
            offset: 0,
            line: 1,
        }
    }

    pub(crate) fn line(&mut self, offset: usize) -> usize {
        let passed = self.text.get(self.offset..offset).unwrap_or_default();
        self.line += passed.iter().filter(|byte| **byte == b'\n').count();
        self.offset += passed.len();
        self.line
    }
}
