//! The crate's behaviour, on pictures that these tests write. Those in `real` run only when
//! `THERMOSCOPE_DATA` names a folder of real data.

mod boxes;
mod detail;
mod drawing;
mod fixtures;
mod flir_file;
mod formats;
mod mutation;
mod palettes;
mod radiometric;
mod real;
mod refusals;
mod resizing;
mod tiff_files;
mod tiling;
mod tone;
