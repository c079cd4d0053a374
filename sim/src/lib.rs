//! A simulated Panda on rapier, its workcell, a simulated operator, and the twin.
//!
//! From the inside out: a [`World`] is the bare physics, the plant adds sensors and a judge of the
//! task, and a [`Simulator`] puts the plant behind the `Robot` and `Workcell` seams.

mod backend;
mod cameras;
mod fault;
mod guiding_hand;
mod handle;
mod inspect;
mod judge;
mod model;
mod operator;
mod plant;
mod robot;
mod sensors;
#[cfg(target_os = "linux")]
pub mod twin;
mod world;

pub use backend::{Simulation, Simulator};
pub use fault::{Fault, FaultSummary};
pub use handle::Handle;
pub use inspect::Inspection;
pub use world::{BodyState, ExertedWrenches, Snapshot, World};
