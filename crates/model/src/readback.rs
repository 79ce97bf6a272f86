//! Bringing tensors back from a device, which is when its failures show.

use burn::tensor::{Tensor, Transaction};

/// Why a detector gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum DetectError {
    /// The device could not run the network.
    #[error("the device failed: {0}")]
    Device(String),
    /// The device ran it and gave wrong numbers.
    #[error("the device failed its known-answer check: an output is off by {0}")]
    WrongAnswer(f32),
    /// The network overflowed, which usable weights never make it do.
    #[error("the network's outputs are not finite")]
    NotFinite,
    /// The size asked for is out of range.
    #[error("the size must be {min} to {max} pixels, not {0}", min = crate::SIZES.start(), max = crate::SIZES.end())]
    Size(usize),
    /// The weights cannot be read.
    #[error(transparent)]
    Weights(#[from] crate::WeightsError),
}

/// The values of all `tensors`, for one wait on the device.
pub(crate) async fn read<const D: usize>(
    tensors: impl IntoIterator<Item = Tensor<D>>,
) -> Result<Vec<Vec<f32>>, DetectError> {
    let mut tensors = tensors.into_iter().map(Tensor::without_autodiff).peekable();
    if tensors.peek().is_none() {
        return Ok(Vec::new());
    }
    let transaction = tensors.fold(Transaction::default(), Transaction::register);
    let failed = |error: &dyn std::fmt::Display| DetectError::Device(error.to_string());
    let mut all = Vec::new();
    for data in transaction
        .execute_async()
        .await
        .map_err(|error| failed(&error))?
    {
        let values = data.as_slice::<f32>().map_err(|error| failed(&error))?;
        if !values
            .iter()
            .fold(true, |finite, value| finite & value.is_finite())
        {
            return Err(DetectError::NotFinite);
        }
        all.push(values.to_vec());
    }
    Ok(all)
}
