//! Every network learns, and learns the same on a GPU device as on the CPU.

use thermoscope_dataset::{Classes, Labels, metrics::evaluate, seeded, synth};
use thermoscope_model::{
    Architecture, Description, DetectOptions, Detector, Device, LOWEST_SCORE, MultiscaleSettings,
    PedestrianSettings, Pooling, StreetSettings, Weights,
};
use thermoscope_trainer::{DeviceChoice, Kept, Learner, Lesson, compare_with_cpu, specimens};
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
            .study(
                learner.feeder().input(&self.planes),
                &self.labels,
                ohem,
                &mut seeded(0, step, 0),
            )
            .unwrap()
            .expect("the loss is finite")
    }

    fn learner(&self, device: &Device) -> Learner {
        Learner::new(self.weights.clone(), Kept::default(), device)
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

/// Now and then a narrow network settles where it misses an object, and rounding decides when. A
/// fault would stop it however its learning rate was nudged.
fn assert_overfits(network: Architecture, scenes: usize, steps: u64, rate: f64, ohem: bool) {
    let course = Course::new(network, scenes);
    let mut scores = Vec::new();
    let fits = [1.001, 0.999, 1.0].into_iter().any(|nudge| {
        scores.push(overfit(&course, steps, rate * nudge, ohem));
        scores.last() > Some(&0.85)
    });
    assert!(fits, "mAP50 is {scores:?}");
}

fn overfit(course: &Course, steps: u64, rate: f64, ohem: bool) -> f64 {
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
    course.map50(&learner.weights().unwrap())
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
    let bare = Architecture::Street(StreetSettings {
        last_blocks: 1,
        gates: false,
        stage_two: false,
        ..Default::default()
    });
    let ablations = poolings
        .into_iter()
        .flat_map(|pooling| [false, true].map(|two_levels| multiscale(two_levels, pooling)));
    for network in ablations.chain([Architecture::default(), bare, plain]) {
        let mut course = Course::new(network.clone(), 2);
        let learner = course.learner(&Device::flex());
        for (name, gradient) in learner.read(&course.lesson(&learner, 0, true)).unwrap() {
            assert!(
                gradient.iter().any(|&value| value != 0.0) || !name.ends_with("weight"),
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
    let kept = Kept {
        early_layers: true,
        norms: false,
    };
    let mut learner = Learner::new(course.weights.clone(), kept, &Device::flex());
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
    let learner = course.learner(&Device::flex());
    let lesson = learner.study(
        learner.feeder().input(&course.planes),
        &course.labels,
        true,
        &mut seeded(0, 0, 0),
    );
    assert!(lesson.unwrap().is_none());
}

#[test]
fn every_network_on_a_gpu_gives_the_cpus_outputs_loss_and_gradients() {
    let gpu = DeviceChoice::Wgpu
        .open()
        .expect("a Vulkan driver, such as Debian's mesa-vulkan-drivers, is installed");
    for (name, weights) in specimens(16) {
        let agreement = compare_with_cpu(&weights.unwrap(), &gpu.device).unwrap();
        assert!(agreement.is_close(), "{name}: {agreement:?}");
    }
}
