//! COCO JSON: one file for many pictures, boxes as `[x, y, width, height]` from 0.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    Annotation, Fault, Kind, LARGE_FILE, Mark, Page, Units,
    json::{Document, Scalar, bbox},
    text, tidy,
};

/// The content of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Coco {
    /// Each category's id and name, in the file's order.
    pub categories: Vec<(String, String)>,
    /// The pictures, in the file's order.
    pub images: Vec<Image>,
}

/// One picture of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Its id, as text.
    pub id: String,
    /// The line that lists it.
    pub line: usize,
    /// Its boxes, and its name with forward slashes.
    pub annotation: Annotation,
}

#[derive(Deserialize)]
struct Outline<'a> {
    #[serde(borrow)]
    images: Vec<&'a RawValue>,
    #[serde(borrow)]
    annotations: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    categories: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Category {
    id: Scalar,
    name: Scalar,
}

#[derive(Deserialize)]
struct Listed {
    id: Scalar,
    file_name: String,
    width: Option<Scalar>,
    height: Option<Scalar>,
}

#[derive(Deserialize)]
struct Boxed {
    image_id: Scalar,
    category_id: Scalar,
    bbox: Vec<Scalar>,
    iscrowd: Option<Scalar>,
    ignore: Option<Scalar>,
}

/// Whether the bytes are meant as a COCO dataset, however broken, rather than other JSON.
pub fn resembles(bytes: &[u8]) -> bool {
    text::decode(bytes, LARGE_FILE)
        .is_ok_and(|text| text.contains("\"images\"") && text.contains("\"file_name\""))
}

/// Reads a file.
pub fn parse(bytes: &[u8]) -> Result<Coco, Vec<Fault>> {
    let text = text::decode(bytes, LARGE_FILE)?;
    let document = Document::new(&text);
    let outline: Outline = document.outline()?;

    let mut names = BTreeMap::new();
    let categories = document.each(
        "categories",
        &outline.categories,
        |category: Category, _| {
            let (id, name) = (
                category.id.to_string(),
                text::name(&category.name.to_string())?,
            );
            match names.insert(id.clone(), name.clone()) {
                Some(other) if other != name => Err(format!(
                    "id {} is also {}",
                    text::quote(&id),
                    text::quote(&other)
                )),
                _ => Ok((id, name)),
            }
        },
    );

    let mut places = HashMap::new();
    let images = document.each("images", &outline.images, |image: Listed, line| {
        let id = image.id.to_string();
        if places.insert(id.clone(), places.len()).is_some() {
            return Err(format!("another image has the id {}", text::quote(&id)));
        }
        let side = |side: Option<Scalar>| side?.number().ok();
        let annotation = Annotation {
            file_name: Some(image.file_name.trim().replace('\\', "/")),
            units: Units::stated(side(image.width), side(image.height)),
            marks: Vec::new(),
        };
        Ok(Image {
            id,
            line,
            annotation,
        })
    });

    let boxes = outline.annotations.unwrap_or_default();
    let marks = document.each("annotations", &boxes, |boxed: Boxed, line| {
        let unknown =
            |field: &str, id: &str| format!("`{field}` {} is not listed", text::quote(id));
        let (image, category) = (boxed.image_id.to_string(), boxed.category_id.to_string());
        let place = *places
            .get(&image)
            .ok_or_else(|| unknown("image_id", &image))?;
        let name = names
            .get(&category)
            .ok_or_else(|| unknown("category_id", &category))?;
        let flag = |flag: Option<Scalar>| flag.map_or(Ok(false), |flag| flag.flag());
        let kind = if flag(boxed.iscrowd)? || flag(boxed.ignore)? {
            Kind::Crowd
        } else {
            Kind::Object
        };
        Ok((
            place,
            Mark {
                kind,
                line: Some(line),
                ..Mark::new(name, bbox(&boxed.bbox)?)
            },
        ))
    });

    match (categories, images, marks) {
        (Ok(categories), Ok(mut images), Ok(marks)) => {
            for (place, mark) in marks {
                images[place].annotation.marks.push(mark);
            }
            Ok(Coco { categories, images })
        }
        (categories, images, marks) => Err([categories.err(), images.err(), marks.err()]
            .into_iter()
            .flatten()
            .flatten()
            .collect()),
    }
}

/// Writes a file, with ids from 1. The categories are `names`, and then any other name of a box.
pub fn write<'a>(pages: impl IntoIterator<Item = &'a Page>, names: &[String]) -> String {
    let (mut images, mut boxes, mut names) = (Vec::new(), Vec::new(), names.to_vec());
    for (image, page) in (1..).zip(pages) {
        images.push(json!({
            "id": image,
            "file_name": page.file_name,
            "width": page.width,
            "height": page.height,
        }));
        for mark in &page.marks {
            let class = mark.id(&names).unwrap_or_else(|| {
                names.push(mark.name.clone());
                names.len() - 1
            });
            let [x0, y0, x1, y1] =
                [mark.rect.x0, mark.rect.y0, mark.rect.x1, mark.rect.y1].map(tidy);
            let (width, height) = (tidy(x1 - x0), tidy(y1 - y0));
            let mut record = json!({
                "id": boxes.len() + 1,
                "image_id": image,
                "category_id": class + 1,
                "bbox": [x0, y0, width, height],
                "area": tidy(width * height),
                "iscrowd": u8::from(mark.kind == Kind::Crowd),
                "segmentation": [],
            });
            if let Some(score) = mark.score {
                record["score"] = json!((f64::from(score) * 1e6).round() / 1e6);
            }
            boxes.push(record);
        }
    }
    let categories: Vec<_> = (1..)
        .zip(names)
        .map(|(id, name)| json!({"id": id, "name": name}))
        .collect();
    // A record a line, so that a message's line number finds it.
    let list = |records: &[Value]| {
        records
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join(",\n")
    };
    format!(
        "{{\"info\": {{}}, \"licenses\": [],\n\"categories\": [\n{}\n],\n\
         \"images\": [\n{}\n],\n\"annotations\": [\n{}\n]}}\n",
        list(&categories),
        list(&images),
        list(&boxes),
    )
}
