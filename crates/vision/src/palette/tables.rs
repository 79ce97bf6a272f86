//! Each palette's colours, as straight runs between measured points.

use super::Palette;
use crate::colour::from_ycbcr;

/// Red, green and blue, from coldest to hottest.
pub(super) type Table = [[u8; 3]; 256];

/// Positions along a palette, each with its colour. The last position is the hottest.
type Knots = &'static [(u8, [u8; 3])];

/// The tables that go by this palette's name, the most common first.
pub(super) fn editions(palette: Palette) -> Vec<Table> {
    match palette {
        Palette::Iron => flir(IRON).to_vec(),
        Palette::Rainbow => [
            flir(RAINBOW),
            [rgb(MATPLOTLIB_RAINBOW), rgb(OPENCV_RAINBOW)],
        ]
        .concat(),
        Palette::RainbowHc => flir(RAINBOW_HC).to_vec(),
        Palette::Lava => flir(LAVA).to_vec(),
        Palette::Arctic => flir(ARCTIC).to_vec(),
        Palette::Spectra => vec![rgb(SPECTRA)],
        Palette::Jet => vec![rgb(JET), rgb(MATPLOTLIB_JET)],
        // colorous has the polynomial that approximates turbo, which web charts use.
        Palette::Turbo => vec![rgb(TURBO), gradient(colorous::TURBO)],
        Palette::Inferno => vec![gradient(colorous::INFERNO)],
        Palette::Magma => vec![gradient(colorous::MAGMA)],
        Palette::Plasma => vec![gradient(colorous::PLASMA)],
        Palette::Viridis => vec![gradient(colorous::VIRIDIS)],
        Palette::Hot => vec![rgb(HOT)],
    }
}

fn gradient(gradient: colorous::Gradient) -> Table {
    std::array::from_fn(|level| gradient.eval_rational(level, 256).into_array())
}

fn rgb(knots: Knots) -> Table {
    interpolate(knots).map(|colour| colour.map(|channel| channel.round() as u8))
}

/// FLIR defines its palettes as Y, Cr, Cb with video's 16–235 range. Its cameras write those
/// numbers into a JPEG as they are, which looks paler; desktop software expands them.
fn flir(knots: Knots) -> [Table; 2] {
    let table = |black: f32, luma_gain: f32, chroma_gain: f32| {
        interpolate(knots).map(|[luma, cr, cb]| {
            from_ycbcr([
                (luma - black) * luma_gain,
                (cb - 128.0) * chroma_gain,
                (cr - 128.0) * chroma_gain,
            ])
        })
    };
    [
        table(0.0, 1.0, 1.0),
        table(16.0, 255.0 / 219.0, 255.0 / 224.0),
    ]
}

fn interpolate(knots: Knots) -> [[f32; 3]; 256] {
    let last = knots.len() - 1;
    std::array::from_fn(|level| {
        let position = level as f32 * f32::from(knots[last].0) / 255.0;
        let next = knots
            .partition_point(|knot| f32::from(knot.0) < position)
            .clamp(1, last);
        let ((start, from), (end, to)) = (knots[next - 1], knots[next]);
        let share = (position - f32::from(start)) / f32::from(end - start);
        std::array::from_fn(|c| f32::from(from[c]) * (1.0 - share) + f32::from(to[c]) * share)
    })
}

// Y, Cr, Cb. FLIR's cameras store the whole table in each radiometric file.

#[rustfmt::skip]
const IRON: Knots = &[
    (0, [16, 101, 140]), (11, [27, 121, 164]), (24, [40, 143, 181]), (33, [48, 155, 186]),
    (49, [64, 173, 184]), (71, [86, 189, 163]), (94, [108, 198, 127]), (116, [130, 198, 89]),
    (137, [151, 191, 56]), (152, [165, 184, 40]), (165, [178, 175, 33]), (179, [192, 164, 35]),
    (195, [208, 150, 52]), (212, [224, 133, 91]), (223, [235, 121, 130]),
];

#[rustfmt::skip]
const RAINBOW: Knots = &[
    (0, [25, 122, 159]), (10, [27, 120, 164]), (22, [54, 101, 172]), (44, [82, 80, 191]),
    (54, [91, 73, 194]), (60, [98, 69, 190]), (68, [105, 67, 174]), (71, [107, 68, 159]),
    (77, [109, 70, 142]), (85, [126, 91, 92]), (93, [143, 108, 65]), (102, [161, 124, 46]),
    (113, [179, 143, 35]), (125, [183, 154, 35]), (138, [176, 169, 44]), (153, [152, 189, 65]),
    (169, [103, 222, 108]), (180, [100, 222, 117]), (189, [120, 207, 116]), (192, [133, 199, 112]),
    (204, [165, 178, 108]), (212, [196, 157, 107]), (223, [218, 141, 113]),
];

