//! Demonstrations as CSV files: in the layout of Kenan et al., in that of their generated letters,
//! and in ours.

mod names;
mod points;
mod read;
mod takes;
mod write;

pub use names::{character_named, name_of};
