//! The normalisation under which distances between states, and between actions, are taken.

use nalgebra::{DMatrix, DVector};

use super::motion::{Motion, Parts, canonical_order};

/// A rotation that varies less than this, in radians, is not magnified to match the position.
const LEAST_ROTATION: f64 = 0.3;
/// A gripper that varies less than this share of its mean is not magnified to match the position.
const LEAST_GRIPPER: f64 = 0.05;

/// The mean and the variance of each row of a signal.
struct RowMoments {
    mean: DVector<f64>,
    variance: DVector<f64>,
}

impl RowMoments {
    fn of<'a>(signals: impl Iterator<Item = &'a DMatrix<f64>> + Clone) -> Self {
        let frames = signals.clone().map(DMatrix::ncols).sum::<usize>() as f64;
        let rows = signals.clone().next().map_or(0, DMatrix::nrows);
        let mut mean = DVector::zeros(rows);
        for signal in signals.clone() {
            mean += signal.column_sum() / frames;
        }
        let mut variance = DVector::zeros(rows);
        for column in signals.flat_map(DMatrix::column_iter) {
            variance.zip_zip_apply(&column, &mean, |sum, value, mean| {
                *sum += (value - mean).powi(2) / frames
            });
        }
        Self { mean, variance }
    }

    /// Gives the root mean square distance of the frames from their mean.
    fn radius(&self) -> f64 {
        self.variance.sum().sqrt()
    }
}

/// The mean and the factor of each row of a position, a rotation or a gripper.
#[derive(Clone, Debug)]
struct PartNormaliser {
    mean: DVector<f64>,
    factors: DVector<f64>,
}

impl PartNormaliser {
    /// Divides all rows by one standard deviation.
    fn uniform(mean: DVector<f64>, deviation: f64) -> Self {
        Self { factors: DVector::repeat(mean.len(), inverse(deviation)), mean }
    }

    /// Gives the first row's factor, unless the part is absent or constant.
    fn factor(&self) -> Option<f64> {
        self.factors.get(0).copied().filter(|&factor| factor > 0.0)
    }

    fn centred(&self, signal: &DMatrix<f64>, frame: usize) -> impl Iterator<Item = f64> {
        (0..self.mean.len()).map(move |axis| signal[(axis, frame)] - self.mean[axis])
    }
}

/// Gives the reciprocal of a standard deviation, or zero for a constant signal.
fn inverse(deviation: f64) -> f64 {
    if deviation > 1e-12 { deviation.recip() } else { 0.0 }
}

/// The normaliser of states, or of actions.
#[derive(Clone, Debug)]
pub(super) struct PartsNormaliser {
    position: PartNormaliser,
    rotation: PartNormaliser,
    gripper: PartNormaliser,
}

impl PartsNormaliser {
    /// Fits one factor for all axes of the position, and one for the rotation, so that turning the
    /// world changes nothing. `rotation_scale` takes the position's radius and the rotation's.
    fn fit<'a>(
        all: impl Iterator<Item = &'a Parts> + Clone,
        rotation_scale: impl Fn(f64, f64) -> f64,
    ) -> Self {
        let position = RowMoments::of(all.clone().map(|parts| &parts.position));
        let rotation = RowMoments::of(all.clone().map(|parts| &parts.rotation));
        let gripper = RowMoments::of(all.map(|parts| &parts.gripper));

        let length = position.radius();
        let angle = rotation_scale(length, rotation.radius());
        let gripper_factors = gripper.variance.zip_map(&gripper.mean, |variance, mean| {
            inverse(variance.sqrt().max(LEAST_GRIPPER * mean.abs()))
        });
        Self {
            position: PartNormaliser::uniform(position.mean, length),
            rotation: PartNormaliser::uniform(rotation.mean, angle),
            gripper: PartNormaliser { mean: gripper.mean, factors: gripper_factors },
        }
    }

    /// Appends one frame, normalised.
    pub fn push(&self, parts: &Parts, frame: usize, row: &mut Vec<f32>) {
        for (part, signal) in [
            (&self.position, &parts.position),
            (&self.rotation, &parts.rotation),
            (&self.gripper, &parts.gripper),
        ] {
            let values = part.centred(signal, frame).zip(part.factors.as_slice());
            row.extend(values.map(|(value, factor)| (value * factor) as f32));
        }
    }

    /// Appends one frame's position and rotation in their own units, but centred, so that `f32`
    /// keeps their digits.
    pub fn push_pose(&self, parts: &Parts, frame: usize, row: &mut Vec<f32>) {
        row.extend(self.position.centred(&parts.position, frame).map(|value| value as f32));
        row.extend(self.rotation.centred(&parts.rotation, frame).map(|value| value as f32));
    }
}

/// The normalisers of the states and of the actions. In both, a radian is worth the same distance.
pub(super) struct Normalisers {
    pub states: PartsNormaliser,
    pub actions: PartsNormaliser,
}

impl Normalisers {
    pub fn fit<'a>(episodes: impl IntoIterator<Item = &'a Motion>) -> Self {
        // Sum in an order that does not depend on the caller's.
        let episodes = Vec::from_iter(episodes);
        let order = canonical_order(&episodes);
        let ordered = order.iter().map(|&index| episodes[index]);

        // The states decide how many radians a unit of length is worth.
        let all_states = ordered.clone().map(|episode| &episode.states);
        let states = PartsNormaliser::fit(all_states, |_, angle| angle.max(LEAST_ROTATION));
        let factors = states.position.factor().zip(states.rotation.factor());
        let radians_per_length = factors.map(|(position, rotation)| position / rotation);

        // The actions' rotation is magnified no further than that.
        let all_actions = ordered.flat_map(|episode| &episode.actions);
        let actions = PartsNormaliser::fit(all_actions, |length, angle| {
            radians_per_length.map_or(angle, |ratio| angle.max(ratio * length))
        });
        Self { states, actions }
    }
}
