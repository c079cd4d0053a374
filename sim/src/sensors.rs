//! The arm's wrench estimate and the wrist sensor, with the flaws of real ones.

use showhow_base::Random;
use showhow_robot::{Frames, Joints, Wrench, pose};

/// The time constant of the low-pass filter on both readings, in s.
const FILTER_TIME: f64 = 0.015;
/// The size of the model error in each joint's torque, in Nm. It makes a pose-dependent bias of
/// about 2 N.
const TORQUE_BIAS: [f64; 7] = [0.6, 0.6, 0.6, 0.6, 0.1, 0.1, 0.05];
/// The estimate is exactly zero where the manipulability `sqrt(det(J Jᵀ))` is below this.
const MIN_MANIPULABILITY: f64 = 0.005;
const ESTIMATE_NOISE: WrenchNoise = WrenchNoise { force: 0.15, torque: 0.02 };
const WRIST_SENSOR_NOISE: WrenchNoise = WrenchNoise { force: 0.05, torque: 0.002 };

/// Gaussian noise on a wrench.
struct WrenchNoise {
    /// The standard deviation of each force, in N.
    force: f64,
    /// The standard deviation of each torque, in Nm.
    torque: f64,
}

impl WrenchNoise {
    fn sample(&self, random: &mut Random) -> Wrench {
        pose::join(random.normal3() * self.force, random.normal3() * self.torque)
    }
}

/// The filtered true wrenches, from which the noisy readings are made.
#[derive(Clone, Debug, Default)]
pub(crate) struct WrenchSensors {
    at_wrist: Wrench,
    at_joints: Wrench,
}

impl WrenchSensors {
    /// Filters the true wrenches of one step: what the hand exerts, and what the whole arm does.
    pub fn update(&mut self, at_wrist: &Wrench, at_joints: &Wrench, period: f64) {
        let weight = period / (FILTER_TIME + period);
        self.at_wrist = self.at_wrist.lerp(at_wrist, weight);
        self.at_joints = self.at_joints.lerp(at_joints, weight);
    }

    /// Gives the true wrench that the whole arm exerts, filtered.
    pub fn exerted(&self) -> &Wrench {
        &self.at_joints
    }

    /// Gives each joint's estimate of the torque that it exerts on the surroundings, as if every
    /// contact were on the last link.
    pub fn estimate_joint_torques(&self, frames: &Frames, joints: &Joints) -> Joints {
        frames.jacobian(&frames.tool).tr_mul(&self.at_joints) + torque_bias(joints)
    }

    /// Gives the arm's estimate of the wrench that it exerts: `F + (J Jᵀ)⁻¹ J τ_bias + noise`.
    pub fn estimate_wrench(&self, frames: &Frames, joints: &Joints, random: &mut Random) -> Wrench {
        let jacobian = frames.jacobian(&frames.tool);
        if let Some(factors) = (jacobian * jacobian.transpose()).cholesky()
            && factors.determinant().sqrt() > MIN_MANIPULABILITY
        {
            let bias = factors.solve(&(jacobian * torque_bias(joints)));
            self.at_joints + bias + ESTIMATE_NOISE.sample(random)
        } else {
            Wrench::zeros()
        }
    }

    /// Reads a wrist sensor whose offset, and the hand's own weight and inertia, have been
    /// calibrated out.
    pub fn read_wrist_sensor(&self, random: &mut Random) -> Wrench {
        self.at_wrist + WRIST_SENSOR_NOISE.sample(random)
    }
}

/// Gives the model error in each joint's torque, which varies smoothly with the posture.
fn torque_bias(joints: &Joints) -> Joints {
    Joints::from_fn(|i, _| TORQUE_BIAS[i] * (2.0 * joints[i] + i as f64).sin())
}
