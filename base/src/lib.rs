//! What every crate of showhow needs: seeds, progress, durable files and TOML loading.

pub mod checks;
mod choice;
pub mod console;
pub mod durable;
mod error;
pub mod hash;
mod monitor;
pub mod ordered;
mod seed;
pub mod statistics;
pub mod toml_file;

pub use error::FileError;
pub use monitor::{Interrupted, Monitor, Unwatched};
pub use seed::{Random, Seed};
pub use toml_file::Described;
