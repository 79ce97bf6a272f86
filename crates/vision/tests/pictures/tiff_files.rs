//! TIFF's sample types, compressions and layouts.

use std::io::Cursor;

use thermoscope_vision::{Frame, Palette, Plane, decode};
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{Compression, DeflateLevel, TiffEncoder, TiffValue};
use tiff::tags::Tag;

use crate::fixtures::{assert_alike, scene, stored, values};

type Encoder<'a> = TiffEncoder<&'a mut Cursor<Vec<u8>>>;

fn written(write: impl FnOnce(Encoder)) -> Frame {
    let mut file = Cursor::new(Vec::new());
    write(TiffEncoder::new(&mut file).unwrap());
    decode(file.get_ref()).unwrap()
}

/// What is read from a TIFF of one row.
fn row<C: ColorType>(samples: &[C::Inner]) -> Vec<f32>
where
    [C::Inner]: TiffValue,
{
    let frame = written(|mut tiff| {
        tiff.write_image::<C>(samples.len() as u32, 1, samples)
            .unwrap()
    });
    values(&frame, 1.0).pixels
}

/// An uncompressed TIFF of this width, height and bit depth, whose strips or tiles are `chunks`.
pub fn by_hand(size: [u16; 3], tags: &[(Tag, u16)], chunks: &[Vec<u8>]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut tiff = TiffEncoder::new(&mut file).unwrap();
    let mut directory = tiff.image_directory().unwrap();
    let offsets: Vec<u32> = chunks
        .iter()
        .map(|chunk| directory.write_data(&chunk[..]).unwrap() as u32)
        .collect();
    let lengths: Vec<u32> = chunks.iter().map(|chunk| chunk.len() as u32).collect();
    let tiled = tags.iter().any(|tag| tag.0 == Tag::TileWidth);
    let places = if tiled {
        [Tag::TileOffsets, Tag::TileByteCounts]
    } else {
        [Tag::StripOffsets, Tag::StripByteCounts]
    };
    directory.write_tag(places[0], &offsets[..]).unwrap();
    directory.write_tag(places[1], &lengths[..]).unwrap();
    directory
        .write_tag(Tag::PhotometricInterpretation, 1u16)
        .unwrap();
    let size = [Tag::ImageWidth, Tag::ImageLength, Tag::BitsPerSample]
        .into_iter()
        .zip(size);
    size.chain(tags.iter().copied())
        .for_each(|(tag, value)| directory.write_tag(tag, value).unwrap());
    directory.finish().unwrap();
    file.into_inner()
}

#[test]
fn every_sample_type_keeps_its_values() {
    assert_eq!(row::<colortype::Gray8>(&[3, 250]), [3.0, 250.0]);
    assert_eq!(row::<colortype::Gray16>(&[6000, 6001]), [6000.0, 6001.0]);
    assert_eq!(row::<colortype::Gray32>(&[1, 300_000]), [1.0, 300_000.0]);
    assert_eq!(row::<colortype::Gray64>(&[1, 300_000]), [1.0, 300_000.0]);
    assert_eq!(row::<colortype::GrayI8>(&[-100, 100]), [-100.0, 100.0]);
    assert_eq!(row::<colortype::GrayI16>(&[-1500, 3700]), [-1500.0, 3700.0]);
    assert_eq!(row::<colortype::GrayI32>(&[-70_000, 5]), [-70_000.0, 5.0]);
    assert_eq!(row::<colortype::GrayI64>(&[-70_000, 5]), [-70_000.0, 5.0]);
    assert_eq!(
        row::<colortype::Gray64Float>(&[293.25, 310.5]),
        [293.25, 310.5]
    );
}

#[test]
fn holes_take_the_coldest_value_however_they_are_marked() {
    let marked = [-4.5, f32::NAN, f32::MIN, f32::INFINITY, 36.6];
    assert_eq!(
        row::<colortype::Gray32Float>(&marked),
        [-4.5, -4.5, -4.5, -4.5, 36.6]
    );

    let frame = written(|mut tiff| {
        let mut image = tiff.new_image::<colortype::GrayI16>(3, 1).unwrap();
        image.encoder().write_tag(Tag::GdalNodata, "-9999").unwrap();
        image.write_data(&[20, -9999, 30]).unwrap();
    });
    assert_eq!(values(&frame, 1.0).pixels, [20.0, 20.0, 30.0]);

    let tags = [(Tag::SamplesPerPixel, 2), (Tag::ExtraSamples, 2)];
    let masked = decode(&by_hand([3, 1, 8], &tags, &[vec![20, 255, 0, 0, 30, 255]])).unwrap();
    assert!(masked == frame);
}

