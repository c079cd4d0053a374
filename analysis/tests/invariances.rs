//! What must not change a metric.

mod common;

use common::{RATE, is_near, motion, poses, set};
use nalgebra::Isometry3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use showhow_analysis::metrics::{Comparison, DatasetMetrics, Measure, Motion, Motions};
use showhow_base::Seed;
use showhow_dataset::{ACTION, Dataset, Description, Episode, Feature, Matrix, STATE, Writer};

const SHAPE_ONLY: [Measure; 5] = [
    Measure::Sparc,
    Measure::Ldlj,
    Measure::SpeedPeaks,
    Measure::EnvelopeDistance,
    Measure::IdleShare,
];

/// Six paths of different lengths, each `slowing` times as many steps.
fn paths(seed: u64, slowing: usize) -> Vec<Vec<Isometry3<f64>>> {
    (0..6).map(|at| poses(Seed(seed).at(at), slowing * (90 + 7 * at) + 1)).collect()
}

fn measure(set: Motions) -> DatasetMetrics {
    Comparison { neighbours: 40, equal_counts: true }.run(&[set]).remove(0)
}

fn measure_paths(
    paths: &[Vec<Isometry3<f64>>],
    change: impl Fn(Isometry3<f64>) -> Isometry3<f64>,
) -> DatasetMetrics {
    measure(set(paths
        .iter()
        .map(|path| motion(&path.iter().copied().map(&change).collect::<Vec<_>>()))))
}

/// Those of `measures` that differ by more than `tolerance`.
fn differing(
    a: &DatasetMetrics,
    b: &DatasetMetrics,
    measures: impl IntoIterator<Item = Measure>,
    tolerance: f64,
) -> Vec<(Measure, [f64; 2])> {
    let a = a.measures();
    let b = b.measures();
    measures
        .into_iter()
        .map(|it| (it, [a[&it].value, b[&it].value]))
        .filter(|(_, [a, b])| !is_near(*a, *b, tolerance))
        .collect()
}

/// A dataset as another tool would store it: positions and quaternions, with the next pose as each
/// action.
fn stored(paths: &[Vec<Isometry3<f64>>], mut sign: impl FnMut() -> f64) -> Motions {
    let folder = tempfile::tempdir().unwrap();
    let names = ["ee.x", "ee.y", "ee.z", "ee.qx", "ee.qy", "ee.qz", "ee.qw"].map(String::from);
    let features = [STATE, ACTION].map(|it| (it.to_owned(), Feature::vector(&names))).into();
    let mut writer = Writer::open(
        folder.path(),
        Description { fps: RATE, robot_type: None, features, sidecar: None },
    )
    .unwrap();
    for path in paths {
        let mut numbers = |it: &Isometry3<f64>| {
            Vec::from_iter(
                it.translation
                    .vector
                    .iter()
                    .chain(&(it.rotation.coords * sign()))
                    .map(|&it| it as f32),
            )
        };
        let mut matrix = |poses: &[_]| Matrix {
            width: 7,
            values: poses.iter().flat_map(&mut numbers).collect(),
        };
        writer
            .append(&Episode::new(
                "",
                [
                    (STATE.into(), matrix(&path[..path.len() - 1])),
                    (ACTION.into(), matrix(&path[1..])),
                ],
                None,
            ))
            .unwrap();
    }
    Motions::of_datasets("", &[Dataset::open(folder.path()).unwrap()]).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn amplitude_changes_no_smoothness_and_scales_the_variances_by_its_square(seed: u64, factor in 0.001..1000.0f64) {
        let paths = paths(seed, 1);
        let usual = measure_paths(&paths, |it| it);
        let scaled = measure_paths(&paths, |it| Isometry3::from_parts((it.translation.vector * factor).into(), it.rotation));
        prop_assert_eq!(differing(&usual, &scaled, SHAPE_ONLY, 1e-8), []);
        prop_assert_eq!(differing(&usual, &scaled, [Measure::MutualInformation, Measure::ActionVarianceRotation], 1e-3), []);
        prop_assert!(is_near(scaled.action_variance.unwrap().plain.position, factor.powi(2) * usual.action_variance.unwrap().plain.position, 1e-3));
    }

    #[test]
    fn duration_changes_no_smoothness(seed: u64, rate in 5.0..20.0f64, slowing in 2..5usize) {
        let usual = measure_paths(&paths(seed, 1), |it| it);
        // The same samples on a slower clock give the same figures exactly.
        let restamped = paths(seed, 1).into_iter().map(|path| Motion::new(0, rate, motion(&path).states));
        prop_assert_eq!(differing(&usual, &measure(set(restamped)), SHAPE_ONLY[..4].to_vec(), 1e-9), []);
        // More samples on the same clock give them up to the sampling.
        prop_assert_eq!(differing(&usual, &measure_paths(&paths(seed, slowing), |it| it), SHAPE_ONLY[..4].to_vec(), 0.05), []);
    }

    #[test]
    fn a_rigid_motion_of_the_world_changes_nothing(seed: u64, shift in prop::array::uniform3(-50.0..50.0), turn in prop::array::uniform3(-3.0..3.0)) {
        let paths = paths(seed, 1);
        let world = Isometry3::new(shift.into(), turn.into());
        let usual = measure_paths(&paths, |it| it);
        prop_assert_eq!(differing(&usual, &measure_paths(&paths, |it| world * it), usual.measures().into_keys(), 1e-3), []);
    }

    #[test]
    fn the_order_of_the_episodes_changes_nothing(seed: u64, order in Just(vec![0, 1, 2, 3, 4, 5]).prop_shuffle()) {
        // These are long enough for several batches, and start from one pose, so that distances
        // tie.
        let paths: Vec<Vec<_>> = paths(seed, 3).iter().map(|path| path.iter().map(|it| path[0].inverse() * it).collect()).collect();
        let usual = measure_paths(&paths, |it| it);
        let shuffled = measure_paths(&order.iter().map(|&at| paths[at].clone()).collect::<Vec<_>>(), |it| it);
        prop_assert_eq!(usual.measures(), shuffled.measures());
        prop_assert_eq!(shuffled.episodes, order.iter().map(|&at| usual.episodes[at].clone()).collect::<Vec<_>>());
    }

    #[test]
    fn the_sign_of_a_quaternion_changes_nothing(seed: u64) {
        let paths = paths(seed, 1);
        let mut random = Seed(seed).random();
        let usual = measure(stored(&paths[..3], || 1.0));
        prop_assert!(usual.action_variance.unwrap().plain.rotation.unwrap() > 0.0);
        prop_assert_eq!(measure(stored(&paths[..3], || random.symmetric().signum())), usual);
    }

    #[test]
    fn slowing_down_flatters_the_plain_figures_and_not_the_speed_normalised_ones(seed: u64, slowing in 2..5usize) {
        let [usual, slow] = [1, slowing].map(|slowing| measure_paths(&paths(seed, slowing), |it| it));
        let normalised = [Measure::ActionVarianceSpeedNormalised, Measure::StateDiversitySpeedNormalised];
        prop_assert_eq!(differing(&usual, &slow, normalised, 0.02), []);
        prop_assert!(slow.action_variance.unwrap().plain.position < 0.25 * usual.action_variance.unwrap().plain.position);
    }
}
