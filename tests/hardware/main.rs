//! The drivers against independent software peers, which `.ci/run` installs. Without them these tests fail.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
mod conformance;
mod franka;
#[path = "../isolation/mod.rs"]
mod isolation;
mod overlap;
mod person;
mod rig;
mod teleoperation;
