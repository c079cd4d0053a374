//! Walls before a joint's end, its speed limit and the edge of the workspace.
//!
//! They are brakes, and not springs: each acts only against motion that goes further out. So they take energy out of the
//! arm and never put any in, wherever it starts, and a hand can lead it back in from anywhere without resistance.

use nalgebra::Vector3;

use crate::{Frames, Joints, Setup, pose};

/// The damping of a joint that is too near its end or too fast, in Nm s/rad for each Nm of its rated torque.
const JOINT_DAMPING: f64 = 0.5;
/// The damping of a tool that leaves the workspace, N s/m.
const WORKSPACE_DAMPING: f64 = 150.0;
/// That damping sets in over this distance, m.
const WORKSPACE_ONSET: f64 = 0.005;
/// The most that the workspace resists, N. It is below the usual collision force, so that a hand can overcome it.
const WORKSPACE_FORCE: f64 = 15.0;

impl Setup {
    /// The torque of all walls. Its product with `speeds` is never positive. `frames` are those of `joints`.
    pub fn wall_torque(&self, frames: &Frames, joints: &Joints, speeds: &Joints) -> Joints {
        self.joint_walls(joints, speeds) + self.workspace_wall(frames, speeds)
    }

    fn joint_walls(&self, joints: &Joints, speeds: &Joints) -> Joints {
        let intrusion = self.model.limit_intrusion(joints, self.limits.joint_margin);
        Joints::from_fn(|i, _| {
            // Toward an end that is near, any speed is too much.
            let joint = &self.model.joints[i];
            let allowed = if intrusion[i] * speeds[i] > 0.0 {
                0.0
            } else {
                joint.max_speed * self.limits.speed_share
            };
            let excess = speeds[i] - speeds[i].clamp(-allowed, allowed);
            -joint.max_torque * JOINT_DAMPING * excess
        })
    }

    fn workspace_wall(&self, frames: &Frames, speeds: &Joints) -> Joints {
        let excursion = self.limits.excursion(&frames.tool);
        if excursion == Vector3::zeros() {
            return Joints::zeros();
        }
        let jacobian = frames.jacobian(&frames.tool);
        let force = pose::linear(&(jacobian * speeds)).zip_map(&excursion, |speed, outside| {
            let onset = (outside * speed.signum() / WORKSPACE_ONSET).clamp(0.0, 1.0);
            -WORKSPACE_DAMPING * onset * speed
        });
        jacobian.tr_mul(&pose::join(force.cap_magnitude(WORKSPACE_FORCE), Vector3::zeros()))
    }
}
