//! Brings somebody else's dataset to our conventions, as a mapping file describes it.

mod conventions;
mod dataset;
mod target_check;
mod trajectory;

pub use dataset::convert;
