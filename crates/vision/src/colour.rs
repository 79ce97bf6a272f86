//! JPEG's colour space: brightness (luma), and blue and red differences (chroma).

/// Luma by BT.601, the weights that JPEG uses. Exact for grey, at 8 bits or 16.
#[inline]
pub(crate) fn luma(red: u32, green: u32, blue: u32) -> u32 {
    (19_595 * red + 38_470 * green + 7_471 * blue + 32_768) >> 16
}

/// Red, green and blue to `[luma, blue difference, red difference]`; the last two centre on zero.
#[inline]
pub(crate) fn to_ycbcr(rgb: [u8; 3]) -> [f32; 3] {
    let [red, green, blue] = rgb.map(f32::from);
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    [
        luma,
        (blue - luma) * (1.0 / 1.772),
        (red - luma) * (1.0 / 1.402),
    ]
}

/// The reverse of [`to_ycbcr`]. Colours that a screen cannot show are clipped.
pub(crate) fn from_ycbcr([luma, cb, cr]: [f32; 3]) -> [u8; 3] {
    let rgb = [
        luma + 1.402 * cr,
        luma - 0.344_136 * cb - 0.714_136 * cr,
        luma + 1.772 * cb,
    ];
    rgb.map(|channel| (channel + 0.5) as u8)
}
