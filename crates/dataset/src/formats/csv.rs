//! A table of boxes, for spreadsheets.

use super::{Page, tidy};

/// Writes a row for each box: `image,width,height,class,score,x0,y0,x1,y1`. A picture with no
/// box gets a row too, with the last six fields empty.
pub fn write<'a>(pages: impl IntoIterator<Item = &'a Page>) -> Vec<u8> {
    let mut rows = vec![
        [
            "image", "width", "height", "class", "score", "x0", "y0", "x1", "y1",
        ]
        .map(String::from)
        .to_vec(),
    ];
    for page in pages {
        let picture = [
            as_text(&page.file_name),
            page.width.to_string(),
            page.height.to_string(),
        ];
        if page.marks.is_empty() {
            rows.push([picture.to_vec(), vec![String::new(); 6]].concat());
        }
        for mark in &page.marks {
            let label = [
                as_text(&mark.name),
                mark.score.map_or_default(|score| format!("{score:.4}")),
            ];
            let corners = [mark.rect.x0, mark.rect.y0, mark.rect.x1, mark.rect.y1]
                .map(|value| tidy(value).to_string());
            rows.push([&picture[..], &label, &corners].concat());
        }
    }
    let mut table = csv::Writer::from_writer(Vec::new());
    for row in rows {
        table
            .write_record(row)
            .expect("rows of one length, written to memory");
    }
    table.into_inner().expect("writing to memory")
}

/// A name that a spreadsheet would run as a formula gets an apostrophe, which keeps it text.
fn as_text(name: &str) -> String {
    let is_formula =
        name.starts_with(['\t', '\r']) || name.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula {
        format!("'{name}")
    } else {
        name.into()
    }
}
