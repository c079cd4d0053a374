//! The [`Robot`] seam, and the control code that every backend behind it shares.
//!
//! Units are SI, z is up, and poses are those of the tool centre point in the base frame.

mod controller;
mod dynamics;
mod inverse_kinematics;
mod kinematics;
mod limits;
mod model;
mod payload;
mod plan;
pub mod pose;
mod robot;
pub mod trajectory;
mod walls;

pub use controller::{Controller, Gains};
pub use dynamics::GRAVITY;
pub use kinematics::{Frames, Jacobian};
pub use limits::SafetyLimits;
pub use model::{ArmModel, GripperModel, Inertia, Joint, Joints};
pub use payload::Payload;
pub use pose::{Delta, Pose, Wrench};
pub use robot::{Command, Gripper, Motion, Robot, RobotError, RobotState, Setup};
