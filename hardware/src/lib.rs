//! A real rig: the Franka arm behind `Robot`, a person at a terminal as its workcell, cameras, and a SpaceMouse and a VR
//! controller as action sources.
//!
//! It exists on Linux only, and has run only against software peers.
#![cfg(target_os = "linux")]

pub mod doctor;
mod feed;
pub mod franka;
mod realtime;
mod spacemouse;
mod station;
mod vr;

pub use franka::{Franka, FrankaSettings};
pub use spacemouse::{Puck, SpaceMouse};
pub use station::{Station, restore_terminal};
pub use vr::VrController;
