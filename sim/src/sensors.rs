//! The arm's wrench estimate and the wrist sensor, with the flaws of real ones.

use showhow_base::Random;
use showhow_robot::{Frames, Joints, Wrench, pose};

/// Both readings are filtered with this time constant, s.
const FILTER_TIME: f64 = 0.015;
/// The size of the model error in each joint's torque, Nm. It makes a pose-dependent bias of about 2 N.
const TORQUE_BIAS: [f64; 7] = [0.6, 0.6, 0.6, 0.6, 0.1, 0.1, 0.05];
/// The estimate is exactly zero where `sqrt(det(J J'))` is below this.
const SINGULAR: f64 = 0.005;
/// Standard deviations, N then Nm.
const ESTIMATE_NOISE: [f64; 2] = [0.15, 0.02];
const SENSOR_NOISE: [f64; 2] = [0.05, 0.002];

#[derive(Clone, Debug, Default)]
pub(crate) struct WrenchSensors {
    at_wrist: Wrench,
    at_joints: Wrench,
}

fn noise([force, torque]: [f64; 2], random: &mut Random) -> Wrench {
    pose::join(random.normal3() * force, random.normal3() * torque)
}

fn torque_bias(joints: &Joints) -> Joints {
    Joints::from_fn(|i, _| TORQUE_BIAS[i] * (2.0 * joints[i] + i as f64).sin())
}

impl WrenchSensors {
    /// Takes the true wrenches of one step: what the hand exerts, and what the whole arm does.
    pub fn feel(&mut self, at_wrist: &Wrench, at_joints: &Wrench, period: f64) {
        let share = period / (FILTER_TIME + period);
        self.at_wrist = self.at_wrist.lerp(at_wrist, share);
        self.at_joints = self.at_joints.lerp(at_joints, share);
    }

    /// The true wrench that the whole arm exerts, filtered.
    pub fn exerted(&self) -> &Wrench {
        &self.at_joints
    }

    /// The same as each joint estimates it, as if every contact were on the last link.
    pub fn joint_torques(&self, frames: &Frames, joints: &Joints) -> Joints {
        frames.jacobian(&frames.tool).tr_mul(&self.at_joints) + torque_bias(joints)
    }

    pub fn estimate(&self, frames: &Frames, joints: &Joints, random: &mut Random) -> Wrench {
        let jacobian = frames.jacobian(&frames.tool);
        let bias = torque_bias(joints);
        match (jacobian * jacobian.transpose()).cholesky() {
            Some(factors) if factors.determinant().sqrt() > SINGULAR => {
                self.at_joints + factors.solve(&(jacobian * bias)) + noise(ESTIMATE_NOISE, random)
            }
            _ => Wrench::zeros(),
        }
    }

    /// As from a sensor whose offset, and the hand's own weight and inertia, have been calibrated out.
    pub fn wrist(&self, random: &mut Random) -> Wrench {
        self.at_wrist + noise(SENSOR_NOISE, random)
    }
}
