//! A simulated Panda on rapier, its workcell, and a simulated operator.

mod backend;
mod cameras;
mod check;
mod hand;
mod judge;
mod operator;
mod robot;
mod sensors;
mod world;

pub use backend::{Handle, Simulator};
pub use check::{Fault, Finding, Inspection};
pub use world::{BodyState, Snapshot, World};
