//! Files that give no picture, and what is said about them.

use image::ImageFormat;
use thermoscope_vision::{DecodeError, MAX_FILE_BYTES, Resave, decode};

use crate::fixtures::{grey, jpeg, save, scene, with_segments};
use crate::tiff_files::by_hand;

#[track_caller]
fn assert_refused(file: &[u8], cause: &str) {
    let message = decode(file).map(drop).unwrap_err().to_string();
    assert!(
        message.contains(cause) && !message.contains('\n'),
        "{message}"
    );
}

fn jpeg_claiming(side: u16) -> Vec<u8> {
    let mut file = jpeg(&grey(&scene(16, 16)));
    let frame_header = file
        .windows(2)
        .position(|marker| marker == [0xFF, 0xC0])
        .unwrap();
    file[frame_header + 5..][..4].copy_from_slice(&side.to_be_bytes().repeat(2));
    file
}

fn tiff_claiming(side: u16, bits: u16) -> Vec<u8> {
    by_hand([side, side, bits], &[], &[vec![0; 8]])
}

#[test]
fn what_is_not_a_readable_picture_is_named() {
    assert_refused(b"", "empty");
    assert_refused(b"<!doctype html>", "not a picture");
    assert_refused(b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC is not supported");
    assert_refused(b"\0\0\0\x1cftypavif\0\0\0\0", "AVIF is not supported");
    assert_refused(b"\0\0\0\x18ftypisom\0\0\0\0", "video is not supported");
    assert_refused(b"GIF89a\x01\0\x01\0", "GIF is not supported");
    assert_refused(b"\xFF\xD8\xFF\xD9", "holds no picture");
    assert_refused(&tiff_claiming(2, 12), "not supported: 12-bit samples");
    assert_refused(b"P5 0 0 255\n", "damaged");
}

#[test]
fn a_file_cut_anywhere_is_said_to_be_truncated() {
    let image = grey(&scene(64, 48));
    let formats = [
        ImageFormat::Png,
        ImageFormat::Bmp,
        ImageFormat::Pnm,
        ImageFormat::WebP,
    ];
    let files = formats.map(|format| save(&image, format));
    for file in files
        .into_iter()
        .chain([jpeg(&image), Resave::FloatCelsius.encode(&scene(64, 48))])
    {
        for tenths in 1..10 {
            assert_refused(&file[..file.len() * tenths / 10], "truncated");
        }
    }
}

#[test]
fn a_thumbnails_end_does_not_hide_truncation_and_a_trailer_is_no_damage() {
    let image = jpeg(&grey(&scene(64, 48)));
    let file = with_segments(&image, &[(0xE1, image.clone())]);
    assert_refused(&file[..file.len() - 100], "JPEG is truncated");
    assert!(decode(&[&file, b"trailer".as_slice()].concat()).unwrap() == decode(&image).unwrap());
}

#[test]
fn a_header_that_claims_over_100_megapixels_is_refused() {
    let png = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\x4e\x20\0\0\x4e\x20\x08\0\0\0\0\xc6\x1b\x19\xe5\0\0\0\x01IDAT\0";
    let mut bmp = save(&grey(&scene(4, 4)), ImageFormat::Bmp);
    bmp[18..26].copy_from_slice(&20_000u32.to_le_bytes().repeat(2));
    for file in [
        png,
        &bmp[..],
        &jpeg_claiming(20_000),
        &tiff_claiming(20_000, 16),
        b"P5 20000 20000 255\n",
    ] {
        assert_refused(file, "20000×20000 pixels, and the limit is 100 megapixels");
    }
}

#[test]
fn other_claims_on_memory_are_refused() {
    assert_refused(&jpeg_claiming(9_000), "truncated");
    assert_refused(&tiff_claiming(10_000, 64), "more than 512 MiB");
    assert_refused(b"P6 10000 10000 65535\n", "more than 512 MiB");

    // These pages are never touched, so they take no memory.
    let too_long = vec![0; MAX_FILE_BYTES as usize + 1];
    assert_eq!(
        decode(&too_long),
        Err(DecodeError::FileTooLarge(MAX_FILE_BYTES + 1))
    );
}
