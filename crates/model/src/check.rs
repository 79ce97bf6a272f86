//! The known-answer check. In a browser, a shader that fails to compile is only logged, and its
//! output keeps whatever the buffer held.

use burn::tensor::Device;
use thermoscope_kernels::Roi;
use thermoscope_vision::Plane;

use crate::{DetectError, Detector, Weights, readback::read};

/// How far an output may be from the CPU's. Logits and distances are of the order of 1 to 10.
const TOLERANCE: f32 = 0.02;

/// Runs both stages on a small pattern, on `device` and on the CPU, and compares every output.
pub async fn check_device(weights: &[u8], device: &Device) -> Result<(), DetectError> {
    let weights = Weights::from_bytes(weights)?;
    compare(
        &answer(&weights, device).await?,
        &answer(&weights, &Device::flex()).await?,
    )
}

async fn answer(weights: &Weights, device: &Device) -> Result<Vec<f32>, DetectError> {
    let Detector {
        description,
        network,
        layers,
        ..
    } = Detector::new(weights.clone(), device);
    let (width, height) = (128, 96);
    let grey = |pixel: usize| {
        ((pixel % width) as f32 / 9.0).sin() * ((pixel / width) as f32 / 14.0).cos() * 0.4 + 0.5
    };
    let pattern = Plane {
        width,
        height,
        pixels: (0..width * height).map(grey).collect(),
    };
    let input = description
        .preprocessing
        .input(&[pattern], network.stride(), device);
    let region = |index: u8| Roi {
        picture: 0,
        corners: [0.0, 3.0, 25.0, 50.0].map(|edge| edge + f32::from(index) / 2.0),
    };
    let rois: Vec<_> = (0..128).map(region).collect();
    Ok(read(network.outputs(&layers, &input, &rois))
        .await?
        .concat())
}

fn compare(found: &[f32], known: &[f32]) -> Result<(), DetectError> {
    let worst = found
        .iter()
        .zip(known)
        .map(|(found, known)| (found - known).abs())
        .fold(0.0, f32::max);
    if worst <= TOLERANCE {
        Ok(())
    } else {
        Err(DetectError::WrongAnswer(worst))
    }
}

#[cfg(all(test, feature = "builtin"))]
mod tests {
    use burn::tensor::read_sync;

    use super::*;

    #[test]
    fn one_layer_that_does_nothing_fails_the_check() {
        let weights = Weights::from_bytes(crate::BUILTIN_WEIGHTS).unwrap();
        let known = read_sync(answer(&weights, &Device::flex())).unwrap();
        assert!(read_sync(check_device(crate::BUILTIN_WEIGHTS, &Device::flex())).is_ok());
        for layer in [
            "backbone.blocks.3.5.dw_mid.conv",
            "fine.depthwise",
            "pool.ps",
            "judge.1",
        ] {
            let mut broken = weights.clone();
            broken
                .tensors
                .get_mut(&format!("{layer}.weight"))
                .unwrap()
                .fill(0.0);
            let found = read_sync(answer(&broken, &Device::flex())).unwrap();
            assert!(
                matches!(compare(&found, &known), Err(DetectError::WrongAnswer(_))),
                "{layer}"
            );
        }
    }
}
