//! A CPU tensor seen as a slice.

use std::ops::Deref;

use burn::{
    backend::{Flex, flex::FlexTensor},
    tensor::{Shape, TensorData},
};

use crate::bridge::Storage;

/// Contiguous `f32` values with a shape. Cloning shares the memory.
#[derive(Clone, Debug)]
pub(crate) struct Array(FlexTensor);

impl Array {
    pub fn new(values: Vec<f32>, shape: impl Into<Shape>) -> Self {
        Self(FlexTensor::from_data(TensorData::new(values, shape)))
    }

    /// What a kernel is given for an operand that was left out.
    pub fn absent() -> Self {
        Self::new(Vec::new(), [0])
    }

    /// `values` in this array's shape.
    #[cfg(feature = "autodiff")]
    pub fn like(&self, values: Vec<f32>) -> Self {
        Self::new(values, self.0.layout().shape().clone())
    }

    pub fn dims<const D: usize>(&self) -> [usize; D] {
        self.0.layout().shape().dims()
    }
}

impl Storage for Array {
    type Backend = Flex;

    fn into_tensor(self) -> FlexTensor {
        self.0
    }

    fn from_tensor(tensor: FlexTensor) -> Self {
        match tensor.as_slice::<f32>() {
            Some(_) => Self(tensor),
            None => Self(tensor.to_contiguous()),
        }
    }
}

impl Deref for Array {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        if self.0.layout().num_elements() == 0 {
            return &[];
        }
        self.0.as_slice().expect("kernels take f32 tensors")
    }
}
