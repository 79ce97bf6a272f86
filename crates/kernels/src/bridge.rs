//! Runs a kernel on a backend's own tensors and enters it in the autodiff graph.

use std::fmt::Debug;

#[cfg(feature = "autodiff")]
use burn::backend::DispatchKindConversion;
use burn::{
    backend::{Backend, DispatchTensor, tensor::FloatTensor},
    tensor::{Device, Tensor},
};

use crate::array::Array;

/// Whether `device` is the CPU.
pub fn is_cpu(device: &Device) -> bool {
    device.clone().without_autodiff() == Device::flex()
}

/// A backend's tensor in the form that its kernels read. Cloning shares the memory.
pub(crate) trait Storage: Clone + Debug + Send + 'static {
    type Backend: Backend;

    fn from_tensor(tensor: FloatTensor<Self::Backend>) -> Self;
    fn into_tensor(self) -> FloatTensor<Self::Backend>;
}

/// burn's tensors convert to `B`'s.
#[cfg(not(feature = "autodiff"))]
pub(crate) use burn::backend::DispatchKindConversion as Reaches;
#[cfg(feature = "autodiff")]
pub(crate) use graph::Reaches;

/// An operation of `N` operands.
pub(crate) trait Kernel<const N: usize, A = Array>: Clone + Debug + Send + 'static {
    /// May keep in `self` what the backward pass needs.
    fn forward(&mut self, operands: &[A; N]) -> A;

    /// The gradient of each operand that is `wanted`; others may be left out.
    #[cfg(feature = "autodiff")]
    fn backward(
        &self,
        operands: &[A; N],
        output: &A,
        gradient: A,
        wanted: [bool; N],
    ) -> [Option<A>; N];
}

/// A tensor of any rank.
pub(crate) struct Operand<A: Storage = Array> {
    pub values: A,
    #[cfg(feature = "autodiff")]
    node: Option<graph::Node<A>>,
}

impl<A: Storage> Operand<A> {
    /// An operand that no gradient reaches.
    pub fn constant(values: A) -> Self {
        Self {
            values,
            #[cfg(feature = "autodiff")]
            node: None,
        }
    }
}

impl<A: Storage, const D: usize> From<Tensor<D>> for Operand<A>
where
    DispatchTensor: Reaches<A::Backend>,
{
    fn from(tensor: Tensor<D>) -> Self {
        #[cfg(feature = "autodiff")]
        if tensor.is_autodiff() {
            return graph::operand(tensor);
        }
        let values = tensor.try_into_primitive::<A::Backend>();
        Self::constant(A::from_tensor(values.expect("operands share a device")))
    }
}

impl<const D: usize> From<Option<Tensor<D>>> for Operand {
    fn from(tensor: Option<Tensor<D>>) -> Self {
        tensor.map_or_else(|| Self::constant(Array::absent()), Self::from)
    }
}

/// The kernel's result, tracked for gradients if any operand is.
pub(crate) fn run<A: Storage, const N: usize, const D: usize>(
    kernel: &mut impl Kernel<N, A>,
    operands: [Operand<A>; N],
) -> Tensor<D>
where
    DispatchTensor: Reaches<A::Backend>,
{
    let output = kernel.forward(&operands.each_ref().map(|operand| operand.values.clone()));
    #[cfg(feature = "autodiff")]
    if operands.iter().any(|operand| operand.node.is_some()) {
        return graph::record(kernel.clone(), operands, output);
    }
    Tensor::from_primitive::<A::Backend>(output.into_tensor())
}

#[cfg(feature = "autodiff")]
mod graph {
    use std::marker::PhantomData;

    use burn::backend::{
        Autodiff,
        autodiff::{
            checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
            grads::Gradients,
            ops::{Backward, Ops, OpsKind},
        },
    };

    use super::*;

    /// burn's tensors convert to `B`'s, with and without gradients.
    pub trait Reaches<B: Backend>:
        DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>
    {
    }

    impl<B: Backend, T> Reaches<B> for T where
        T: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>
    {
    }

    pub type Node<A> = FloatTensor<Autodiff<<A as Storage>::Backend>>;

    pub fn operand<A: Storage, const D: usize>(tensor: Tensor<D>) -> Operand<A>
    where
        DispatchTensor: Reaches<A::Backend>,
    {
        let node = tensor.try_into_primitive::<Autodiff<A::Backend>>();
        let node = node.expect("operands share a device");
        Operand {
            values: A::from_tensor(node.primitive().clone()),
            node: Some(node),
        }
    }

    pub fn record<A: Storage, const N: usize, const D: usize>(
        kernel: impl Kernel<N, A>,
        operands: [Operand<A>; N],
        output: A,
    ) -> Tensor<D>
    where
        DispatchTensor: Reaches<A::Backend>,
    {
        let values = operands.each_ref().map(|operand| operand.values.clone());
        let nodes = operands.map(|Operand { values, node }| {
            node.unwrap_or_else(|| Node::<A>::new(values.into_tensor()))
                .node()
        });
        let step = Step(kernel, PhantomData).prepare::<NoCheckpointing>(nodes);
        let node = match step.compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish((values, output.clone()), output.into_tensor()),
            OpsKind::UnTracked(step) => step.finish(output.into_tensor()),
        };
        Tensor::from_primitive::<Autodiff<A::Backend>>(node)
    }

    #[derive(Debug)]
    struct Step<K, A>(K, PhantomData<A>);

    impl<K: Kernel<N, A>, A: Storage, const N: usize> Backward<A::Backend, N> for Step<K, A> {
        type State = ([A; N], A);

        fn backward(self, ops: Ops<Self::State, N>, all: &mut Gradients, _: &mut Checkpointer) {
            let (operands, output) = &ops.state;
            let gradient = A::from_tensor(all.consume::<A::Backend>(&ops.node));
            let wanted = ops.parents.each_ref().map(Option::is_some);
            let gradients = self.0.backward(operands, output, gradient, wanted);
            for (parent, gradient) in ops.parents.into_iter().zip(gradients) {
                if let Some(parent) = parent {
                    let gradient = gradient.expect("a kernel returns every wanted gradient");
                    all.register::<A::Backend>(parent.id, gradient.into_tensor());
                }
            }
        }
    }
}
