//! The worker that holds a detector.

mod session;

use crate::protocol::DetectorRequest;
use crate::worker::{Answer, serve};
use session::Session;

/// Takes over the worker's messages.
pub fn start() {
    serve(answer);
}

async fn answer(held: &mut Option<Session>, request: DetectorRequest) -> Result<Answer, String> {
    match (request, held.as_ref()) {
        (DetectorRequest::Load(weights), _) => {
            let session = held.insert(Session::open(&weights).await?);
            Ok(Answer::new(&session.classes()))
        }
        (DetectorRequest::Rehearse { width, height }, Some(session)) => {
            Ok(Answer::new(&session.rehearse(width, height).await?))
        }
        (DetectorRequest::Detect(source, overrides, shades), Some(session)) => {
            let seen = session.detect(source, overrides, shades).await?;
            Ok(Answer::new(&seen).moving(seen.as_ref().ok().map(|seen| &seen.picture.0)))
        }
        (_, None) => Err("the weights are not loaded".to_owned()),
    }
}
