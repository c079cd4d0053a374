//! A checkpoint's files: `config.json`, the EMA weights, and the state from which training resumes.

mod config;
mod folder;
mod progress;
pub mod weights_file;

pub use config::{CONFIG_FILE, Config, FORMAT_VERSION};
pub use folder::{CheckpointFolder, WEIGHTS_FILE, earlier_weights_file, is_finished};
pub use progress::{Measurement, Progress};
