//! The arm's firmware: its modes, its commands, its reflexes, and the controller that holds it
//! between motions.

mod commands;
mod firmware;
mod generator;
mod reflexes;
mod servo;
mod state;
mod wire;

pub use firmware::{ArmFirmware, ContactEstimate};
pub use state::arm_state;
