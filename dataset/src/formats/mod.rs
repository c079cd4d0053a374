//! Other tools' formats, with one module for each.

pub mod csv;
mod csv_header;
mod csv_heading;
pub mod lerobot_v2;
pub mod robomimic;
mod robomimic_schema;
