//! Runs a kernel on burn's CPU tensors and enters it in the autodiff graph.

use std::fmt::Debug;

use burn::{
    backend::Flex,
    tensor::{Device, Tensor},
};

use crate::array::Array;

/// Whether `device` is the CPU, where the fused kernels run.
pub fn is_cpu(device: &Device) -> bool {
    device.clone().without_autodiff() == Device::flex()
}

/// An operation of `N` operands on the CPU.
pub(crate) trait Kernel<const N: usize>: Clone + Debug + Send + 'static {
    /// May keep in `self` what the backward pass needs.
    fn forward(&mut self, operands: &[Array; N]) -> Array;

    /// The gradient of each operand that is `wanted`; others may be left out.
    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        operands: &[Array; N],
        output: &Array,
        gradient: Array,
        wanted: [bool; N],
    ) -> [Option<Array>; N];
}

/// A CPU tensor of any rank.
pub(crate) struct Operand {
    pub values: Array,
    #[cfg(feature = "autodiff")]
    node: Option<graph::Node>,
}

impl From<Array> for Operand {
    fn from(values: Array) -> Self {
        Self {
            values,
            #[cfg(feature = "autodiff")]
            node: None,
        }
    }
}

impl<const D: usize> From<Tensor<D>> for Operand {
    fn from(tensor: Tensor<D>) -> Self {
        #[cfg(feature = "autodiff")]
        if tensor.is_autodiff() {
            return graph::operand(tensor);
        }
        let values = tensor.try_into_primitive::<Flex>();
        Array::from(values.expect("every operand is on the CPU")).into()
    }
}

impl<const D: usize> From<Option<Tensor<D>>> for Operand {
    fn from(tensor: Option<Tensor<D>>) -> Self {
        tensor.map_or_else(|| Array::absent().into(), Self::from)
    }
}

/// The kernel's result, tracked for gradients if any operand is.
pub(crate) fn run<const N: usize, const D: usize>(
    kernel: &mut impl Kernel<N>,
    operands: [Operand; N],
) -> Tensor<D> {
    let output = kernel.forward(&operands.each_ref().map(|operand| operand.values.clone()));
    #[cfg(feature = "autodiff")]
    if operands.iter().any(|operand| operand.node.is_some()) {
        return graph::record(kernel.clone(), operands, output);
    }
    Tensor::from_primitive::<Flex>(output.into_tensor())
}

#[cfg(feature = "autodiff")]
mod graph {
    use burn::{
        backend::{
            Autodiff, Flex,
            autodiff::{
                checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
                grads::Gradients,
                ops::{Backward, Ops, OpsKind},
            },
            tensor::FloatTensor,
        },
        tensor::Tensor,
    };

    use super::{Array, Kernel, Operand};

    pub type Node = FloatTensor<Autodiff<Flex>>;

    pub fn operand<const D: usize>(tensor: Tensor<D>) -> Operand {
        let node = tensor.try_into_primitive::<Autodiff<Flex>>();
        let node = node.expect("every operand is on the CPU");
        Operand {
            values: node.primitive().clone().into(),
            node: Some(node),
        }
    }

    pub fn record<const N: usize, const D: usize>(
        kernel: impl Kernel<N>,
        operands: [Operand; N],
        output: Array,
    ) -> Tensor<D> {
        let values = operands.each_ref().map(|operand| operand.values.clone());
        let nodes = operands.map(|Operand { values, node }| {
            node.unwrap_or_else(|| Node::new(values.into_tensor()))
                .node()
        });
        let step = Step(kernel).prepare::<NoCheckpointing>(nodes);
        let node = match step.compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish((values, output.clone()), output.into_tensor()),
            OpsKind::UnTracked(step) => step.finish(output.into_tensor()),
        };
        Tensor::from_primitive::<Autodiff<Flex>>(node)
    }

    #[derive(Debug)]
    struct Step<K>(K);

    impl<K: Kernel<N>, const N: usize> Backward<Flex, N> for Step<K> {
        type State = ([Array; N], Array);

        fn backward(self, ops: Ops<Self::State, N>, all: &mut Gradients, _: &mut Checkpointer) {
            let (operands, output) = &ops.state;
            let gradient = all.consume::<Flex>(&ops.node).into();
            let wanted = ops.parents.each_ref().map(Option::is_some);
            let gradients = self.0.backward(operands, output, gradient, wanted);
            for (parent, gradient) in ops.parents.into_iter().zip(gradients) {
                if let Some(parent) = parent {
                    let gradient = gradient.expect("a kernel returns every wanted gradient");
                    all.register::<Flex>(parent.id, gradient.into_tensor());
                }
            }
        }
    }
}
