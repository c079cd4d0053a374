//! The ground truth about a scene.

use nalgebra::{Vector3, Vector6};
use showhow_robot::Pose;

/// The ground truth about one body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyState {
    /// The body's pose in the base frame.
    pub pose: Pose,
    /// The position of the body's joint, or zero if it has none.
    pub joint: f64,
    /// The linear velocity, then the angular velocity.
    pub velocity: Vector6<f64>,
    /// The force with which each part of the arm presses on the body, in N.
    pub pressed_by: [f64; 10],
    /// The sum of the arm's forces on the body, in N.
    pub force: Vector3<f64>,
}

/// The ground truth about a scene at one instant.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The pose of the tool centre point.
    pub tool: Pose,
    /// The opening between the fingers, in m.
    pub gripper_width: f64,
    /// The state of each body, in the scenario's order.
    pub bodies: Vec<BodyState>,
}

impl Snapshot {
    pub(crate) fn body_poses(&self) -> Vec<Pose> {
        self.bodies.iter().map(|body| body.pose).collect()
    }
}
