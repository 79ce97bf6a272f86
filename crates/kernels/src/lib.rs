//! Channels-last convolutions, batch norm and RoI pooling for burn.
//!
//! Feature maps are `[pictures, height, width, channels]` of `f32`. Each function has two bodies:
//! a fused SIMD kernel with its own backward pass, which runs on the CPU device, and a few of
//! burn's stock operations, which run everywhere else and are the kernel's reference in tests.
//! On the CPU, results do not depend on the number of threads.

#![allow(unsafe_code)]

#[cfg(feature = "allocator")]
mod allocator;
mod array;
mod bridge;
mod conv;
mod dense;
mod depthwise;
mod join;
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
pub use join::{Scale, join};
pub use norm::{NORM_EPSILON, Normalised, batch_norm};
pub use roi::{projected_ps_align, ps_align, roi_align};
pub use sampling::{Bins, Roi};
pub use summary::{Over, mean_and_max};
pub use window::Window;
