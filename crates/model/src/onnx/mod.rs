//! Stage one of `street` as an ONNX file.
//!
//! The network's own forward pass is recorded, [`planar`] plays it again with the channels first,
//! and burn-onnx writes what that does.

mod planar;

use burn::{
    backend::capture::{CaptureBackend, CapturedGraph},
    tensor::{Device, Tensor, TensorData},
};
use burn_onnx::export::OnnxExporter;
use onnx_ir::{AttributeType, GraphProto, Message, ModelProto};
use thermoscope_vision::Rect;

use crate::{Channel, DetectError, Input, Layers, SIZES, Weights};

/// How every exported file begins: version 8 of the format, opset 18, and the name of its producer.
pub const ONNX_OPENING: &[u8] = b"\x08\x08\x42\x02\x10\x12\x12\x0bthermoscope";

/// Why there is no ONNX file.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The weights are another network's.
    #[error(transparent)]
    Network(#[from] DetectError),
    /// The input's width or height is not one that the network takes.
    #[error("the width and the height must be multiples of {0}, from {min} to {max}", min = SIZES.start(), max = SIZES.end())]
    Size(usize),
    /// The network does something that cannot be written.
    #[error("cannot write the network as ONNX: {0}")]
    Unsupported(String),
}

fn unsupported(cause: impl std::fmt::Debug) -> ExportError {
    ExportError::Unsupported(format!("{cause:?}"))
}

/// An ONNX file of stage one, for an input of this width and height.
///
/// Its input `image` is `[1, 1, height, width]`, tone-mapped to 0–1. Its outputs are `boxes`,
/// `[1, 4, cells]`, as x0, y0, x1, y1 in the input's pixels, and `scores`, `[1, classes, cells]`.
/// The metadata entry `classes` holds their names as JSON.
///
/// # Errors
/// If the weights are not `street`'s, or a side is no multiple of 32 within [`SIZES`].
pub fn export_onnx(weights: Weights, size: [usize; 2]) -> Result<Vec<u8>, ExportError> {
    let description = weights.description.clone();
    let (network, [width, height]) = (description.build(), size);
    let (street, stride) = (network.street()?, network.stride());
    if !(size.iter()).all(|side| SIZES.contains(side) && side.is_multiple_of(stride)) {
        return Err(ExportError::Size(stride));
    }
    let recorded = record([1, height, width, 1], |tensor| {
        let layers = Layers::for_inference(network.plan(), weights, &tensor.device());
        let bounds = vec![Rect::from_size(width, height)];
        street.cell_outputs(&layers, &Input { tensor, bounds })
    })?;
    let Channel { mean, deviation } = description.preprocessing.channels[0];
    let mut fault = None;
    let forward = |_: &usize, image: Tensor<4>| match planar::play(
        &recorded,
        (image - mean) * deviation.recip(),
    ) {
        Ok(outputs) => street.decode_cells(outputs.flatten(2, 3), size).to_vec(),
        Err(error) => {
            fault = Some(error);
            Vec::new()
        }
    };
    let image = Tensor::zeros([1, 1, height, width], &Device::flex());
    // The exporter wants a module, and a number is one that has no parameters.
    let exported = OnnxExporter::new().export(&0, image, forward);
    fault.map_or(Ok(()), Err)?;
    let bytes = exported.map_err(unsupported)?.into_bytes();
    let mut model = ModelProto::parse_from_bytes(&bytes).map_err(unsupported)?;
    label(&mut model, &description.classes);
    suit_opencv(model.graph.mut_or_insert_default());
    model.write_to_bytes().map_err(unsupported)
}

/// What `forward` does to an input of `shape`.
fn record(
    shape: [usize; 4],
    forward: impl FnOnce(Tensor<4>) -> Tensor<3>,
) -> Result<CapturedGraph, ExportError> {
    fn id<const D: usize>(tensor: Tensor<D>) -> Option<burn::backend::ir::TensorId> {
        Some(tensor.try_into_primitive::<CaptureBackend>().ok()?.id())
    }
    let device = Device::capture();
    let recorded = device.capture_scope(|scope| {
        let blank = TensorData::new(vec![0.0_f32; shape.iter().product()], shape);
        let input = Tensor::from_data(blank, &device);
        let output = forward(input.clone());
        scope.complete(id(input), id(output))
    });
    recorded.map_err(unsupported)
}

/// Says the same in the way that OpenCV needs it said.
fn suit_opencv(graph: &mut GraphProto) {
    for node in &mut graph.node {
        // A zero is written as no value at all, which it refuses. This one is the default anyway.
        node.attribute
            .retain(|attribute| attribute.name != "ceil_mode");
        // Version 4 does not take a convolution's size from its weights.
        let mut constants = graph.initializer.iter().filter(|_| node.op_type == "Conv");
        if let Some(weights) = constants.find(|constant| constant.name == node.input[1]) {
            let attribute = node.attribute.push_mut(Default::default());
            attribute.name = "kernel_shape".into();
            attribute.type_ = AttributeType::INTS.into();
            attribute.ints = weights.dims[2..].to_vec();
        }
    }
}

/// Names the producer, the classes, the input and the outputs.
fn label(model: &mut ModelProto, classes: &[String]) {
    model.producer_name = "thermoscope".into();
    model.producer_version = env!("CARGO_PKG_VERSION").into();
    let entry = model.metadata_props.push_mut(Default::default());
    entry.key = "classes".into();
    entry.value = serde_json::Value::from(classes).to_string();
    let graph = model.graph.mut_or_insert_default();
    let ends = graph.input.iter_mut().chain(&mut graph.output);
    for (end, name) in ends.zip(["image", "boxes", "scores"]) {
        let old = std::mem::replace(&mut end.name, name.into());
        let nodes = graph.node.iter_mut();
        let uses = nodes.flat_map(|node| node.input.iter_mut().chain(&mut node.output));
        uses.filter(|used| **used == old)
            .for_each(|used| *used = name.into());
    }
}
