//! Forward kinematics and Jacobians.

use nalgebra::{SMatrix, UnitQuaternion, Vector3};

use crate::{ArmModel, Joints, Pose, pose};

/// Maps joint speeds to a point's linear and angular velocity in the base frame.
pub type Jacobian = SMatrix<f64, 6, 7>;

/// Where every part of the arm is, in the base frame.
#[derive(Clone, Copy, Debug)]
pub struct Frames {
    /// Links 1 to 7.
    pub links: [Pose; 7],
    /// The flange.
    pub flange: Pose,
    /// The hand.
    pub hand: Pose,
    /// The tool centre point.
    pub tool: Pose,
}

impl ArmModel {
    /// Forward kinematics.
    pub fn frames(&self, joints: &Joints) -> Frames {
        let mut link = Pose::identity();
        let links = std::array::from_fn(|i| {
            link = link
                * self.joints[i].origin
                * UnitQuaternion::from_axis_angle(&Vector3::z_axis(), joints[i]);
            link
        });
        let flange = link * self.flange;
        let hand = flange * self.hand.mount;
        Frames {
            links,
            flange,
            hand,
            tool: hand * Pose::translation(0.0, 0.0, self.hand.tool_offset),
        }
    }
}

impl Frames {
    /// The axis of joint `index`, counted from 0.
    pub fn axis(&self, index: usize) -> Vector3<f64> {
        self.links[index].rotation * Vector3::z()
    }

    /// The Jacobian at the origin of `frame`, which moves with the last link.
    pub fn jacobian(&self, frame: &Pose) -> Jacobian {
        Jacobian::from_columns(&std::array::from_fn::<_, 7, _>(|i| {
            let axis = self.axis(i);
            pose::join(
                axis.cross(&(frame.translation.vector - self.links[i].translation.vector)),
                axis,
            )
        }))
    }
}
