//! Files for the user to save, from the writers that the command line uses.

use std::io::{Cursor, Write};

use js_sys::{Array, Uint8Array};
use thermoscope_dataset::formats::export::{self, Detected, Export, Written};
use thermoscope_dataset::formats::report;
use thermoscope_vision::{Detection, RgbaImage, draw, encode_png};
use web_sys::Blob;
use zip::{ZipWriter, result::ZipResult, write::SimpleFileOptions};

use crate::js::describe;
use crate::protocol::{Download, Findings, Format, Object};

pub(super) fn drawing(
    mut image: RgbaImage,
    detections: &[Detection],
    classes: &[String],
) -> Result<Download, String> {
    draw(&mut image, detections, classes);
    download(&encode_png(&image))
}

/// A folder of files becomes a zip archive.
pub(super) fn findings(
    format: Format,
    pictures: Vec<(String, Findings)>,
    classes: &[String],
) -> Result<Download, String> {
    let export = match format {
        Format::Json => return download(json(pictures, classes).as_bytes()),
        Format::Csv => Export::Csv,
        Format::Coco => Export::Labels(export::Format::Coco),
        Format::Voc => Export::Labels(export::Format::Voc),
        Format::Yolo => Export::Labels(export::Format::Yolo),
    };
    let detected = |(path, findings): (String, Findings)| Detected {
        image: path.into(),
        width: findings.width,
        height: findings.height,
        detections: findings.objects.iter().map(|object| object.found).collect(),
    };
    let pictures: Vec<_> = pictures.into_iter().map(detected).collect();
    match export::write(export, &pictures, classes) {
        Written::File(bytes) => download(&bytes),
        Written::Folder(files) => download(&archive(files).map_err(|error| error.to_string())?),
    }
}

fn json(pictures: Vec<(String, Findings)>, classes: &[String]) -> String {
    let named = |object: &Object| report::Found::new(&object.found, object.temperature, classes);
    report::write(
        pictures
            .into_iter()
            .map(|(image, findings)| report::Picture {
                image,
                width: findings.width,
                height: findings.height,
                input: findings.input,
                detections: findings.objects.iter().map(named).collect(),
            }),
    )
}

fn archive(files: Vec<(String, String)>) -> ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(name, SimpleFileOptions::default())?;
        archive.write_all(text.as_bytes())?;
    }
    Ok(archive.finish()?.into_inner())
}

fn download(bytes: &[u8]) -> Result<Download, String> {
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)));
    blob.map(Download).map_err(describe)
}
