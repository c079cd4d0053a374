//! The corrections of the three methods that add one.

use nalgebra::Vector3;
use showhow_robot::{Delta, Setup, pose};

use super::Recording;
use crate::Trajectory;

/// An estimated force above this is contact, N. The estimate's bias stays below it.
const CONTACT_FORCE: f64 = 5.0;
/// The gain is above 1, since a springy object takes up only part of a correction.
const LEARNING_GAIN: f64 = 2.0;
/// The standard deviation of the zero-phase Gaussian filter, s.
const SMOOTHING_TIME: f64 = 0.2;

/// Gives `lambda * (demo[t + 1] - p0[t + 1])`, where `p0` is the plain pass.
pub(super) fn compensate(recording: &Recording, plain: &Trajectory, lambda: f64) -> Vec<Delta> {
    let mut corrections: Vec<Delta> =
        recording.errors(plain).iter().map(|error| error * lambda).collect();
    corrections.resize(recording.poses.len() - 1, Delta::zeros());
    corrections
}

/// Gives the offsets at which the controller exerts the recorded wrench.
pub(super) fn from_sensor(recording: &Recording, setup: &Setup) -> Vec<Delta> {
    let recorded = recording.joints.iter().zip(recording.wrist_wrenches.iter().flatten()).skip(1);
    recorded
        .map(|(joints, wrench)| setup.gains.compliance(&setup.model.frames(joints)) * wrench)
        .collect()
}

/// One step of iterative learning control: `c + Q(gain * error)` where the pass was in contact,
/// within the force limit. `None` if it touched nothing, since another pass would then be the same.
pub(super) fn learn(
    recording: &Recording,
    pass: &Trajectory,
    previous: &[Delta],
    setup: &Setup,
    force_limit: f64,
) -> Option<Vec<Delta>> {
    let forces: Vec<Vector3<f64>> =
        pass.observations().skip(1).map(|it| pose::linear(&it.robot.wrench)).collect();
    if forces.iter().all(|force| force.norm() <= CONTACT_FORCE) {
        return None;
    }

    // Push further wherever the pass was in contact.
    let mut updates = vec![Delta::zeros(); previous.len()];
    for (step, (error, force)) in recording.errors(pass).iter().zip(&forces).enumerate() {
        if force.norm() > CONTACT_FORCE {
            updates[step] = pose::join(pose::linear(error) * LEARNING_GAIN, Vector3::zeros());
        }
    }

    // The worst case is a rigid object that holds the tool at the recorded pose, so that the whole
    // offset becomes force.
    let bounded = |(step, (previous, update)): (usize, (&Delta, Delta))| {
        let correction = previous + update;
        let compliance = setup.gains.compliance(&setup.model.frames(&recording.joints[step + 1]));
        let force = compliance
            .cholesky()
            .map_or(f64::INFINITY, |factors| pose::linear(&factors.solve(&correction)).norm());
        correction * (force_limit / force).min(1.0)
    };
    let updates = smooth(&updates, SMOOTHING_TIME / setup.action_period);
    let corrections: Vec<Delta> = previous.iter().zip(updates).enumerate().map(bounded).collect();
    Some(smooth(&corrections, SMOOTHING_TIME / setup.action_period / 2.0))
}

/// A symmetric Gaussian filter of `deviation` samples, with zeros beyond the ends.
fn smooth(values: &[Delta], deviation: f64) -> Vec<Delta> {
    let reach = (4.0 * deviation).ceil() as usize;
    let weights: Vec<f64> =
        (0..=reach).map(|distance| (-0.5 * (distance as f64 / deviation).powi(2)).exp()).collect();
    let total = 2.0 * weights.iter().sum::<f64>() - weights[0];
    let filtered = |at: usize| {
        (at.saturating_sub(reach)..values.len().min(at + reach + 1))
            .map(|other| values[other] * weights[other.abs_diff(at)])
            .sum::<Delta>()
            / total
    };
    (0..values.len()).map(filtered).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_filter_has_no_lag_and_unit_gain() {
        let mut impulse = vec![Delta::zeros(); 41];
        impulse[20].x = 1.0;
        let response = smooth(&impulse, 3.0);
        assert!((response.iter().sum::<Delta>().x - 1.0).abs() < 1e-12);
        assert!((0..20).all(|at| response[at] == response[40 - at] && response[at].x <= response[at + 1].x));
    }
}
