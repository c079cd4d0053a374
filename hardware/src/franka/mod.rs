//! A Franka Panda or FR3 with its hand, behind [`showhow_robot::Robot`].
//!
//! The caller's thread solves the inverse kinematics, once for each action. The control thread only
//! follows the joint targets, with the controller that the simulator uses.

mod address;
mod arm;
mod control;
mod faults;
mod hand;
pub(crate) mod load;
mod servo;
mod settings;
mod way_home;

pub(crate) use address::host;
pub use address::is_twin;
pub use arm::Franka;
pub(crate) use control::model;
pub(crate) use faults::{fault, obstacle};
pub(crate) use hand::is_homed;
pub use servo::{GRACE, Link, Measured, Servo, ServoReport, Setpoint};
pub use settings::FrankaSettings;
