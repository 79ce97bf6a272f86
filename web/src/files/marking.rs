//! `eval`'s judgement of a picture, as the page is told it.

use thermoscope_dataset::{Labels, metrics};
use thermoscope_vision::Detection;

use crate::protocol::{Marking, Truth, Verdict};

/// Every detection that can be drawn is judged, however many a mosaic has.
pub(super) fn mark(labels: &Labels, found: &[Detection]) -> Marking {
    let judged = metrics::judge(labels, found, usize::MAX);
    let verdicts = judged.verdicts.into_iter().map(|verdict| match verdict {
        metrics::Verdict::Hit => Verdict::Hit,
        metrics::Verdict::FalseAlarm => Verdict::FalseAlarm,
        metrics::Verdict::Excused => Verdict::Excused,
    });
    let truths = judged.objects.into_iter().map(|(object, found_at)| Truth {
        class: object.class,
        rect: object.rect,
        found_at,
    });
    Marking {
        verdicts: verdicts.collect(),
        truths: truths.collect(),
    }
}
