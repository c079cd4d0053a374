//! Forward kinematics and Jacobians.

use nalgebra::{SMatrix, UnitQuaternion, Vector3};

use crate::model::{ArmModel, Joints};
use crate::pose::{self, Pose};

/// Maps joint velocities to a point's linear and angular velocity in the base frame.
pub type Jacobian = SMatrix<f64, 6, 7>;

/// Where every part of the arm is, in the base frame.
#[derive(Clone, Copy, Debug)]
pub struct Frames {
    /// The poses of links 1 to 7.
    pub links: [Pose; 7],
    /// The pose of the flange.
    pub flange: Pose,
    /// The pose of the hand.
    pub hand: Pose,
    /// The pose of the tool centre point.
    pub tool: Pose,
}

impl ArmModel {
    /// Gives the pose of every part at these joint angles: the forward kinematics.
    pub fn frames(&self, joints: &Joints) -> Frames {
        // Walk outward from the base, turning each joint about its own z axis.
        let mut link = Pose::identity();
        let links = std::array::from_fn(|i| {
            let turn = UnitQuaternion::from_axis_angle(&Vector3::z_axis(), joints[i]);
            link = link * self.joints[i].origin * turn;
            link
        });

        // The rest is bolted to the last link.
        let flange = link * self.flange;
        let hand = flange * self.hand.mount;
        let tool = hand * Pose::translation(0.0, 0.0, self.hand.tool_offset);
        Frames { links, flange, hand, tool }
    }
}

impl Frames {
    /// Gives the axis of joint `index`, counted from 0.
    pub fn axis(&self, index: usize) -> Vector3<f64> {
        self.links[index].rotation * Vector3::z()
    }

    /// Gives the Jacobian at the origin of `frame`, which moves with the last link.
    pub fn jacobian(&self, frame: &Pose) -> Jacobian {
        let columns: [_; 7] = std::array::from_fn(|i| {
            let axis = self.axis(i);
            let lever = frame.translation.vector - self.links[i].translation.vector;
            pose::join(axis.cross(&lever), axis)
        });
        Jacobian::from_columns(&columns)
    }
}
