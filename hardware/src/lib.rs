//! A real rig: the Franka arm behind `Robot`, a person at a terminal as its workcell, cameras, and
//! a SpaceMouse and a VR controller as action sources.
//!
//! All but the rig file exists on Linux only, and has run only against software peers.

mod rig_file;

pub use rig_file::{RigCamera, RigFile};

#[cfg(target_os = "linux")]
mod devices;
#[cfg(target_os = "linux")]
pub mod doctor;
#[cfg(target_os = "linux")]
mod feed;
#[cfg(target_os = "linux")]
pub mod franka;
#[cfg(target_os = "linux")]
mod realtime;
#[cfg(target_os = "linux")]
mod rig;
#[cfg(target_os = "linux")]
mod spacemouse;
#[cfg(target_os = "linux")]
mod vr;

#[cfg(target_os = "linux")]
pub use {
    devices::{InputDevice, open_device},
    franka::{Franka, FrankaSettings},
    rig::{RealRig, restore_terminal},
    spacemouse::{Puck, SpaceMouse},
    vr::VrController,
};
