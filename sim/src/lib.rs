//! A simulated Panda on rapier, its workcell, a simulated operator, and the twin.

mod backend;
mod cameras;
mod check;
mod hand;
mod judge;
mod operator;
mod plant;
mod robot;
mod sensors;
#[cfg(target_os = "linux")]
pub mod twin;
mod world;

pub use backend::{Handle, Simulation, Simulator};
pub use check::{Fault, Finding, Inspection};
pub use world::{BodyState, Snapshot, World};
