//! The [`Robot`] seam, and the control code that every backend behind it shares.
//!
//! Units are SI, z is up, and poses are those of the tool centre point in the base frame.

mod controller;
mod dynamics;
mod inverse_kinematics;
mod kinematics;
mod limits;
mod model;
mod plan;
pub mod pose;
mod robot;
mod walls;

pub use controller::{Controller, Gains};
pub use dynamics::GRAVITY;
pub use kinematics::{Frames, Jacobian};
pub use limits::SafetyLimits;
pub use model::{ArmModel, Hand, Inertia, Joint, Joints};
pub use pose::{Delta, Pose, Wrench};
pub use robot::{Command, Gripper, Motion, Robot, RobotError, RobotState, Setup};
