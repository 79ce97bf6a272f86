//! Channels-last convolutions, batch norm and RoI pooling for burn.
//!
//! Feature maps are `[pictures, height, width, channels]` of `f32`. Each function has three bodies:
//! a fused SIMD kernel for the CPU and a CubeCL kernel for GPUs, each with its own backward pass,
//! and a few of burn's stock operations, which run everywhere else and are the kernels' reference.
//! On the CPU, results do not depend on the number of threads.

#![allow(unsafe_code)]

#[cfg(feature = "allocator")]
mod allocator;
mod array;
mod bridge;
mod conv;
mod dense;
mod depthwise;
#[cfg(feature = "gpu")]
mod gpu;
mod join;
mod leading;
mod matmul;
mod norm;
mod parallel;
mod roi;
mod rows;
mod sampling;
mod simd;
mod summary;
#[cfg(all(test, feature = "autodiff"))]
mod tests;
mod window;

#[cfg(feature = "allocator")]
pub use allocator::{MiMalloc, keep_freed_memory};
pub use bridge::is_cpu;
pub use conv::{Filter, Finish, conv};
#[cfg(feature = "gpu")]
pub use gpu::share_one_queue;
pub use join::{Scale, join};
pub use leading::leading;
pub use norm::{NORM_EPSILON, Normalised, batch_norm};
pub use roi::{projected_ps_align, ps_align, roi_align};
pub use sampling::{Bins, Roi};
pub use summary::{Over, mean_and_max};
pub use window::Window;
