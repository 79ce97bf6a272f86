//! Plays a recorded forward pass again, with the channels first.
//!
//! Maps here are `[1, height, width, channels]`, and are permuted round each convolution. ONNX
//! runtimes want `[1, channels, height, width]` throughout, and burn-onnx writes no permutation,
//! clamp, broadcast, mean or maximum. So each map is held with its channels first, which makes
//! the permutations vanish, and the rest is said in operations that the exporter has.

use std::collections::HashMap;

use burn::{
    backend::{
        capture::CapturedGraph,
        ir::{
            ActivationOperationIr as Activation, BaseOperationIr as Base,
            ModuleOperationIr as Module, NumericOperationIr as Numeric, OperationIr as Operation,
            ReduceDimOpIr, ShapeOpIr, TensorId, TensorIr,
        },
    },
    tensor::{
        Device, Tensor,
        activation::{relu, sigmoid},
        module::{conv2d, max_pool2d},
        ops::MaxPoolOptions,
    },
};

use super::{ExportError, unsupported};

const TO_PLANAR: [usize; 4] = [0, 3, 1, 2];
const FROM_PLANAR: [usize; 4] = [0, 2, 3, 1];

/// What stands for a recorded tensor.
#[derive(Clone)]
enum Value {
    /// It does not depend on the input, so it is worked out now. Flat, on the CPU.
    Constant(Tensor<1>),
    /// The recorded tensor has its channels last.
    Map(Tensor<4>),
    /// The recorded tensor has its channels first too.
    Planar(Tensor<4>),
}

struct Player {
    values: HashMap<TensorId, Value>,
    device: Device,
}

/// The recording's output for `input`. Both have their channels first.
pub(super) fn play(recorded: &CapturedGraph, input: Tensor<4>) -> Result<Tensor<4>, ExportError> {
    let graph = &recorded.graph;
    let constants = recorded.values.iter().map(|(id, data)| {
        let values: Vec<f32> = data.iter().collect();
        let flat = Tensor::from_floats(values.as_slice(), &Device::flex());
        (*id, Value::Constant(flat))
    });
    let mut player = Player {
        device: input.device(),
        values: constants.collect(),
    };
    player.values.insert(graph.inputs[0], Value::Map(input));
    for operation in &graph.operations {
        for output in operation.outputs() {
            if !player.values.contains_key(&output.id) {
                let value = player
                    .play(operation)
                    .ok_or_else(|| unsupported(operation))?;
                player.values.insert(output.id, value);
            }
        }
    }
    match player.values.remove(&graph.outputs[0]) {
        Some(Value::Map(output)) => Ok(output),
        _ => Err(unsupported("the output is not a map")),
    }
}

/// The shape in which a tensor with its channels last is held.
fn held(tensor: &TensorIr) -> Option<[usize; 4]> {
    let shape: Vec<usize> = tensor.shape.iter().copied().collect();
    let [rows @ .., columns, channels] = shape.as_slice() else {
        return None;
    };
    Some([1, *channels, rows.iter().product(), *columns])
}

/// Where an axis of a batch of one is, once the channels are first.
fn axis(tensor: &TensorIr, axis: usize) -> Option<usize> {
    let rank = tensor.shape.num_dims();
    let single = rank <= 4 && tensor.shape[0] == 1 && axis > 0;
    single.then(|| [1, 3, 2][rank - 1 - axis])
}

fn shaped(map: Tensor<4>, shape: [usize; 4]) -> Tensor<4> {
    if map.dims() == shape {
        map
    } else {
        map.reshape(shape)
    }
}

impl Player {
    /// `None` if the operation is not one that the network is known to use.
    fn play(&self, operation: &Operation) -> Option<Value> {
        let map = match operation {
            Operation::BaseFloat(Base::Permute(permute)) => {
                let axes: [usize; 4] = permute.axes.as_slice().try_into().ok()?;
                return match (self.values.get(&permute.input.id)?.clone(), axes) {
                    (Value::Constant(flat), _) => {
                        let whole = flat.reshape(permute.input.shape.dims::<4>());
                        Some(Value::Constant(whole.permute(axes).flatten(0, 3)))
                    }
                    (Value::Map(_), TO_PLANAR) => Some(Value::Planar(self.map(&permute.input)?)),
                    (Value::Planar(map), FROM_PLANAR) => Some(Value::Map(map)),
                    _ => None,
                };
            }
            Operation::BaseFloat(Base::Reshape(ShapeOpIr { input, out })) => {
                let value = self.values.get(&input.id)?;
                let harmless = match value {
                    Value::Constant(_) => true,
                    Value::Map(_) => held(input)?[1] == held(out)?[1],
                    Value::Planar(_) => false,
                };
                return harmless.then(|| value.clone());
            }
            Operation::Module(module) => return self.window(module).map(Value::Planar),
            Operation::BaseFloat(Base::Expand(expand)) => self.expand(expand)?,
            Operation::BaseFloat(Base::Cat(cat)) => {
                let maps = cat.tensors.iter().map(|part| self.map(part));
                Tensor::cat(maps.collect::<Option<_>>()?, axis(&cat.out, cat.dim)?)
            }
            Operation::Activation(Activation::Relu(unary)) => relu(self.map(&unary.input)?),
            Operation::Activation(Activation::Sigmoid(unary)) => sigmoid(self.map(&unary.input)?),
            Operation::NumericFloat(_, numeric) => self.arithmetic(numeric)?,
            _ => return None,
        };
        Some(Value::Map(map))
    }

