//! Whether a device computes what the CPU does.

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use thermoscope_dataset::{Classes, Labels, seeded, synth};
use thermoscope_model::{
    Architecture, BUILTIN_WEIGHTS, Description, MultiscaleSettings, PedestrianSettings, Pooling,
    Weights, block_on, check_device,
};
use thermoscope_vision::Plane;

use crate::{Kept, Learner};

/// The side of the scenes that are compared on.
const SIDE: usize = 128;

/// Rounding can flip a ReLU, which moves every gradient before it by a percent or so. A fault would
/// show on every batch, so one of this many must agree closely.
const BATCHES: usize = 6;

/// Relative differences from the CPU, on one batch.
#[derive(Clone, Copy, Debug)]
pub struct Agreement {
    /// Of the loss.
    pub loss: f32,
    /// The largest of any tensor's gradient.
    pub gradient: f32,
}

impl Agreement {
    /// Whether rounding explains the differences.
    pub fn is_close(self) -> bool {
        self.loss < 1e-4 && self.gradient < 1e-3
    }
}

/// Each network by name, with weights to compare. The papers' are random, and `narrow` times
/// narrower than published. Untrained, `street`'s many batch norms would magnify rounding until
/// ReLUs flipped on every batch, so it has the built-in weights.
pub fn specimens(narrow: usize) -> impl Iterator<Item = (&'static str, Result<Weights>)> {
    let multiscale = MultiscaleSettings {
        anchors: vec![12.0, 24.0, 48.0],
        narrow,
        ..Default::default()
    };
    let baseline = MultiscaleSettings {
        two_levels: false,
        pooling: Pooling::Conv5,
        ..multiscale.clone()
    };
    let pedestrian = PedestrianSettings {
        narrow,
        ..Default::default()
    };
    let random = |network| Weights::random(Description::new(network, Classes::street().names()), 0);
    let papers = [
        ("multiscale", Architecture::Multiscale(multiscale)),
        ("faster-rcnn", Architecture::Multiscale(baseline)),
        ("pedestrian", Architecture::Pedestrian(pedestrian)),
    ];
    std::iter::once(("street", Weights::from_bytes(BUILTIN_WEIGHTS)))
        .chain(
            papers
                .into_iter()
                .map(move |(name, network)| (name, random(network))),
        )
        .map(|(name, weights)| (name, weights.map_err(Into::into)))
}

/// Checks the outputs of inference, then compares training, with frozen batch norms too where there
/// are live ones. Gives the worse agreement.
pub fn compare_with_cpu(weights: &Weights, device: &Device) -> Result<Agreement> {
    block_on(check_device(&weights.to_bytes(), device))?;
    let live = compare_training(weights, Kept::default(), device)?;
    let network = weights.description.build();
    if !live.is_close() || !network.plan().tensors().any(|tensor| tensor.is_measured()) {
        return Ok(live);
    }
    let kept = Kept {
        norms: true,
        ..Kept::default()
    };
    let frozen = compare_training(weights, kept, device)?;
    Ok(Agreement {
        loss: live.loss.max(frozen.loss),
        gradient: live.gradient.max(frozen.gradient),
    })
}

/// The first close agreement on a few batches of synthetic scenes, or the best there was.
fn compare_training(weights: &Weights, kept: Kept, device: &Device) -> Result<Agreement> {
    let learners = [device, &Device::flex()].map(|on| Learner::new(weights.clone(), kept, on));
    let tone_map = weights.description.preprocessing.tone_map;
    let mut scenes = (0..)
        .map(|seed| synth::scene(seed, SIDE, SIDE))
        .filter(|(_, labels)| !labels.objects.is_empty())
        .map(|(frame, labels)| (frame.to_plane(&tone_map.fit(&frame)), labels));
    let mut tried = Vec::new();
    while tried.len() < BATCHES {
        let (planes, labels): (Vec<_>, Vec<_>) = scenes.by_ref().take(2).unzip();
        let agreement = compare(&learners, &planes, &labels)?;
        if agreement.is_close() {
            return Ok(agreement);
        }
        tried.push(agreement);
    }
    let best = tried.into_iter();
    (best.min_by(|a, b| a.gradient.total_cmp(&b.gradient))).context("no batch was tried")
}

fn compare(learners: &[Learner; 2], planes: &[Plane], labels: &[Labels]) -> Result<Agreement> {
    let [found, known] = learners.each_ref().map(|learner| {
        let input = learner.feeder().input(planes);
        let lesson = learner.study(input, labels, true, &mut seeded(0, 0, 0))?;
        let lesson = lesson.context("the loss is not finite")?;
        anyhow::Ok((lesson.report, learner.read(&lesson)?))
    });
    let ((report, found), (reference, known)) = (found?, known?);
    ensure!(found.keys().eq(known.keys()), "the tensors differ");
    let squares = |values: &mut dyn Iterator<Item = f32>| {
        values.map(|value| f64::from(value).powi(2)).sum::<f64>()
    };
    let differences = found.values().zip(known.values()).map(|(found, known)| {
        let error = squares(&mut found.iter().zip(known).map(|(found, known)| found - known));
        // A bias before a batch norm has a gradient that is nothing but rounding.
        let size = squares(&mut known.iter().copied()).sqrt() as f32;
        error.sqrt() as f32 / (size + 1e-4 * reference.gradient_norm)
    });
    Ok(Agreement {
        loss: (report.loss / reference.loss - 1.0).abs(),
        gradient: differences.max_by(f32::total_cmp).unwrap_or_default(),
    })
}
