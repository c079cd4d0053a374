//! The ground truth about the twin.

use nalgebra::Vector3;
use showhow_robot::{Joints, Pose};
use showhow_teach::Progress;

/// What the arm is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It holds its position.
    Idle,
    /// A client drives it.
    Moving,
    /// It has stopped itself with this error, and needs a recovery.
    Reflex(&'static str),
    /// The stop button is down.
    Stopped,
}

impl std::fmt::Display for Mode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Idle => write!(formatter, "idle"),
            Self::Moving => write!(formatter, "under a client's control"),
            Self::Reflex(error) => write!(formatter, "stopped by a reflex ({error})"),
            Self::Stopped => write!(formatter, "stopped by its button"),
        }
    }
}

/// The ground truth about the twin at one tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Status {
    /// The time on the arm's clock, in s.
    pub time: f64,
    /// What the arm is doing.
    pub mode: Mode,
    /// The joint angles, in rad.
    pub joints: Joints,
    /// The joint velocities, in rad/s.
    pub joint_speeds: Joints,
    /// The pose of the tool centre point.
    pub tool: Pose,
    /// The speed of the tool centre point, in m/s.
    pub tool_speed: f64,
    /// The client's torques, in Nm. They are zero without a client.
    pub commanded: Joints,
    /// The force that the arm exerts on the scene and on a person, in N. It is filtered as the
    /// arm's own estimate is.
    pub force: Vector3<f64>,
    /// The opening between the fingers, in m.
    pub gripper_width: f64,
    /// How far the task has come since the scene was arranged.
    pub progress: Progress,
}
