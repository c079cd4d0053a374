//! Policies that give chunks of actions, and how they become action sources.

mod chunk;
mod predict;
mod source;
mod spec;

pub use chunk::{Anchor, Chunk, stored_command};
pub use predict::{Blindfolded, Delayed, ObservationWindow, Policy};
pub use source::PolicySource;
pub use spec::PolicySpec;
