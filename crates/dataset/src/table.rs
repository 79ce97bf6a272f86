//! Plain-text tables.

/// Lines of columns, the first aligned left and the others right, with no final line break.
pub(crate) fn aligned<'a>(
    heading: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let heading: Vec<_> = heading.into_iter().map(String::from).collect();
    let rows: Vec<_> = [heading].into_iter().chain(rows).collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let others = row
            .iter()
            .zip(&widths)
            .skip(1)
            .map(|(cell, width)| format!("  {cell:>width$}"));
        format!("{:<1$}{2}", row[0], widths[0], others.collect::<String>())
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
