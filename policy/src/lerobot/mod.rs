//! LeRobot's diffusion checkpoints, in both directions. The weights have the same names and shapes
//! on both sides.

mod export;
mod format;
mod import;
mod statistics;

pub use export::export;
pub use import::import;
