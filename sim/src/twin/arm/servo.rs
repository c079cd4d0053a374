//! The 1 kHz loop: from the client's command, or the internal controller, to the motors' torques.

use franka::wire::f64s_to_f64;
use franka::wire::robot::v5::{MoveStatus, RobotCommand};
use showhow_robot::{Joints, Wrench};

use super::firmware::{ArmFirmware, BRAKING_TICKS};
use crate::twin::clock::TICK;
use crate::world::World;

/// The bandwidth of the internal position controller, in rad/s.
const BANDWIDTH: f64 = 50.0;
/// The time constant with which the arm brakes after a motion, in s.
const BRAKING_TIME: f64 = 0.015;
/// The hardest that a joint brakes, in rad/s².
const BRAKING_DECELERATION: f64 = 20.0;

impl ArmFirmware {
    /// Takes the client's command for this tick.
    pub fn follow(&mut self, command: &RobotCommand) {
        let end_effector = self.flange_to_end_effector();
        let Some(motion) = &mut self.motion else { return };
        motion.is_in_lockstep = true;
        if command.motion.motion_generation_finished != 0 {
            return self.end_motion(MoveStatus::Success);
        }

        // The generator runs under torque control too, and can trip a reflex there as well.
        let is_torque_controlled = motion.is_torque_controlled();
        let generator = &mut motion.generator;
        match generator.advance(&self.model, &end_effector, &self.reference, &command.motion) {
            Ok(next) => self.reference = next,
            Err(error) => return self.trip(error),
        }
        if is_torque_controlled {
            self.accept_torques(f64s_to_f64(&command.control.tau_J_d).into());
        }
    }

    /// Takes the client's torques, unless they are not finite, change too fast or are too large.
    fn accept_torques(&mut self, torques: Joints) {
        if !torques.norm().is_finite() {
            self.end_motion(MoveStatus::InputErrorAborted);
        } else if (torques - self.commanded).amax() > self.model.max_torque_rate * TICK + 1e-9 {
            self.trip("controller_torque_discontinuity");
        } else if (torques.abs() - self.model.per_joint(|joint| joint.max_torque)).max() > 0.0 {
            self.trip("tau_J_range_violation");
        } else {
            self.commanded = torques;
        }
    }

    /// Gives the motors' torques besides gravity's.
    ///
    /// The internal controller holds a position whatever the `unbalance` of a wrong payload. It
    /// gives way only when the arm `is_guided` by its buttons while the stop button is down.
    pub fn motor_torques(&mut self, world: &World, unbalance: &Wrench, is_guided: bool) -> Joints {
        if let Some(motion) = &self.motion
            && motion.is_torque_controlled()
            && motion.generator.has_begun
        {
            return self.commanded;
        }

        // Choose the accelerations: yield to a hand, brake, or track the reference.
        let velocities = world.joint_velocities();
        let accelerations = if is_guided && self.is_button_down {
            self.braking_ticks_left = BRAKING_TICKS;
            -velocities
        } else if self.braking_ticks_left > 0 {
            -velocities / BRAKING_TIME.max(velocities.amax() / BRAKING_DECELERATION)
        } else {
            self.tracking_accelerations(world)
        };

        // While the arm brakes, the reference follows it, so that it is held where it stops.
        if self.braking_ticks_left > 0 {
            self.braking_ticks_left -= 1;
            self.hold_at(world.joints());
        }

        // Solve the inverse dynamics, and clamp to what the motors can give.
        let frames = world.frames();
        let torques = self.model.mass_times(frames, &self.links, &accelerations)
            + frames.coriolis(&self.links, velocities)
            + self.model.per_joint(|joint| joint.damping).component_mul(velocities)
            - frames.jacobian(&frames.tool).tr_mul(unbalance);
        let rated = self.model.per_joint(|joint| joint.max_torque);
        torques.sup(&-rated).inf(&rated)
    }

    /// Gives the critically damped law `ddq = ddq_d + 2 ω (dq_d - dq) + ω² (q_d - q)`.
    fn tracking_accelerations(&self, world: &World) -> Joints {
        let position_error = self.reference.joints - world.joints();
        let velocity_error = self.reference.velocities - world.joint_velocities();
        self.reference.accelerations
            + velocity_error * 2.0 * BANDWIDTH
            + position_error * BANDWIDTH.powi(2)
    }

    /// Gives the torques with which the motors carry the arm.
    pub(super) fn gravity_torques(&self, world: &World) -> Joints {
        world.frames().gravity(&self.links)
    }
}
