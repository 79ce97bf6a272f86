//! Every network learns, and learns the same on a GPU device as on the CPU.

use thermoscope_dataset::{Classes, Labels, metrics::evaluate, seeded, synth};
use thermoscope_model::{
    Architecture, BUILTIN_WEIGHTS, Description, DetectOptions, Detector, Device, LOWEST_SCORE,
    MultiscaleSettings, PedestrianSettings, Pooling, Weights, block_on, check_device,
};
use thermoscope_trainer::{DeviceChoice, Learner, Lesson};
use thermoscope_vision::{Frame, Plane};

const SIDE: usize = 128;

fn multiscale(two_levels: bool, pooling: Pooling) -> Architecture {
    let anchors = vec![12.0, 24.0, 48.0];
    Architecture::Multiscale(MultiscaleSettings {
        two_levels,
        pooling,
        anchors,
        narrow: 16,
        ohem_nms: false,
    })
}

fn msp(inception: bool, position_sensitive: bool) -> Pooling {
    Pooling::MultiScale {
        inception,
        position_sensitive,
    }
}

fn pedestrian() -> Architecture {
    Architecture::Pedestrian(PedestrianSettings {
        narrow: 8,
        ..Default::default()
    })
}

/// Small scenes and an untrained network that sees them at their own size.
struct Course {
    frames: Vec<Frame>,
    planes: Vec<Plane>,
    labels: Vec<Labels>,
    weights: Weights,
}

impl Course {
    /// The scenes have two or three objects each, none tiny and none over another.
    fn new(network: Architecture, count: usize) -> Self {
        let plain = |(_, labels): &(Frame, Labels)| {
            let rects: Vec<_> = labels.objects.iter().map(|object| object.rect).collect();
            let clear = |rect: &thermoscope_vision::Rect| {
                rects
                    .iter()
                    .filter(|other| other.intersection(rect) > 0.0)
                    .count()
                    == 1
            };
            (2..=3).contains(&rects.len())
                && rects
                    .iter()
                    .all(|rect| rect.width().min(rect.height()) > 12.0 && clear(rect))
        };
        let (frames, labels): (Vec<_>, Vec<_>) = (0..)
            .map(|seed| synth::scene(seed, SIDE, SIDE))
            .filter(plain)
            .take(count)
            .unzip();
        let mut description = Description::new(network, Classes::street().names());
        let preprocessing = &mut description.preprocessing;
        (preprocessing.long_side, preprocessing.small_view) = (SIDE, None);
        let planes = frames
            .iter()
            .map(|frame| frame.to_plane(&preprocessing.tone_map.fit(frame)))
            .collect();
        Self {
            frames,
            planes,
            labels,
            weights: Weights::random(description, 0).unwrap(),
        }
    }

    fn lesson(&self, learner: &Learner, step: u64, ohem: bool) -> Lesson {
        learner
            .study(&self.planes, &self.labels, ohem, &mut seeded(0, step, 0))
            .unwrap()
            .expect("the loss is finite")
    }

    fn learner(&self, device: &Device) -> Learner {
        Learner::new(self.weights.clone(), false, device)
    }

    fn map50(&self, weights: &Weights) -> f64 {
        let detector = Detector::from_bytes(&weights.to_bytes(), &Device::flex()).unwrap();
        let options = DetectOptions {
            threshold: LOWEST_SCORE,
            ..Default::default()
        };
        let found = self
            .frames
            .iter()
            .map(|frame| detector.detect_blocking(frame, &options).unwrap());
        evaluate(
            &self.labels.iter().cloned().zip(found).collect::<Vec<_>>(),
            3,
        )
        .map50
    }
}

fn assert_overfits(network: Architecture, scenes: usize, steps: u64, rate: f64, ohem: bool) {
    let course = Course::new(network, scenes);
    assert!(course.map50(&course.weights) < 0.2);
    let mut learner = course.learner(&Device::flex());
    // On one thread: the layers are too small to share out.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    pool.install(|| {
        for step in 0..steps {
            let lesson = course.lesson(&learner, step, ohem);
            learner.learn(
                lesson,
                rate * (4.0 * (steps - step) as f64 / steps as f64).min(1.0),
            );
        }
    });
    let score = course.map50(&learner.weights().unwrap());
    assert!(score > 0.85, "mAP50 is {score}");
}

#[test]
fn street_overfits() {
    assert_overfits(Architecture::default(), 4, 150, 2.5e-3, true);
}

#[test]
fn multiscale_overfits() {
    assert_overfits(multiscale(true, msp(true, true)), 2, 280, 0.015, true);
}

#[test]
fn faster_rcnn_overfits() {
    assert_overfits(multiscale(false, Pooling::Conv5), 2, 600, 0.007, false);
}

#[test]
fn pedestrian_overfits() {
    assert_overfits(pedestrian(), 2, 600, 0.003, false);
}

