//! The kernels for wgpu, WebGPU and CUDA, in CubeCL.
//!
//! Sizes are arguments and not part of a kernel's source, so a network compiles a few dozen
//! kernels whatever the shapes of its pictures, and nothing is tuned at run time. No kernel uses
//! atomics, so a device gives the same bits each time.

#![allow(
    clippy::manual_div_ceil,
    clippy::manual_is_multiple_of,
    clippy::needless_range_loop,
    clippy::too_many_arguments,
    reason = "kernels are a subset of Rust, with an argument for each buffer"
)]

mod buffer;
mod columns;
mod conv;
mod depthwise;
mod footprint;
mod join;
mod norm;
mod product;
mod roi;

use burn::{backend::DispatchDevice, tensor::Device};
pub(crate) use {buffer::Buffer, conv::conv, norm::batch_norm, roi::align};

/// Whether these kernels can run on `device`.
pub(crate) fn runs_on(device: &Device) -> bool {
    let device = device.clone().without_autodiff();
    matches!(device.as_dispatch(), DispatchDevice::Cube(_))
}

/// Makes all threads share one queue on each GPU. Otherwise each thread has its own, with its own
/// pool of memory, and work that moves between a pool's threads fills them all.
pub fn share_one_queue() {
    use cubecl_environment::stream::{StreamPolicy, set_policy};

    set_policy(StreamPolicy::Single);
}
