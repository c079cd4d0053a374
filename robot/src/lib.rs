//! The [`Robot`] seam, and the control code that every backend behind it shares.
//!
//! Units are SI, z is up, and poses are those of the tool centre point in the base frame.
//!
//! A [`Command`] reaches the motors in two steps, neither of which allocates:
//!
//! 1. Once an action period, [`Setup::plan`] turns its pose target into a joint target within the
//!    [`SafetyLimits`].
//! 2. Once a control period, [`Controller::torque`] pulls the arm toward that joint target.

mod command;
mod controller;
mod dynamics;
mod error;
mod franka;
mod gains;
mod inertia;
mod inverse_kinematics;
mod kinematics;
mod limits;
mod model;
mod payload;
mod plan;
pub mod pose;
mod robot;
mod setup;
pub mod trajectory;
mod walls;

pub use command::{Command, Gripper, Motion};
pub use controller::Controller;
pub use dynamics::GRAVITY;
pub use error::RobotError;
pub use gains::Gains;
pub use inertia::Inertia;
pub use kinematics::{Frames, Jacobian};
pub use limits::SafetyLimits;
pub use model::{ArmModel, Braking, GripperModel, Joint, Joints};
pub use payload::Payload;
pub use pose::{Delta, Pose, Wrench};
pub use robot::{Robot, RobotState};
pub use setup::Setup;
