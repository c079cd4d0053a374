//! The stiffness and damping of the impedance controller.

use nalgebra::{Matrix6, SMatrix, Vector3, Vector6};
use serde::{Deserialize, Serialize};

use crate::kinematics::Frames;
use crate::model::Joints;
use crate::pose;

/// Settings of the torque law. The defaults are Polymetis's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gains {
    /// The stiffness Kx at the flange: linear in N/m, then angular in Nm/rad.
    pub cartesian_stiffness: [f64; 2],
    /// The damping Dx at the flange: linear in N s/m, then angular in Nm s/rad.
    pub cartesian_damping: [f64; 2],
    /// The stiffness Kq of each joint, in Nm/rad.
    pub joint_stiffness: Joints,
    /// The damping Dq of each joint, in Nm s/rad.
    pub joint_damping: Joints,
    /// The share of the target's velocity that is not damped, from 0 to 1. More cuts lag, and
    /// passes on more jitter.
    pub velocity_feed_forward: f64,
    /// The share of the dry friction that is added along the target's motion, from 0 to 1.
    pub friction_feed_forward: f64,
}

impl Default for Gains {
    fn default() -> Self {
        Self {
            cartesian_stiffness: [750.0, 15.0],
            cartesian_damping: [37.0, 2.0],
            joint_stiffness: [40.0, 30.0, 50.0, 25.0, 35.0, 25.0, 10.0].into(),
            joint_damping: [4.0, 6.0, 5.0, 5.0, 3.0, 2.0, 1.0].into(),
            velocity_feed_forward: 0.0,
            friction_feed_forward: 0.0,
        }
    }
}

/// Spreads a linear and an angular gain over the six axes.
pub(crate) fn diagonal([linear, angular]: [f64; 2]) -> Vector6<f64> {
    pose::join(Vector3::repeat(linear), Vector3::repeat(angular))
}

impl Gains {
    /// Gives the time by which the tool trails a target that moves steadily, in s. It is the
    /// damping over the stiffness.
    pub fn lag(&self) -> f64 {
        let [linear_damping, _] = self.cartesian_damping;
        let [linear_stiffness, _] = self.cartesian_stiffness;

        // A joint's gain acts on the tool through a lever of about half a metre.
        let damping = linear_damping + 4.0 * self.joint_damping.mean();
        let stiffness = linear_stiffness + 4.0 * self.joint_stiffness.mean();
        (1.0 - self.velocity_feed_forward) * damping / stiffness
    }

    /// Gives the compliance `J (J' Kx J + Kq)⁻¹ J'`, which maps the wrench that the tool exerts at
    /// rest to the target's offset from it.
    pub fn compliance(&self, frames: &Frames) -> Matrix6<f64> {
        // Add up the stiffness in joint space.
        let flange = frames.jacobian(&frames.flange);
        let cartesian = Matrix6::from_diagonal(&diagonal(self.cartesian_stiffness));
        let stiffness =
            flange.tr_mul(&(cartesian * flange)) + SMatrix::from_diagonal(&self.joint_stiffness);

        // Invert it, as seen from the tool.
        let Some(factors) = stiffness.cholesky() else { return Matrix6::zeros() };
        let tool = frames.jacobian(&frames.tool);
        tool * factors.solve(&tool.transpose())
    }
}
