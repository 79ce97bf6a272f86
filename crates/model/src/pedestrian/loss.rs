//! The pedestrian network's targets and loss.

use burn::tensor::{Tensor, activation::relu};
use rand::Rng;
use thermoscope_dataset::{Labels, Object};
use thermoscope_kernels::Roi;
use thermoscope_vision::Rect;

use super::{Pedestrian, Pixel, in_pixels, sampled};
use crate::{
    DetectError, Layers,
    loss::{Batch, Loss, Overlap, constant, cross_entropy, padded},
};

/// The axes of the ellipse of an object's pixels, as a share of its box's sides.
const ELLIPSE: f32 = 0.6;

/// Added to intersection and union, in square pixels.
const GUARD: f32 = 1.0;

/// The pixels, within `bounds`, that `rect` touches.
fn pixels(rect: &Rect, bounds: &Rect) -> impl Iterator<Item = Pixel> + use<> {
    let Rect { x0, y0, x1, y1 } = rect.clip(bounds.x1, bounds.y1);
    let span = |start: f32, end: f32| start as usize..end.ceil() as usize;
    span(y0, y1).flat_map(move |y| span(x0, x1).map(move |x| Pixel { picture: 0, x, y }))
}

/// The object, if any, that each pixel of a picture stands for, row by row. A contested pixel goes
/// to the smaller box, and the pixel at a box's centre is always in its ellipse.
fn owners<'a>(labels: &'a Labels, bounds: &Rect) -> Vec<Option<&'a Object>> {
    let mut owners = vec![None; bounds.x1 as usize * bounds.y1 as usize];
    let mut objects: Vec<_> = labels.objects.iter().collect();
    objects.sort_by(|a, b| b.rect.area().total_cmp(&a.rect.area()));
    for object in objects {
        let (centre, rect) = (object.rect.centre(), object.rect);
        let radii = [rect.width(), rect.height()].map(|side| (ELLIPSE * side).max(1.0) / 2.0);
        for pixel in pixels(&rect, bounds) {
            let (x, y) = pixel.centre();
            let inside =
                ((x - centre.0) / radii[0]).powi(2) + ((y - centre.1) / radii[1]).powi(2) <= 1.0;
            if inside || (pixel.x, pixel.y) == (centre.0 as usize, centre.1 as usize) {
                owners[pixel.y * bounds.x1 as usize + pixel.x] = Some(object);
            }
        }
    }
    owners
}

/// `[boxes, 1]`: −ln IoU.
fn iou_loss(predicted: Tensor<2>, truth: Tensor<2>, guard: f32) -> Tensor<2> {
    let Overlap { shared, union, .. } = Overlap::new(predicted, truth);
    ((union + guard) / (shared + guard)).log()
}

impl Pedestrian {
    pub async fn loss(
        &self,
        layers: &Layers,
        batch: &Batch<'_>,
        _: &mut impl Rng,
    ) -> Result<Loss, DetectError> {
        let [logits, distances] = self.forward(layers, &batch.input);
        let (device, dims @ [_, classes, height, width]) = (logits.device(), logits.dims());
        // Padding and ignore regions are neither positive nor negative.
        let (mut positive, mut negative) = (
            vec![0.0; dims.iter().product()],
            vec![0.0; dims.iter().product()],
        );
        let (mut points, mut edges) = (Vec::new(), Vec::new());
        for (picture, (labels, bounds)) in batch.labels.iter().zip(&batch.input.bounds).enumerate()
        {
            for (pixel, owner) in pixels(bounds, bounds).zip(owners(labels, bounds)) {
                let (x, y) = pixel.centre();
                let counts =
                    owner.is_some() || !labels.ignore.iter().any(|region| region.contains(x, y));
                for class in 0..classes {
                    let marks = if owner.is_some_and(|object| object.class == class) {
                        &mut positive
                    } else {
                        &mut negative
                    };
                    marks[((picture * classes + class) * height + pixel.y) * width + pixel.x] =
                        f32::from(counts);
                }
                if let Some(Object { rect, .. }) = owner {
                    points.push(Pixel { picture, ..pixel }.roi());
                    edges.extend([x - rect.x0, y - rect.y0, rect.x1 - x, rect.y1 - y]);
                }
            }
        }
        let share =
            |marks: &[f32]| 0.5 / marks.iter().filter(|&&mark| mark > 0.0).count().max(1) as f32;
        let shares = (share(&positive), share(&negative));
        let weights = positive
            .iter()
            .zip(&negative)
            .map(|(positive, negative)| positive * shares.0 + negative * shares.1);
        let weights = constant(weights.collect(), dims, &device);
        let confidence = (cross_entropy(logits, constant(positive, dims, &device)) * weights).sum();

        let (count, mut weights) = (
            padded(points.len()),
            vec![1.0 / points.len() as f32; points.len()],
        );
        points.resize(count, Roi::default());
        edges.resize(4 * count, 1.0);
        weights.resize(count, 0.0);
        let samples = sampled(distances, &points);
        // No gradient of the IoU passes a ReLU that has closed, so one overshoot would be final.
        let revival = relu(-samples.clone()).sum_dim(1);
        let losses = iou_loss(
            in_pixels(samples),
            constant(edges, [count, 4], &device),
            GUARD,
        ) + revival;
        let boxes = (losses * constant(weights, [count, 1], &device)).sum();
        Ok(Loss {
            class: confidence / 2.0,
            boxes: boxes / 2.0,
            stage_two: Tensor::zeros([1], &device),
            hardest: Vec::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    #[test]
    fn a_box_a_quarter_of_the_true_one_costs_ln_4() {
        let edges = |distance: f32| Tensor::from_floats([[distance; 4]], &Device::flex());
        assert!(
            (iou_loss(edges(1.0), edges(2.0), 0.0).into_scalar::<f32>() - 4_f32.ln()).abs() < 1e-6
        );
    }

    #[test]
    fn positives_fill_an_ellipse_and_the_smaller_box_wins() {
        let bounds = Rect::new(0.0, 0.0, 100.0, 200.0);
        let labels = Labels::new(vec![
            Object::new(1, Rect::new(49.9, 99.9, 50.3, 100.3)),
            Object::new(0, bounds),
        ]);
        let owners = owners(&labels, &bounds);
        let count = |class| {
            owners
                .iter()
                .flatten()
                .filter(|object| object.class == class)
                .count() as f32
        };
        assert!((count(0) / (std::f32::consts::PI * 30.0 * 60.0) - 1.0).abs() < 0.01);
        assert_eq!(
            (count(1), owners[100 * 100 + 50].map(|object| object.class)),
            (1.0, Some(1))
        );
    }
}
