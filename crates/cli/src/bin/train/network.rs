//! The options that choose a network.

use clap::ValueEnum;
use thermoscope_trainer::{Model, Request};

#[derive(clap::Args)]
#[command(next_help_heading = "The network")]
pub struct NetworkArguments {
    /// [default: street]
    #[arg(long, value_enum)]
    model: Option<Name>,
    /// street: leave out the attention gates
    #[arg(long)]
    no_gates: bool,
    /// street: leave out the second stage
    #[arg(long)]
    no_stage_two: bool,
    /// street: keep this many blocks of the backbone's last stage, from 1 to 6 [default: 6]
    #[arg(long, value_name = "N")]
    last_blocks: Option<usize>,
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

#[derive(Clone, Copy, ValueEnum)]
enum Name {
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
    /// A request for this network and nothing else.
    pub fn request(self) -> Request {
        Request {
            model: self.model.map(|name| match name {
                Name::Street => Model::Street,
                Name::Multiscale => Model::Multiscale,
                Name::FasterRcnn => Model::FasterRcnn,
                Name::Pedestrian => Model::Pedestrian,
            }),
            gates: self.no_gates.then_some(false),
            stage_two: self.no_stage_two.then_some(false),
            last_blocks: self.last_blocks,
            dr: self.no_dr.then_some(false),
            msp: self.no_msp.then_some(false),
            inception: self.no_inception.then_some(false),
            psalign: self.no_psalign.then_some(false),
            anchors: self.anchors,
            ohem_nms: self.ohem_nms.then_some(true),
            attention: self.no_attention.then_some(false),
            peaks: self.peaks.then_some(true),
            narrow: self.narrow,
            ..Request::default()
        }
    }
}
