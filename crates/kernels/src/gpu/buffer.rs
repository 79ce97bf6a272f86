//! A GPU tensor seen as a slice, and the shape of a launch over one.

use burn::{
    backend::Cube,
    tensor::{DType, Shape, Tensor},
};
use burn_cubecl::{kernel::into_contiguous, tensor::CubeTensor};
use cubecl::prelude::*;

use crate::bridge::{Operand, Storage};

/// Threads in a cube, which is the most that WebGPU promises.
pub(super) const THREADS: usize = 256;

/// Contiguous `f32` values with a shape.
#[derive(Clone, Debug)]
pub(crate) struct Buffer(CubeTensor);

impl Storage for Buffer {
    type Backend = Cube;

    fn from_tensor(tensor: CubeTensor) -> Self {
        Self(into_contiguous(tensor))
    }

    fn into_tensor(self) -> CubeTensor {
        self.0
    }
}

impl Buffer {
    fn with(&self, shape: Shape, memory: cubecl::server::Handle) -> Self {
        let (client, device) = (self.0.client.clone(), self.0.device.clone());
        Self(CubeTensor::new_contiguous(
            client,
            device,
            shape,
            memory,
            DType::F32,
        ))
    }

    /// Unwritten memory on the same device.
    pub(super) fn empty(&self, shape: impl Into<Shape>) -> Self {
        let shape = shape.into();
        let memory = self.client().empty(shape.num_elements() * size_of::<f32>());
        self.with(shape, memory)
    }

    /// `values` on the same device.
    pub(super) fn upload(&self, values: &[f32]) -> Self {
        let memory = self
            .client()
            .create_from_slice(bytemuck::cast_slice(values));
        self.with([values.len()].into(), memory)
    }

    /// The same memory, or the start of it.
    pub(crate) fn reshape(&self, shape: impl Into<Shape>) -> Self {
        self.with(shape.into(), self.0.handle.clone())
    }

    pub(super) fn dims<const D: usize>(&self) -> [usize; D] {
        self.0.meta.shape().dims()
    }

    pub(super) fn len(&self) -> usize {
        self.0.meta.num_elements()
    }

    pub(super) fn client(&self) -> &cubecl::client::Client {
        &self.0.client
    }

    pub(super) fn arg(&self) -> BufferArg {
        self.0.clone().into_buffer_arg()
    }

    /// `tensor`, or this buffer in its place: a kernel needs one even where it will not read it.
    pub(super) fn unless<const D: usize>(&self, tensor: Option<Tensor<D>>) -> Operand<Self> {
        tensor.map_or_else(|| Operand::constant(self.clone()), Operand::from)
    }
}

/// How many values of a row of `channels` a thread can read at once.
pub(super) fn vector_size(channels: usize) -> usize {
    if channels.is_multiple_of(4) { 4 } else { 1 }
}

/// At least `count` cubes, numbered by `CUBE_POS`.
pub(super) fn cubes(count: usize) -> CubeCount {
    let rows = count.div_ceil(usize::from(u16::MAX)).max(1);
    CubeCount::new_2d(count.div_ceil(rows) as u32, rows as u32)
}

/// At least `count` threads, numbered by [`thread`].
pub(super) fn threads(count: usize) -> (CubeCount, CubeDim) {
    (
        cubes(count.div_ceil(THREADS)),
        CubeDim::new_1d(THREADS as u32),
    )
}

#[cube]
pub(super) fn thread() -> usize {
    CUBE_POS * THREADS + UNIT_POS as usize
}

/// Keeps NaN, as `max` would not.
#[cube]
pub(super) fn rectified<N: Size>(value: Vector<f32, N>) -> Vector<f32, N> {
    select_many(value.less_than(&Vector::zeroed()), Vector::zeroed(), value)
}

/// `gradient` where a ReLU let `result` through.
#[cfg(feature = "autodiff")]
#[cube]
pub(super) fn passed<N: Size>(gradient: Vector<f32, N>, result: Vector<f32, N>) -> Vector<f32, N> {
    let zero = Vector::zeroed();
    select_many(result.greater_than(&zero), gradient, zero)
}
