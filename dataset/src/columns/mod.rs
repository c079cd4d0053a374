//! Guesses what the columns of somebody else's state or action hold.

mod names;
mod parts;
mod ready_mapping;

pub use parts::Columns;
pub use ready_mapping::ready_mapping;
