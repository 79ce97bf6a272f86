//! Choice of instruction set, and vector access to the channels of a pixel.

use pulp::Simd;

use crate::parallel::Unwritten;

/// Evaluates the body with `simd` bound to the best instruction set of this processor.
///
/// Only code that is inlined into the body is compiled for that instruction set.
macro_rules! with_simd {
    (|$simd:ident| $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match pulp::Arch::new() {
            pulp::Arch::V4(token) => $crate::simd::run_on!(token, $simd, $body),
            pulp::Arch::V3(token) => $crate::simd::run_on!(token, $simd, $body),
            _ => $crate::simd::run_on!(pulp::Scalar128b, $simd, $body),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = $crate::simd::run_on!($crate::simd::baseline(), $simd, $body);
        result
    }};
}

macro_rules! run_on {
    ($token:expr, $simd:ident, $body:expr) => {{
        let $simd = $token;
        $crate::simd::enter(
            $simd,
            #[inline(always)]
            || $body,
        )
    }};
}

pub(crate) use {run_on, with_simd};

/// The bound makes the closure `FnOnce` and no more. Any other closure is called through a shim
/// that need not be inlined, and each vector instruction then becomes a function call.
#[inline(always)]
pub(crate) fn enter<S: Simd, R>(simd: S, body: impl FnOnce() -> R) -> R {
    simd.vectorize(body)
}

/// The instruction set of a target that offers no choice at run time.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub(crate) fn baseline() -> impl Simd {
    cfg_select! {
        target_arch = "aarch64" => pulp::aarch64::Neon::try_new().expect("AArch64 has NEON"),
        all(target_arch = "wasm32", feature = "relaxed-simd") => {
            // SAFETY: an engine that lacks these instructions refuses the whole module.
            unsafe { pulp::wasm::RelaxedSimd::new_unchecked() }
        }
        target_arch = "wasm32" => {
            // SAFETY: an engine that lacks these instructions refuses the whole module.
            unsafe { pulp::wasm::Simd128::new_unchecked() }
        }
        _ => pulp::Scalar128b,
    }
}

/// Floats in one vector of `simd`.
#[inline(always)]
pub(crate) const fn width<S: Simd>(_: S) -> usize {
    S::F32_LANES
}

/// Whether there are 32 vector registers. WebAssembly cannot tell, and x86 gives it 16.
pub(crate) const fn roomy<S: Simd>() -> bool {
    S::REGISTER_COUNT >= 32 && !cfg!(target_family = "wasm")
}

/// `value`, raised to `floor` where it is lower. NaN stays NaN on every instruction set.
#[inline(always)]
pub(crate) fn at_least<S: Simd>(simd: S, value: S::f32s, floor: S::f32s) -> S::f32s {
    simd.select_f32s(simd.less_than_f32s(value, floor), floor, value)
}

/// The floor that makes [`at_least`] a ReLU, or the identity.
pub(crate) fn floor(relu: bool) -> f32 {
    if relu { 0.0 } else { f32::NEG_INFINITY }
}

/// One vector's worth of neighbouring channels; the last of a pixel may be narrower.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S> {
    simd: S,
    start: usize,
    len: usize,
}

impl<S: Simd> Lanes<S> {
    /// Covers `0..channels`.
    #[inline(always)]
    pub fn over(simd: S, channels: usize) -> impl Iterator<Item = Self> {
        (0..channels.div_ceil(S::F32_LANES))
            .map(move |index| Self::at(simd, index * S::F32_LANES, channels))
    }

    /// The lanes from channel `start`, which is below `channels`.
    #[inline(always)]
    pub fn at(simd: S, start: usize, channels: usize) -> Self {
        let len = (channels - start).min(S::F32_LANES);
        Self { simd, start, len }
    }

    /// These channels of the pixel that begins at `pixel`; missing lanes are zero.
    #[inline(always)]
    pub fn load(self, values: &[f32], pixel: usize) -> S::f32s {
        let values = &values[pixel + self.start..];
        if self.len == S::F32_LANES {
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..S::F32_LANES]))
        } else {
            self.simd.partial_load_f32s(&values[..self.len])
        }
    }

    /// Writes these channels of the pixel that begins at `pixel`.
    #[inline(always)]
    pub fn store(self, values: &mut [f32], pixel: usize, vector: S::f32s) {
        let values = &mut values[pixel + self.start..];
        if self.len == S::F32_LANES {
            values[..S::F32_LANES].copy_from_slice(bytemuck::cast_slice(&[vector]));
        } else {
            self.simd
                .partial_store_f32s(&mut values[..self.len], vector);
        }
    }

    /// [`Self::store`], into new memory.
    #[inline(always)]
    pub fn write(self, values: &mut Unwritten, pixel: usize, vector: S::f32s) {
        let values = &mut values[pixel + self.start..];
        if self.len == S::F32_LANES {
            values[..S::F32_LANES].write_copy_of_slice(bytemuck::cast_slice(&[vector]));
        } else {
            values[..self.len].write_copy_of_slice(&bytemuck::cast_slice(&[vector])[..self.len]);
        }
    }

    /// Adds to these channels of the pixel that begins at `pixel`.
    #[inline(always)]
    pub fn add(self, values: &mut [f32], pixel: usize, vector: S::f32s) {
        let sum = self.simd.add_f32s(self.load(values, pixel), vector);
        self.store(values, pixel, sum);
    }
}
