//! Walls before a joint's end, its speed limit and the edge of the workspace.
//!
//! They are brakes, and not springs: each acts only against motion that goes further out. So they
//! take energy out of the arm and never put any in, wherever it starts, and a hand can lead it back
//! in from anywhere without resistance.

use nalgebra::Vector3;

use crate::kinematics::Frames;
use crate::model::Joints;
use crate::pose;
use crate::setup::Setup;

/// The damping of a joint that is too near its end or too fast, in Nm s/rad for each Nm of its
/// rated torque.
const JOINT_DAMPING: f64 = 0.5;
/// The damping of a tool that leaves the workspace, in N s/m.
const WORKSPACE_DAMPING: f64 = 150.0;
/// The distance over which the workspace's damping sets in, in m.
const WORKSPACE_ONSET: f64 = 0.005;
/// The most that the workspace resists, in N. It is below the usual collision force, so that a hand
/// can overcome it.
const WORKSPACE_FORCE: f64 = 15.0;

impl Setup {
    /// Gives the torque of all walls. Its product with `velocities` is never positive. `frames` are
    /// those of `joints`.
    pub fn wall_torque(&self, frames: &Frames, joints: &Joints, velocities: &Joints) -> Joints {
        self.joint_walls(joints, velocities) + self.workspace_wall(frames, velocities)
    }

    /// Gives the torque that damps each joint's velocity beyond what is allowed.
    fn joint_walls(&self, joints: &Joints, velocities: &Joints) -> Joints {
        let intrusion = self.model.limit_intrusion(joints, self.limits.joint_margin);
        Joints::from_fn(|i, _| {
            let joint = &self.model.joints[i];
            let velocity = velocities[i];

            // Toward an end that is near, any speed is too much.
            let is_closing_in = intrusion[i] * velocity > 0.0;
            let allowed =
                if is_closing_in { 0.0 } else { joint.max_speed * self.limits.speed_share };

            // Damp only the excess.
            let excess = velocity - velocity.clamp(-allowed, allowed);
            -joint.max_torque * JOINT_DAMPING * excess
        })
    }

    /// Gives the torque that damps the tool's motion away from the workspace.
    fn workspace_wall(&self, frames: &Frames, velocities: &Joints) -> Joints {
        let excursion = self.limits.excursion(&frames.tool);
        if excursion == Vector3::zeros() {
            return Joints::zeros();
        }

        // Damp each axis along which the tool moves further out.
        let jacobian = frames.jacobian(&frames.tool);
        let tool_velocity = pose::linear(&(jacobian * velocities));
        let force = tool_velocity.zip_map(&excursion, |velocity, outside| {
            let onset = (outside * velocity.signum() / WORKSPACE_ONSET).clamp(0.0, 1.0);
            -WORKSPACE_DAMPING * onset * velocity
        });

        // Limit the force, and map it to the joints.
        let wrench = pose::join(force.cap_magnitude(WORKSPACE_FORCE), Vector3::zeros());
        jacobian.tr_mul(&wrench)
    }
}
