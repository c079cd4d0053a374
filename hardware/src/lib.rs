//! Drivers for a real rig: the Franka arm behind `Robot`, and a SpaceMouse and a VR controller as action sources.
//!
//! They exist on Linux only, and have run only against software peers.
#![cfg(target_os = "linux")]

pub mod franka;
mod spacemouse;
mod vr;

pub use franka::{Franka, FrankaSettings};
pub use spacemouse::{Puck, SpaceMouse};
pub use vr::VrController;
