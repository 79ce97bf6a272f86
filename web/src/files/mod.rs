//! The worker for all that needs no network. The page loads it when it is first of use.

mod export;
mod labels;
mod marking;
mod painter;

use crate::protocol::{FilesRequest, Findings};
use crate::worker::{Answer, serve};

#[derive(Default)]
struct State {
    painter: painter::Painter,
    labels: labels::Ledger,
    findings: Vec<(String, Findings)>,
}

/// Takes over the worker's messages.
pub fn start() {
    serve(answer);
}

async fn answer(state: &mut State, request: FilesRequest) -> Result<Answer, String> {
    Ok(match request {
        FilesRequest::Paint(subject, longest) => {
            let painted = painter::bitmap(&subject, longest).await;
            Answer::new(&painted).moving(painted.as_ref().ok().map(|bitmap| &bitmap.0))
        }
        FilesRequest::Probe(subject, x, y) => {
            Answer::new(&state.painter.probe(&subject, x, y).await)
        }
        FilesRequest::Draw(subject, detections, classes) => {
            let image = painter::image(&subject).await;
            Answer::new(&image.and_then(|image| export::drawing(image, &detections, &classes)))
        }
        FilesRequest::AddLabels(files) => {
            state.labels.add(files).await;
            Answer::new(&())
        }
        FilesRequest::Pair(pictures) => Answer::new(&state.labels.pair(pictures)),
        FilesRequest::Mark(id, findings, classes) => {
            Answer::new(&state.labels.mark(id, &findings, &classes)?)
        }
        FilesRequest::Score(ids, classes) => Answer::new(&state.labels.score(&ids, classes)),
        FilesRequest::AddFindings(findings) => {
            state.findings.extend(findings);
            Answer::new(&())
        }
        FilesRequest::Export(format, classes) => {
            let findings = std::mem::take(&mut state.findings);
            Answer::new(&export::findings(format, findings, &classes)?)
        }
    })
}
