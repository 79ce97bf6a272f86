//! Bringing tensors back from a device, which is when its failures show.

use burn::tensor::Tensor;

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
    /// Only `street` has a first stage that detects by itself.
    #[error("stage one alone is only for the weights of `street`")]
    NotStreet,
    /// The picture cannot be read.
    #[error(transparent)]
    Picture(#[from] thermoscope_vision::DecodeError),
    /// The weights cannot be read.
    #[error(transparent)]
    Weights(#[from] crate::WeightsError),
}

/// The values of all `tensors`, in one read-back.
pub(crate) async fn read<const D: usize>(
    tensors: impl IntoIterator<Item = Tensor<D>>,
) -> Result<Vec<Vec<f32>>, DetectError> {
    let flat: Vec<Tensor<1>> = tensors
        .into_iter()
        .map(|tensor| tensor.without_autodiff().flatten(0, D - 1))
        .collect();
    if flat.is_empty() {
        return Ok(Vec::new());
    }
    let lengths: Vec<usize> = flat.iter().map(|tensor| tensor.dims()[0]).collect();
    let failed = |error: &dyn std::fmt::Display| DetectError::Device(error.to_string());
    let data = Tensor::cat(flat, 0)
        .into_data_async()
        .await
        .map_err(|error| failed(&error))?;
    let mut values = data.as_slice::<f32>().map_err(|error| failed(&error))?;
    if !values
        .iter()
        .fold(true, |finite, value| finite & value.is_finite())
    {
        return Err(DetectError::NotFinite);
    }
    Ok(lengths
        .into_iter()
        .filter_map(|length| Some(values.split_off(..length)?.to_vec()))
        .collect())
}
