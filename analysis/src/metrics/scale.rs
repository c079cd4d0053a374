//! The normalisation under which distances between states, and between actions, are taken.

use nalgebra::{DMatrix, DVector};
use showhow_dataset::Matrix;

use super::{Motion, Parts};

/// A rotation that varies less than this, in radians, is not magnified to match the position.
const LEAST_ROTATION: f64 = 0.3;
/// Nor is a gripper that varies less than this share of its mean.
const LEAST_GRIPPER: f64 = 0.05;

/// The mean and the factor of each row of position, rotation and gripper.
#[derive(Clone, Debug)]
pub(super) struct Scale([(DVector<f64>, DVector<f64>); 3]);

fn moments<'a>(
    signals: impl Iterator<Item = &'a DMatrix<f64>> + Clone,
) -> (DVector<f64>, DVector<f64>) {
    let frames = signals.clone().map(DMatrix::ncols).sum::<usize>() as f64;
    let zero = DVector::zeros(signals.clone().next().map_or(0, DMatrix::nrows));
    let mean = signals.clone().fold(zero.clone(), |sum, it| sum + it.column_sum() / frames);
    let mut variance = zero;
    for column in signals.flat_map(DMatrix::column_iter) {
        variance.zip_zip_apply(&column, &mean, |sum, value, mean| {
            *sum += (value - mean).powi(2) / frames
        });
    }
    (mean, variance)
}

impl Scale {
    /// The position gets one factor for all axes, and so does the rotation, so that turning the world changes nothing.
    fn fit<'a>(
        all: impl Iterator<Item = &'a Parts> + Clone,
        turn: impl Fn(f64, f64) -> f64,
    ) -> Self {
        let [position, rotation, gripper] =
            [0, 1, 2].map(|part| moments(all.clone().map(move |it| it.each()[part])));
        let inverse = |spread: f64| if spread > 1e-12 { spread.recip() } else { 0.0 };
        let (shift, angle) = (position.1.sum().sqrt(), rotation.1.sum().sqrt());
        let uniform =
            |(mean, _): (DVector<f64>, _), spread| (mean.clone(), mean.map(|_| inverse(spread)));
        let factors = gripper.1.zip_map(&gripper.0, |variance, mean| {
            inverse(variance.sqrt().max(LEAST_GRIPPER * mean.abs()))
        });
        Self([
            uniform(position, shift),
            uniform(rotation, turn(shift, angle)),
            (gripper.0, factors),
        ])
    }

    /// Of the states and of the actions. In both, a radian is worth the same distance.
    pub fn of(episodes: &[&Motion]) -> [Self; 2] {
        let states =
            Self::fit(episodes.iter().map(|it| &it.states), |_, angle| angle.max(LEAST_ROTATION));
        let factor = |part: usize| states.0[part].1.get(0).copied().filter(|&it| it > 0.0);
        let radians_per_length = factor(0).zip(factor(1)).map(|(shift, turn)| shift / turn);
        let turn =
            |shift: f64, angle: f64| radians_per_length.map_or(angle, |it| angle.max(it * shift));
        let actions = Self::fit(episodes.iter().flat_map(|it| &it.actions), turn);
        [states, actions]
    }

    /// Appends one frame, normalised.
    pub fn push(&self, parts: &Parts, frame: usize, row: &mut Vec<f32>) {
        for (signal, (mean, factors)) in parts.each().into_iter().zip(&self.0) {
            row.extend(
                (0..mean.len()).map(|at| ((signal[(at, frame)] - mean[at]) * factors[at]) as f32),
            );
        }
    }

    /// Appends one frame's position and rotation in their own units, but centred, so that `f32` keeps their digits.
    pub fn push_pose(&self, parts: &Parts, frame: usize, row: &mut Vec<f32>) {
        for (signal, (mean, _)) in parts.each().into_iter().zip(&self.0).take(2) {
            row.extend((0..mean.len()).map(|at| (signal[(at, frame)] - mean[at]) as f32));
        }
    }
}

/// A row for each frame of each episode but its last `spare`, as `push` fills it.
pub(super) fn rows(
    episodes: &[&Motion],
    spare: usize,
    push: impl Fn(&Motion, usize, &mut Vec<f32>),
) -> Matrix {
    let (mut values, mut count) = (Vec::new(), 0);
    for episode in episodes {
        (0..episode.states.frames() - spare).for_each(|frame| push(episode, frame, &mut values));
        count += episode.states.frames() - spare;
    }
    Matrix { width: values.len() / count.max(1), values }
}
