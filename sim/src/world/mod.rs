//! The physics: an arm driven by joint torques, among a scenario's bodies.

mod build_arm;
mod build_scene;
mod colliders;
mod contacts;
mod convert;
mod joints;
mod physics;
mod snapshot;
mod solids;

pub(crate) use colliders::Owner;
pub(crate) use contacts::Overlap;
pub use physics::{ExertedWrenches, World};
pub use snapshot::{BodyState, Snapshot};
pub(crate) use solids::{Solid, Solids};
