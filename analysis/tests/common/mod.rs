//! Made-up episodes.

use nalgebra::{DMatrix, Isometry3, UnitQuaternion, Vector3};
use showhow_analysis::metrics::{Motion, Motions, Parts};
use showhow_base::Seed;

pub const RATE: f64 = 20.0;

pub fn minimum_jerk(phase: f64) -> f64 {
    let s = phase.clamp(0.0, 1.0);
    s.powi(3) * (10.0 - 15.0 * s + 6.0 * s * s)
}

/// Two overlapping random moves and a random turn, in `frames` frames. The seed alone decides the
/// path.
pub fn poses(seed: Seed, frames: usize) -> Vec<Isometry3<f64>> {
    let mut random = seed.random();
    let [start, first, second, turn] = [0.02, 0.2, 0.1, 0.5].map(|size| random.normal3() * size);
    let pose = |phase: f64| {
        let position =
            start + first * minimum_jerk(1.6 * phase) + second * minimum_jerk(2.0 * phase - 1.0);
        Isometry3::from_parts(
            position.into(),
            UnitQuaternion::from_scaled_axis(turn * minimum_jerk(phase)),
        )
    };
    (0..frames).map(|frame| pose(frame as f64 / (frames - 1) as f64)).collect()
}

fn columns(vectors: &[Vector3<f64>]) -> DMatrix<f64> {
    DMatrix::from_fn(3, vectors.len(), |axis, frame| vectors[frame][axis])
}

/// Each action is half of the way from the pose before to the pose after.
pub fn motion(poses: &[Isometry3<f64>]) -> Motion {
    let matrices = poses.iter().flat_map(|it| {
        (it.rotation.to_rotation_matrix().into_inner() / 2f64.sqrt()).data.0.concat()
    });
    let path =
        Parts::of_path(columns(&Vec::from_iter(poses.iter().map(|it| it.translation.vector))));
    let states = Parts { rotation: DMatrix::from_iterator(9, poses.len(), matrices), ..path };
    let step = |at: usize| {
        showhow_robot::pose::difference(
            &poses[(at + 1).min(poses.len() - 1)],
            &poses[at.max(1) - 1],
        ) / 2.0
    };
    let [position, rotation] = [0, 3].map(|row| {
        columns(&Vec::from_iter((0..poses.len()).map(|at| step(at).fixed_rows::<3>(row).into())))
    });
    let actions = Some(Parts { rotation, ..Parts::of_path(position) });
    Motion { offsets: actions.clone(), actions, ..Motion::new(0, RATE, states) }
}

pub fn set(episodes: impl IntoIterator<Item = Motion>) -> Motions {
    Motions { episodes: episodes.into_iter().collect(), ..Motions::default() }
}

pub fn is_near(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance * a.abs().max(b.abs())
}
