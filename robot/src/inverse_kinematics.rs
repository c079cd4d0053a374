//! Bounded damped least squares, with limit avoidance in the null space.

use nalgebra::Matrix6;

use crate::{ArmModel, Joints, Pose, pose};

const ITERATIONS: usize = 12;
const TOLERANCE: f64 = 1e-7;
/// Squared damping: a constant part, and a part that grows with the squared error for unreachable targets.
const DAMPING: [f64; 2] = [1e-4, 0.1];
/// A joint closer than this to a limit is steered away through the null space, rad.
const AVOIDANCE_ZONE: f64 = 0.3;
/// Null-space step for each radian inside that zone, in one solve.
const AVOIDANCE_GAIN: f64 = 0.05;

impl ArmModel {
    /// The joints within `lower..=upper` that bring the tool closest to `target`, searching from `start`.
    ///
    /// Each iteration steps by `a + J' (J J' + λ² I)⁻¹ (e - J a)`, where `a` leads away from the limits.
    pub fn solve(&self, target: &Pose, start: &Joints, lower: &Joints, upper: &Joints) -> Joints {
        let mut joints = start.sup(lower).inf(upper);
        let mut avoidance = self.limit_intrusion(&joints, AVOIDANCE_ZONE) * -AVOIDANCE_GAIN;
        for _ in 0..ITERATIONS {
            let frames = self.frames(&joints);
            let error = pose::difference(target, &frames.tool);
            if error.norm() < TOLERANCE {
                break;
            }
            let damping = Matrix6::identity() * (DAMPING[0] + DAMPING[1] * error.norm_squared());
            let mut jacobian = frames.jacobian(&frames.tool);

            // A joint that presses against its bound is taken out, so that the others make up for it.
            let mut step = Joints::zeros();
            for _ in 0..7 {
                let Some(factors) = (jacobian * jacobian.transpose() + damping).cholesky() else {
                    return joints;
                };
                step = avoidance + jacobian.tr_mul(&factors.solve(&(error - jacobian * avoidance)));
                let blocked = |&i: &usize| {
                    (joints[i] <= lower[i] && step[i] < 0.0)
                        || (joints[i] >= upper[i] && step[i] > 0.0)
                };
                let Some(joint) = (0..7).find(blocked) else { break };
                jacobian.column_mut(joint).fill(0.0);
                avoidance[joint] = 0.0;
            }
            joints = (joints + step).sup(lower).inf(upper);
            avoidance = Joints::zeros();
        }
        joints
    }

    /// How far each joint has entered the last `zone` radians of its range: positive at the upper end.
    pub(crate) fn limit_intrusion(&self, joints: &Joints, zone: f64) -> Joints {
        Joints::from_fn(|i, _| {
            let [min, max] = self.joints[i].range;
            joints[i] - joints[i].clamp(min + zone, max - zone)
        })
    }
}
