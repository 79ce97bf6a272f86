//! The options that choose a network.

use anyhow::{Result, ensure};
use clap::ValueEnum;
use thermoscope_model::{Architecture, MultiscaleSettings, PedestrianSettings, Pooling};

#[derive(clap::Args)]
#[command(next_help_heading = "The network")]
pub struct NetworkArguments {
    /// [default: street]
    #[arg(long, value_enum)]
    pub model: Option<Model>,
    /// multiscale: propose from conv5 alone
    #[arg(long)]
    no_dr: bool,
    /// multiscale: pool conv5 alone
    #[arg(long)]
    no_msp: bool,
    /// multiscale: leave out MSP's inception block
    #[arg(long, conflicts_with = "no_msp")]
    no_inception: bool,
    /// multiscale: read conv4 by RoI Align
    #[arg(long, conflicts_with = "no_msp")]
    no_psalign: bool,
    /// multiscale, faster-rcnn: the anchors' sides [default: 64,128,256,512]
    #[arg(long, value_name = "PIXELS,…", value_delimiter = ',')]
    anchors: Option<Vec<f32>>,
    /// multiscale, faster-rcnn: suppress overlapping proposals before OHEM
    #[arg(long)]
    ohem_nms: bool,
    /// pedestrian: leave out the attention blocks
    #[arg(long)]
    no_attention: bool,
    /// pedestrian: a box for each peak of confidence, not for each region
    #[arg(long)]
    peaks: bool,
    /// The papers' networks: divide every width by 2, 4, 8 or 16; needs `--from random`
    #[arg(long, value_name = "N")]
    narrow: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Model {
    /// The small default detector
    Street,
    /// The multiscale paper's network, on VGG16
    Multiscale,
    /// Its baseline, without DR, MSP, ILDA or OHEM
    FasterRcnn,
    /// The pedestrian paper's network, on ResNet-50
    Pedestrian,
}

impl NetworkArguments {
    pub fn architecture(&self) -> Result<Option<Architecture>> {
        use Model::{FasterRcnn, Multiscale, Pedestrian, Street};

        let ablated = self.no_dr || self.no_msp || self.no_inception || self.no_psalign;
        for (given, options, models) in [
            (
                ablated,
                "--no-dr, --no-msp, --no-inception and --no-psalign are",
                &[Multiscale][..],
            ),
            (
                self.anchors.is_some() || self.ohem_nms,
                "--anchors and --ohem-nms are",
                &[Multiscale, FasterRcnn],
            ),
            (
                self.no_attention || self.peaks,
                "--no-attention and --peaks are",
                &[Pedestrian],
            ),
            (
                self.narrow.is_some(),
                "--narrow is",
                &[Multiscale, FasterRcnn, Pedestrian],
            ),
        ] {
            ensure!(
                !given || models.contains(&self.model.unwrap_or(Street)),
                "{options} for another --model; see --help"
            );
        }
        let narrow = self.narrow.unwrap_or(1);
        Ok(self.model.map(|model| match model {
            Street => Architecture::default(),
            Pedestrian => Architecture::Pedestrian(PedestrianSettings {
                attention: !self.no_attention,
                peaks: self.peaks,
                narrow,
            }),
            Multiscale | FasterRcnn => Architecture::Multiscale(MultiscaleSettings {
                two_levels: model == Multiscale && !self.no_dr,
                pooling: match model == Multiscale && !self.no_msp {
                    true => Pooling::MultiScale {
                        inception: !self.no_inception,
                        position_sensitive: !self.no_psalign,
                    },
                    false => Pooling::Conv5,
                },
                anchors: self
                    .anchors
                    .clone()
                    .unwrap_or(MultiscaleSettings::default().anchors),
                ohem_nms: self.ohem_nms,
                narrow,
            }),
        }))
    }
}
