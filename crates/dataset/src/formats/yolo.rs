//! YOLO text: `class cx cy width height` for each box, in shares of the picture's sides.

use thermoscope_vision::Rect;

use super::{Annotation, Fault, Kind, Mark, Page, SMALL_FILE, Units, text};

/// How far past 0 or 1 a value may go and still be a share, rounded or drawn past the edge.
const OVERSHOOT: f32 = 0.25;

/// Reads one file, whose class numbers count into `names`. A sixth number is a score, and an
/// outline of three or more points gives the box round it.
pub fn parse(bytes: &[u8], names: &[String]) -> Result<Annotation, Vec<Fault>> {
    let text = text::decode(bytes, SMALL_FILE)?;
    let marks = text::each_line(&text, |number, line| {
        Ok(Mark {
            line: Some(number),
            ..mark(line, names)?
        })
    })?;
    Ok(Annotation {
        file_name: None,
        units: Units::Shares,
        marks,
    })
}

fn mark(line: &str, names: &[String]) -> Result<Mark, String> {
    let expected = || {
        format!(
            "expected `class cx cy width height`, not {}",
            text::quote(line)
        )
    };
    let fields = text::fields(line);
    if fields.len() < 5 {
        return Err(expected());
    }
    let values = fields
        .iter()
        .map(|field| text::number(field))
        .collect::<Result<Vec<_>, _>>()?;
    let (class, values) = (values[0], &values[1..]);
    let name = (names
        .get(class as usize)
        .filter(|_| class >= 0.0 && class.fract() == 0.0))
    .ok_or_else(|| {
        format!(
            "class {class} is not among the {} names, which count from 0",
            names.len()
        )
    })?;
    if let Some(value) = values
        .iter()
        .find(|value| !(-OVERSHOOT..=1.0 + OVERSHOOT).contains(*value))
    {
        return Err(format!(
            "{value} looks like pixels; YOLO coordinates are divided by the picture's size"
        ));
    }
    let (rect, score) = match *values {
        [x, y, width, height] | [x, y, width, height, _] => (
            Rect::from_centre(x, y, width, height),
            values.get(4).copied(),
        ),
        _ if values.len() % 2 == 0 => (outline(values), None),
        _ => return Err(expected()),
    };
    Ok(Mark {
        score,
        ..Mark::new(name, rect.clip(1.0, 1.0))
    })
}

fn outline(points: &[f32]) -> Rect {
    let points = points
        .chunks(2)
        .map(|point| Rect::new(point[0], point[1], point[0], point[1]));
    points
        .reduce(|hull, point| hull.hull(&point))
        .expect("an outline has points")
}

/// Writes one file. The format holds no scores, crowds or boxes past the edge: scores and crowds
/// are left out, like boxes whose name is not in `names`, and boxes are clipped.
pub fn write(page: &Page, names: &[String]) -> String {
    let (width, height) = (page.width as f64, page.height as f64);
    let line = |mark: &Mark| {
        let rect = mark.rect.clip(page.width as f32, page.height as f32);
        let class = mark
            .id(names)
            .filter(|_| mark.kind != Kind::Crowd && rect.area() > 0.0)?;
        let [x0, y0, x1, y1] = [rect.x0, rect.y0, rect.x1, rect.y1].map(f64::from);
        Some(format!(
            "{class} {:.8} {:.8} {:.8} {:.8}\n",
            (x0 + x1) / 2.0 / width,
            (y0 + y1) / 2.0 / height,
            (x1 - x0) / width,
            (y1 - y0) / height
        ))
    };
    page.marks.iter().filter_map(line).collect()
}
