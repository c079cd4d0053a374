//! The reflexes that trip on what the arm measures.

use showhow_robot::{Wrench, pose};

use super::firmware::{ArmFirmware, ContactEstimate};
use crate::twin::clock::TICK;
use crate::world::World;

/// The tool's speed limit, in m/s.
const MAX_TOOL_SPEED: f64 = 2.0;

impl ArmFirmware {
    /// Trips a reflex if a limit is passed. The wrench is checked as it is truly `exerted`, since
    /// the simulated estimate's bias grows without bound toward a singularity.
    pub fn check_reflexes(&mut self, world: &World, estimate: &ContactEstimate, exerted: &Wrench) {
        let joints = world.joints();
        let velocities = world.joint_velocities();
        let frames = world.frames();
        let tool_speed = pose::linear(&(frames.jacobian(&frames.tool) * velocities)).norm();

        // An arm that stands past the end of a joint's range may move back in, but not further out.
        let margin = self.model.joint_margin(joints);
        let is_leaving_range =
            margin < 0.0 && self.model.joint_margin(&(joints + velocities * TICK)) < margin - 1e-5;

        if is_leaving_range {
            self.trip("joint_position_limits_violation");
        } else if (velocities.abs() - self.model.per_joint(|joint| joint.max_speed)).max() > 0.0 {
            self.trip("joint_velocity_violation");
        } else if tool_speed > MAX_TOOL_SPEED {
            self.trip("cartesian_velocity_violation");
        } else if (exerted.abs() - self.collision.wrench).max() > 0.0 {
            self.trip("cartesian_reflex");
        } else if (estimate.torques.abs() - self.collision.joints).max() > 0.0 {
            self.trip("joint_reflex");
        }
    }
}