#[test]
fn every_ablation_trains_all_its_layers_and_takes_an_empty_batch() {
    let poolings = [
        Pooling::Conv5,
        msp(false, false),
        msp(true, false),
        msp(false, true),
        msp(true, true),
    ];
    let plain = Architecture::Pedestrian(PedestrianSettings {
        attention: false,
        peaks: true,
        narrow: 16,
    });
    let ablations = poolings
        .into_iter()
        .flat_map(|pooling| [false, true].map(|two_levels| multiscale(two_levels, pooling)));
    for network in ablations.chain([Architecture::default(), plain]) {
        let mut course = Course::new(network.clone(), 2);
        let learner = course.learner(&Device::flex());
        for (name, gradient) in course.lesson(&learner, 0, true).tensors {
            assert!(
                gradient.abs().max().into_scalar::<f32>() > 0.0 || !name.ends_with("weight"),
                "{network:?}: {name}"
            );
        }
        course.labels.fill(Labels::default());
        assert_eq!(course.lesson(&learner, 0, false).report.box_loss, 0.0);
    }
}

#[test]
fn pretrained_vgg_keeps_its_first_two_blocks() {
    let course = Course::new(multiscale(false, Pooling::Conv5), 1);
    let mut learner = Learner::new(course.weights.clone(), true, &Device::flex());
    learner.learn(course.lesson(&learner, 0, false), 0.01);
    let after = learner.weights().unwrap().tensors;
    let kept = |layer| {
        after[&format!("backbone.features.{layer}.weight")]
            == course.weights.tensors[&format!("backbone.features.{layer}.weight")]
    };
    assert_eq!([0, 2, 5, 7, 10].map(kept), [true, true, true, true, false]);
}

#[test]
fn a_batch_that_is_not_finite_teaches_nothing() {
    let mut course = Course::new(Architecture::default(), 1);
    course.planes[0].pixels[99] = f32::NAN;
    let lesson = course.learner(&Device::flex()).study(
        &course.planes,
        &course.labels,
        true,
        &mut seeded(0, 0, 0),
    );
    assert!(lesson.unwrap().is_none());
}

/// The largest relative difference between the gradients of a tensor on `gpu` and on the CPU.
fn disagreement(course: &Course, gpu: &Device) -> f32 {
    let [known, found] =
        [&Device::flex(), gpu].map(|device| course.lesson(&course.learner(device), 0, true));
    assert!(
        (found.report.loss / known.report.loss - 1.0).abs() < 1e-4,
        "{:?} is not {:?}",
        found.report,
        known.report
    );
    assert!(found.tensors.keys().eq(known.tensors.keys()));
    let length = |values: &[f32]| values.iter().map(|value| value * value).sum::<f32>().sqrt();
    let differences = found.tensors.iter().map(|(name, tensor)| {
        let [ours, theirs]: [Vec<f32>; 2] =
            [tensor, &known.tensors[name]].map(|tensor| tensor.try_to_vec_as().unwrap());
        let error: Vec<_> = ours
            .iter()
            .zip(&theirs)
            .map(|(ours, theirs)| ours - theirs)
            .collect();
        // A bias before a batch norm has a gradient that is nothing but rounding.
        length(&error) / (length(&theirs) + 1e-4 * known.report.gradient_norm)
    });
    differences.max_by(f32::total_cmp).unwrap()
}

/// Rounding can flip a ReLU, which moves every gradient before it by a percent or so. A fault would
/// show on every batch, so one of a few must agree closely.
///
/// `THERMOSCOPE_DEVICE=cuda` checks that device in place of wgpu.
fn assert_gpu_agrees(mut course: Course) {
    let choice: DeviceChoice = std::env::var("THERMOSCOPE_DEVICE")
        .unwrap_or("wgpu".into())
        .parse()
        .unwrap();
    let gpu = choice
        .open()
        .expect("a Vulkan driver, such as Debian's mesa-vulkan-drivers, is installed")
        .device;
    block_on(check_device(&course.weights.to_bytes(), &gpu)).unwrap();
    let mut differences = Vec::new();
    let agrees_closely = (0..6).any(|_| {
        course.planes[0]
            .pixels
            .iter_mut()
            .for_each(|grey| *grey *= 0.95);
        differences.push(disagreement(&course, &gpu));
        differences.last() < Some(&1e-3)
    });
    assert!(agrees_closely, "{differences:?}");
}

#[test]
fn street_on_a_gpu_gives_the_cpus_loss_and_gradients() {
    // Untrained, its many batch norms magnify rounding until ReLUs flip on every batch.
    let weights = Weights::from_bytes(BUILTIN_WEIGHTS).unwrap();
    assert_gpu_agrees(Course {
        weights,
        ..Course::new(Architecture::default(), 2)
    });
}

#[test]
fn multiscale_on_a_gpu_gives_the_cpus_loss_and_gradients() {
    assert_gpu_agrees(Course::new(multiscale(true, msp(true, true)), 2));
}

#[test]
fn pedestrian_on_a_gpu_gives_the_cpus_loss_and_gradients() {
    assert_gpu_agrees(Course::new(pedestrian(), 2));
}
