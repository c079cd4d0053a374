//! Hinges and slides as rapier's joints, which move about or along their own x axis.

use std::f64::consts::PI;

use nalgebra::{UnitQuaternion, Vector3};
use rapier3d::prelude::{GenericJoint, GenericJointBuilder, JointAxesMask, JointAxis};
use showhow_robot::Pose;
use showhow_scenarios::JointKind;

use super::convert;

/// Makes a joint along or about `axis` of the child, whose frame at zero is `origin` in the
/// parent's.
pub fn single_axis_joint(
    kind: JointKind,
    origin: &Pose,
    axis: &Vector3<f64>,
    range: Option<[f64; 2]>,
) -> GenericJoint {
    // Turn x onto the axis. An axis opposite to x has no shortest rotation.
    let half_turn = UnitQuaternion::from_scaled_axis(Vector3::z() * PI);
    let x_to_axis = UnitQuaternion::rotation_between(&Vector3::x(), axis).unwrap_or(half_turn);
    let joint_frame = Pose::from_parts(Default::default(), x_to_axis);

    let locked_axes = if kind == JointKind::Slide {
        JointAxesMask::LOCKED_PRISMATIC_AXES
    } else {
        JointAxesMask::LOCKED_REVOLUTE_AXES
    };
    let mut joint = GenericJointBuilder::new(locked_axes)
        .local_frame1(convert::pose(&(origin * joint_frame)))
        .local_frame2(convert::pose(&joint_frame))
        .build();
    if let Some(range) = range {
        joint.set_limits(free_axis(kind), range.map(|end| end as f32));
    }
    joint
}

/// Gives the one axis in which a joint of this kind moves.
pub fn free_axis(kind: JointKind) -> JointAxis {
    if kind == JointKind::Slide { JointAxis::LinX } else { JointAxis::AngX }
}
