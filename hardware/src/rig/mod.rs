//! A real rig as a backend: the arm, its cameras, and a person at a terminal who arranges and
//! judges.

mod backend;
mod handle;
mod labels;
mod matching;
mod person;
mod state;
mod terminal;

pub use backend::RealRig;
pub use terminal::restore_terminal;
