//! Bounded damped least squares, with limit avoidance in the null space.

use nalgebra::Matrix6;

use crate::kinematics::Jacobian;
use crate::model::{ArmModel, Joints};
use crate::pose::{self, Delta, Pose};

const MAX_ITERATIONS: usize = 12;
/// The error at which the search ends, in m and rad.
const TOLERANCE: f64 = 1e-7;
/// The constant part of the squared damping λ².
const BASE_DAMPING: f64 = 1e-4;
/// The growth of λ² with the squared error, which steadies the search for an unreachable target.
const ERROR_DAMPING: f64 = 0.1;
/// A joint closer than this to a limit is steered away through the null space, in rad.
const AVOIDANCE_ZONE: f64 = 0.3;
/// The null-space step in one solve, for each radian inside the avoidance zone.
const AVOIDANCE_GAIN: f64 = 0.05;

impl ArmModel {
    /// Gives the joints within `lower..=upper` that bring the tool closest to `target`, searching
    /// from `start`.
    pub fn solve(&self, target: &Pose, start: &Joints, lower: &Joints, upper: &Joints) -> Joints {
        let clamp = |joints: &Joints| joints.sup(lower).inf(upper);
        let mut joints = clamp(start);
        let mut avoidance = self.limit_intrusion(&joints, AVOIDANCE_ZONE) * -AVOIDANCE_GAIN;
        for _ in 0..MAX_ITERATIONS {
            // Stop once the tool is there.
            let frames = self.frames(&joints);
            let error = pose::difference(target, &frames.tool);
            if error.norm() < TOLERANCE {
                break;
            }

            // Step toward the target, with the joints that do not press against a bound.
            let jacobian = frames.jacobian(&frames.tool);
            let is_blocked = |i: usize, step: f64| {
                (joints[i] <= lower[i] && step < 0.0) || (joints[i] >= upper[i] && step > 0.0)
            };
            let Some(step) = bounded_step(jacobian, &error, avoidance, is_blocked) else { break };
            joints = clamp(&(joints + step));

            // Only the first step steers away from the limits.
            avoidance = Joints::zeros();
        }
        joints
    }

    /// Gives how far each joint has entered the last `zone` radians of its range. It is positive at
    /// the upper end.
    pub(crate) fn limit_intrusion(&self, joints: &Joints, zone: f64) -> Joints {
        Joints::from_fn(|i, _| {
            let [min, max] = self.joints[i].range;
            joints[i] - joints[i].clamp(min + zone, max - zone)
        })
    }
}

/// Gives the step `a + J' (J J' + λ² I)⁻¹ (e - J a)`, where `a` leads away from the limits, or none
/// if the matrix cannot be factored. `is_blocked` takes a joint's index and its part of the step.
fn bounded_step(
    mut jacobian: Jacobian,
    error: &Delta,
    mut avoidance: Joints,
    is_blocked: impl Fn(usize, f64) -> bool,
) -> Option<Joints> {
    let damping = Matrix6::identity() * (BASE_DAMPING + ERROR_DAMPING * error.norm_squared());
    let mut step = Joints::zeros();
    for _ in 0..7 {
        // Solve with the joints that are left.
        let factors = (jacobian * jacobian.transpose() + damping).cholesky()?;
        let remaining_error = error - jacobian * avoidance;
        step = avoidance + jacobian.tr_mul(&factors.solve(&remaining_error));

        // Take out a blocked joint, so that the others make up for it.
        let Some(blocked) = (0..7).find(|&i| is_blocked(i, step[i])) else { break };
        jacobian.column_mut(blocked).fill(0.0);
        avoidance[blocked] = 0.0;
    }
    Some(step)
}
