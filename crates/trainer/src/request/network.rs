//! The network that a request asks for.

use anyhow::{Result, ensure};
use serde::Deserialize;
use thermoscope_model::{
    Architecture, MultiscaleSettings, PedestrianSettings, Pooling, StreetSettings,
};

use super::Request;

/// The networks, by the names that users know them by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Model {
    /// The small default detector.
    Street,
    /// The multiscale paper's network, on VGG16.
    Multiscale,
    /// Its baseline, without DR, MSP, ILDA or OHEM.
    FasterRcnn,
    /// The pedestrian paper's network, on ResNet-50.
    Pedestrian,
}

impl Request {
    /// `None` if no model is named.
    pub(super) fn architecture(&self) -> Result<Option<Architecture>> {
        use Model::{FasterRcnn, Multiscale, Pedestrian, Street};

        let parts = [self.dr, self.msp, self.inception, self.psalign];
        let [dr, msp, inception, psalign] = parts.map(|part| part.unwrap_or(true));
        let attention = self.attention.unwrap_or(true);
        let [ohem_nms, peaks] = [self.ohem_nms, self.peaks].map(Option::unwrap_or_default);
        let usual = StreetSettings::default();
        let street = StreetSettings {
            gates: self.gates.unwrap_or(usual.gates),
            stage_two: self.stage_two.unwrap_or(usual.stage_two),
            last_blocks: self.last_blocks.unwrap_or(usual.last_blocks),
            ..usual
        };
        for (given, options, models) in [
            (
                street != usual,
                "--no-gates, --no-stage-two and --last-blocks are",
                &[Street][..],
            ),
            (
                parts.contains(&Some(false)),
                "--no-dr, --no-msp, --no-inception and --no-psalign are",
                &[Multiscale],
            ),
            (
                self.anchors.is_some() || ohem_nms,
                "--anchors and --ohem-nms are",
                &[Multiscale, FasterRcnn],
            ),
            (
                !attention || peaks,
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
        let model = self.model.or((street != usual).then_some(Street));
        Ok(model.map(|model| match model {
            Street => Architecture::Street(street),
            Pedestrian => Architecture::Pedestrian(PedestrianSettings {
                attention,
                peaks,
                narrow,
            }),
            Multiscale | FasterRcnn => Architecture::Multiscale(MultiscaleSettings {
                two_levels: model == Multiscale && dr,
                pooling: match model == Multiscale && msp {
                    true => Pooling::MultiScale {
                        inception,
                        position_sensitive: psalign,
                    },
                    false => Pooling::Conv5,
                },
                anchors: (self.anchors.clone()).unwrap_or(MultiscaleSettings::default().anchors),
                ohem_nms,
                narrow,
            }),
        }))
    }
}
