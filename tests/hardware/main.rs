//! The drivers against the twin, and against independent software peers that `.ci/run` installs.
//! Without those, their tests fail.
#![cfg(target_os = "linux")]

mod bench;
mod chaos;
#[path = "../common/mod.rs"]
mod common;
mod conformance;
mod franka;
#[path = "../isolation/mod.rs"]
mod isolation;
mod overlap;
mod person;
mod rehearsal;
mod rig;
mod safety;
mod teleoperation;
mod twin;