#[test]
fn compression_and_bigtiff_change_nothing() {
    let counts: Vec<u16> = (6000..7200).collect();
    let expected = Frame::from_u16(40, 30, counts.clone());
    for compression in [
        Compression::Lzw,
        Compression::Deflate(DeflateLevel::Fast),
        Compression::Packbits,
    ] {
        let frame = written(|tiff| {
            tiff.with_compression(compression)
                .write_image::<colortype::Gray16>(40, 30, &counts)
                .unwrap()
        });
        assert!(frame == expected);
    }
    let mut file = Cursor::new(Vec::new());
    TiffEncoder::new_big(&mut file)
        .unwrap()
        .write_image::<colortype::Gray16>(40, 30, &counts)
        .unwrap();
    assert!(decode(file.get_ref()).unwrap() == expected);
}

#[test]
fn tiles_are_put_together() {
    let tags = [(Tag::TileWidth, 16), (Tag::TileLength, 16)];
    let frame = decode(&by_hand(
        [20, 18, 8],
        &tags,
        &[1, 2, 3, 4].map(|value| vec![value; 256]),
    ))
    .unwrap();
    assert_eq!(
        values(&frame, 1.0),
        Plane::from_fn(20, 18, |x, y| (1 + x / 16 + 2 * (y / 16)) as f32)
    );
}

/// A 20×18 picture of three planes, each in four tiles whose value is their number.
pub fn tiled_planes(photometric: u16) -> Vec<u8> {
    let tags = [
        (Tag::TileWidth, 16),
        (Tag::TileLength, 16),
        (Tag::SamplesPerPixel, 3),
        (Tag::PlanarConfiguration, 2),
        (Tag::PhotometricInterpretation, photometric),
    ];
    by_hand(
        [20, 18, 8],
        &tags,
        &(0..12).map(|tile| vec![tile; 256]).collect::<Vec<_>>(),
    )
}

#[test]
fn separately_tiled_planes_give_the_first_band_or_an_error() {
    let frame = decode(&tiled_planes(1)).unwrap();
    assert_eq!((frame.value(0, 0), frame.value(19, 17)), (0.0, 3.0));
    assert!(
        decode(&tiled_planes(2))
            .unwrap_err()
            .to_string()
            .contains("tiled planes")
    );
}

#[test]
fn the_first_page_is_used_and_the_message_says_so() {
    let frame = written(|mut tiff| {
        tiff.write_image::<colortype::Gray16>(2, 1, &[1, 2])
            .unwrap();
        tiff.write_image::<colortype::Gray16>(1, 1, &[9]).unwrap();
    });
    assert_eq!(values(&frame, 1.0).pixels, [1.0, 2.0]);
    assert!(frame.input().to_string().contains("first page"));
}

#[test]
fn the_first_band_is_used_whether_bands_are_interleaved_or_not() {
    for (planar, chunks) in [
        (1, vec![vec![1, 9, 2, 9]]),
        (2, vec![vec![1, 2], vec![9, 9]]),
    ] {
        let tags = [
            (Tag::SamplesPerPixel, 2),
            (Tag::PlanarConfiguration, planar),
        ];
        let frame = decode(&by_hand([2, 1, 8], &tags, &chunks)).unwrap();
        assert_eq!(values(&frame, 1.0).pixels, [1.0, 2.0]);
        assert!(frame.input().to_string().contains("first band"));
    }
}

#[test]
fn false_colour_is_undone() {
    let plane = scene(64, 48);
    let frame = written(|mut tiff| {
        tiff.write_image::<colortype::RGB8>(64, 48, &Palette::Jet.paint(&plane))
            .unwrap()
    });
    assert_alike(&values(&frame, 255.0), &plane, 1.0, "jet");
}

#[test]
fn floats_are_turned_upright() {
    let upright = scene(8, 5);
    for orientation in 1..=8 {
        let plane = stored(&upright, orientation);
        let frame = written(|mut tiff| {
            let mut image = tiff
                .new_image::<colortype::Gray32Float>(plane.width as u32, plane.height as u32)
                .unwrap();
            image
                .encoder()
                .write_tag(Tag::Orientation, u16::from(orientation))
                .unwrap();
            image.write_data(&plane.pixels).unwrap();
        });
        assert_eq!(values(&frame, 1.0), upright, "orientation {orientation}");
    }
}
