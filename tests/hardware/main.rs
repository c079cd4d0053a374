//! The drivers against independent software peers, which `.ci/run` installs. Without them these tests fail.
#![cfg(target_os = "linux")]

mod conformance;
mod franka;
mod isolation;
mod teleoperation;