    /// A convolution or a pooling.
    fn window(&self, operation: &Module) -> Option<Tensor<4>> {
        let planar = |tensor: &TensorIr| match self.values.get(&tensor.id)? {
            Value::Planar(map) => Some(map.clone()),
            _ => None,
        };
        match operation {
            Module::Conv2d(conv) => {
                let bias = match &conv.bias {
                    Some(bias) => Some(self.embed(self.constant::<1>(bias)?)),
                    None => None,
                };
                let weights = self.embed(self.constant(&conv.weight)?);
                Some(conv2d(
                    planar(&conv.x)?,
                    weights,
                    bias,
                    conv.options.clone(),
                ))
            }
            Module::MaxPool2d(pool) if pool.dilation == [1; 2] && !pool.ceil_mode => {
                let options = MaxPoolOptions::new(pool.kernel_size).with_stride(pool.stride);
                Some(max_pool2d(
                    planar(&pool.x)?,
                    options.with_padding(pool.padding),
                ))
            }
            _ => None,
        }
    }

    fn arithmetic(&self, operation: &Numeric) -> Option<Tensor<4>> {
        let along = |reduce: &ReduceDimOpIr| {
            let (map, axis) = (self.map(&reduce.input)?, axis(&reduce.input, reduce.axis)?);
            Some((map.dims(), map, axis))
        };
        Some(match operation {
            Numeric::Add(pair) => self.map(&pair.lhs)? + self.map(&pair.rhs)?,
            Numeric::Mul(pair) => self.map(&pair.lhs)? * self.map(&pair.rhs)?,
            Numeric::Clamp(clamp)
                if [clamp.min, clamp.max].map(|end| end.elem::<f32>()) == [0.0, f32::MAX] =>
            {
                relu(self.map(&clamp.tensor)?)
            }
            Numeric::SumDim(reduce) => along(reduce).map(|(_, map, axis)| map.sum_dim(axis))?,
            Numeric::MeanDim(reduce) => {
                let (dims, map, axis) = along(reduce)?;
                map.sum_dim(axis) * (dims[axis] as f32).recip()
            }
            Numeric::MaxDim(reduce) => {
                let (dims, map, axis) = along(reduce)?;
                let (before, count) = (dims[..axis].iter().product(), dims[axis]);
                let columns = map.reshape([1, before, count, dims[axis + 1..].iter().product()]);
                max_pool2d(columns, MaxPoolOptions::new([count, 1])).reshape(held(&reduce.out)?)
            }
            _ => return None,
        })
    }

    /// A broadcast, as copies side by side.
    fn expand(&self, ShapeOpIr { input, out }: &ShapeOpIr) -> Option<Tensor<4>> {
        let (mut map, rank) = (self.map(input)?, input.shape.num_dims());
        let mut before = held(input)?[1];
        if rank != out.shape.num_dims() || before != held(out)?[1] {
            return None;
        }
        for axis in 0..rank - 1 {
            if out.shape[axis] != input.shape[axis] {
                let after = map.shape().num_elements() / before;
                let copies = vec![map.reshape([1, before, 1, after]); out.shape[axis]];
                map = Tensor::cat(copies, 2);
            }
            before *= out.shape[axis];
        }
        Some(map)
    }

    /// What stands for a tensor whose channels are last.
    fn map(&self, tensor: &TensorIr) -> Option<Tensor<4>> {
        match self.values.get(&tensor.id)? {
            Value::Map(map) => Some(shaped(map.clone(), held(tensor)?)),
            Value::Constant(_) => Some(self.embed(self.constant(tensor)?.permute(TO_PLANAR))),
            Value::Planar(_) => None,
        }
    }

    fn constant<const D: usize>(&self, tensor: &TensorIr) -> Option<Tensor<D>> {
        match self.values.get(&tensor.id)? {
            Value::Constant(flat) if tensor.shape.num_dims() == D => {
                Some(flat.clone().reshape(tensor.shape.dims::<D>()))
            }
            _ => None,
        }
    }

    /// Puts a constant in the file.
    fn embed<const D: usize>(&self, constant: Tensor<D>) -> Tensor<D> {
        Tensor::from_data(constant.into_data(), &self.device)
    }
}