#[rustfmt::skip]
const RAINBOW_HC: Knots = &[
    (0, [16, 128, 128]), (27, [98, 213, 195]), (54, [31, 117, 195]), (81, [154, 27, 162]),
    (108, [56, 99, 105]), (137, [191, 144, 24]), (166, [47, 181, 110]), (194, [100, 202, 103]),
    (223, [230, 130, 127]),
];

#[rustfmt::skip]
const LAVA: Knots = &[
    (0, [16, 128, 128]), (20, [75, 106, 174]), (41, [84, 78, 170]), (80, [100, 67, 146]),
    (100, [84, 154, 149]), (120, [83, 187, 125]), (140, [84, 207, 108]), (161, [114, 217, 89]),
    (179, [128, 206, 63]), (199, [165, 179, 42]), (219, [191, 160, 27]), (239, [235, 128, 128]),
];

#[rustfmt::skip]
const ARCTIC: Knots = &[
    (0, [31, 117, 193]), (12, [43, 109, 239]), (18, [75, 85, 220]), (34, [176, 41, 160]),
    (39, [174, 51, 154]), (43, [162, 67, 149]), (50, [138, 94, 140]), (60, [102, 128, 128]),
    (86, [132, 203, 61]), (103, [191, 160, 27]), (119, [228, 133, 109]),
];

// Red, green, blue.

#[rustfmt::skip]
const SPECTRA: Knots = &[
    (0, [0, 0, 0]), (32, [0, 0, 96]), (74, [0, 82, 255]), (116, [0, 147, 0]),
    (162, [250, 255, 0]), (210, [255, 0, 0]), (255, [255, 255, 255]),
];

#[rustfmt::skip]
const JET: Knots = &[
    (0, [0, 0, 128]), (1, [0, 0, 255]), (3, [0, 255, 255]), (5, [255, 255, 0]),
    (7, [255, 0, 0]), (8, [128, 0, 0]),
];

#[rustfmt::skip]
const MATPLOTLIB_JET: Knots = &[
    (0, [0, 0, 128]), (28, [0, 0, 255]), (32, [0, 0, 255]), (87, [0, 220, 255]),
    (89, [0, 228, 248]), (96, [22, 255, 225]), (163, [238, 255, 9]), (166, [248, 245, 0]),
    (169, [255, 234, 0]), (227, [255, 19, 0]), (232, [232, 0, 0]), (255, [128, 0, 0]),
];

#[rustfmt::skip]
const MATPLOTLIB_RAINBOW: Knots = &[
    (0, [128, 0, 255]), (37, [54, 112, 248]), (64, [0, 181, 235]), (80, [32, 213, 225]),
    (96, [64, 236, 212]), (112, [96, 250, 197]), (127, [126, 255, 181]), (142, [156, 251, 164]),
    (158, [188, 237, 143]), (174, [220, 214, 122]), (191, [254, 181, 98]), (218, [255, 112, 58]),
    (255, [255, 0, 0]),
];

#[rustfmt::skip]
const OPENCV_RAINBOW: Knots = &[
    (0, [255, 0, 0]), (2, [255, 255, 0]), (3, [0, 255, 0]), (4, [0, 0, 255]), (5, [170, 0, 255]),
];

#[rustfmt::skip]
const TURBO: Knots = &[
    (0, [48, 18, 59]), (12, [61, 53, 139]), (24, [68, 86, 199]), (36, [71, 118, 238]),
    (43, [70, 135, 251]), (48, [66, 148, 255]), (54, [58, 163, 252]), (61, [46, 180, 242]),
    (75, [26, 212, 208]), (85, [26, 228, 182]), (91, [37, 236, 167]), (98, [56, 244, 145]),
    (120, [139, 255, 75]), (127, [161, 253, 61]), (135, [183, 247, 53]), (156, [231, 215, 57]),
    (169, [249, 188, 57]), (183, [254, 153, 44]), (200, [244, 102, 23]), (219, [218, 57, 7]),
    (237, [178, 26, 1]), (255, [122, 4, 3]),
];

const HOT: Knots = &[
    (0, [0, 0, 0]),
    (3, [255, 0, 0]),
    (6, [255, 255, 0]),
    (8, [255, 255, 255]),
];
