//! The start of a flat tensor, without a copy.

use burn::tensor::Tensor;

/// The first `len` values of `tensor`, which must not be tracked for gradients. On a GPU, burn's
/// own slice is a copy unless it ends where an allocation could.
pub fn leading(tensor: Tensor<1>, len: usize) -> Tensor<1> {
    assert!(len <= tensor.dims()[0] && !tensor.is_autodiff());
    #[cfg(feature = "gpu")]
    if crate::gpu::runs_on(&tensor.device()) {
        use crate::bridge::{Operand, Storage};

        let whole = Operand::<crate::gpu::Buffer>::from(tensor).values;
        return Tensor::from_primitive::<burn::backend::Cube>(whole.reshape([len]).into_tensor());
    }
    tensor.slice(0..len)
}
