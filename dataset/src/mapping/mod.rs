//! A mapping file: what the columns of somebody else's dataset mean.

mod checks;
mod robosuite;
mod schema;

pub use schema::{ActionKind, Axes, Column, Columns, Frame, GripperColumn, Mapping, Side, Unit};
