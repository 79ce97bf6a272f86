//! Pascal VOC XML: one file a picture, pixels counted from 1, both ends included.

use std::fmt::Write;

use quick_xml::{
    Reader,
    escape::{escape, unescape},
    events::Event,
};
use thermoscope_vision::Rect;

use super::{
    Annotation, Fault, Kind, MAX_NESTING, Mark, Page, SMALL_FILE, Units,
    text::{self, LineCounter},
    tidy,
};

/// Reads one file. Well-formed XML that is not an `<annotation>` gives `None`.
pub fn parse(bytes: &[u8]) -> Result<Option<Annotation>, Vec<Fault>> {
    let root = Element::parse(&text::decode(bytes, SMALL_FILE)?)?;
    if root.name != "annotation" {
        return Ok(None);
    }
    let side = |name| text::number(root.child("size")?.value(name)?).ok();
    let objects = root
        .children
        .iter()
        .flat_map(|child| match child.name.as_str() {
            "objects" => child.children.as_slice(),
            _ => std::slice::from_ref(child),
        });
    Ok(Some(Annotation {
        file_name: root.value("filename").map(String::from),
        units: Units::stated(side("width"), side("height")),
        marks: text::all(objects.filter(|child| child.name == "object").map(mark))?,
    }))
}

fn mark(object: &Element) -> Result<Mark, Fault> {
    let corners = object.required("bndbox")?;
    let corner = |name| corners.required(name)?.read(text::number);
    // Tools that count from 0 write 0 for the first pixel.
    let from_one = |minimum: f32| if minimum == 0.0 { 0.0 } else { minimum - 1.0 };
    let flag = |name| {
        object
            .child(name)
            .map_or(Ok(false), |flag| flag.read(text::flag))
    };
    let kind = match (flag("iscrowd")?, flag("difficult")?) {
        (true, _) => Kind::Crowd,
        (_, true) => Kind::Difficult,
        _ => Kind::Object,
    };
    let rect = Rect::new(
        from_one(corner("xmin")?),
        from_one(corner("ymin")?),
        corner("xmax")?,
        corner("ymax")?,
    );
    let name = object.required("name")?.read(text::name)?;
    Ok(Mark {
        kind,
        line: Some(object.line),
        ..Mark::new(name, rect)
    })
}

/// Writes one file. A crowd is `difficult` to other readers, and has an added `<iscrowd>`.
pub fn write(page: &Page) -> String {
    let mut objects = String::new();
    for mark in &page.marks {
        let mut added = String::new();
        if mark.kind == Kind::Crowd {
            added += "\n    <iscrowd>1</iscrowd>";
        }
        if let Some(score) = mark.score {
            added += &format!("\n    <score>{score:.4}</score>");
        }
        let from_zero = |minimum: f32| tidy(f64::from(minimum) + 1.0);
        let _ = write!(
            objects,
            "  <object>
    <name>{}</name>
    <pose>Unspecified</pose>
    <truncated>0</truncated>
    <difficult>{}</difficult>{added}
    <bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>
  </object>\n",
            escape(&mark.name),
            u8::from(mark.kind != Kind::Object),
            from_zero(mark.rect.x0),
            from_zero(mark.rect.y0),
            tidy(mark.rect.x1),
            tidy(mark.rect.y1),
        );
    }
    format!(
        "<annotation>
  <filename>{}</filename>
  <size><width>{}</width><height>{}</height><depth>1</depth></size>
{objects}</annotation>\n",
        escape(&page.file_name),
        page.width,
        page.height,
    )
}

/// An XML element that knows its line, which serde's view of the file would lose.
#[derive(Default)]
struct Element {
    /// In lower case, without a namespace.
    name: String,
    line: usize,
    text: String,
    children: Vec<Element>,
}

impl Element {
    fn parse(xml: &str) -> Result<Self, Fault> {
        let mut lines = LineCounter::new(xml);
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        let (mut current, mut parents) = (Self::default(), Vec::new());
        loop {
            let line = lines.line(reader.buffer_position() as usize);
            let event = reader
                .read_event()
                .map_err(|error| Fault::at(line, format!("bad XML: {error}")))?;
            match event {
                Event::Start(_) if parents.len() == MAX_NESTING => {
                    return Err(Fault::at(
                        line,
                        format!("nested deeper than {MAX_NESTING} elements"),
                    ));
                }
                Event::Start(tag) => {
                    let name = tag.local_name().into_inner().to_lowercase();
                    parents.push(std::mem::replace(
                        &mut current,
                        Self {
                            name,
                            line,
                            ..Self::default()
                        },
                    ));
                }
                Event::End(_) => {
                    let parent = parents
                        .pop()
                        .ok_or(Fault::at(line, "bad XML: a stray end tag"))?;
                    let child = std::mem::replace(&mut current, parent);
                    current.children.push(child);
                }
                Event::Text(text) => current.text += &text,
                Event::CData(text) => current.text += &text,
                Event::GeneralRef(name) => {
                    let entity = format!("&{};", &*name);
                    current.text += &unescape(&entity).unwrap_or(entity.as_str().into());
                }
                Event::Eof if parents.is_empty() => break,
                Event::Eof => {
                    return Err(Fault::at(
                        line,
                        format!("cut short: {} is not closed", text::quote(&current.name)),
                    ));
                }
                _ => {}
            }
        }
        match <[Self; 1]>::try_from(current.children) {
            Ok([root]) => Ok(root),
            Err(roots) if roots.is_empty() => Err(Fault::whole("holds no XML")),
            Err(roots) => Err(Fault::at(roots[1].line, "a second document starts here")),
        }
    }

    fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The one child of this name.
    fn required(&self, name: &str) -> Result<&Self, Fault> {
        let mut found = self.children.iter().filter(|child| child.name == name);
        match (found.next(), found.next()) {
            (Some(child), None) => Ok(child),
            (_, Some(second)) => Err(Fault::at(
                second.line,
                format!("<{}> has two <{name}>", self.name),
            )),
            (None, _) => Err(Fault::at(
                self.line,
                format!("<{}> has no <{name}>", self.name),
            )),
        }
    }

    fn value(&self, name: &str) -> Option<&str> {
        Some(self.child(name)?.text.trim())
    }

    fn read<T>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Fault> {
        parse(&self.text).map_err(|cause| Fault::at(self.line, format!("<{}>: {cause}", self.name)))
    }
}
