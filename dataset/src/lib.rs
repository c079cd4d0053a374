//! Episodes on disk as LeRobot v3.0 folders, with their provenance, written so that a crash loses nothing finished.

mod columns;
mod convert;
mod episode;
mod episode_index;
mod error;
mod extras;
mod formats;
mod info;
mod layout;
pub mod mapping;
mod mix;
mod picture;
pub mod pose_columns;
mod provenance;
mod reader;
mod rotation;
mod staged;
mod stats;
mod table;
mod tasks;
pub mod video;
mod video_clips;
mod writer;

pub use columns::{Columns, ready_mapping};
pub use episode::{Episode, Matrix};
pub use error::DatasetError;
pub use formats::csv::{CsvTable, to_csv};
pub use formats::lerobot_v2::write_v2_1;
pub use formats::robomimic::Robomimic;
pub use info::{Description, Feature};
pub use layout::{ACTION, ActionMeaning, CAMERA_PREFIX, ENVIRONMENT_STATE, STATE};
pub use mix::{Share, check_alike, join, mix};
pub use picture::Image;
pub use provenance::{Effort, FORMAT_VERSION, Outcome, Provenance, ReplayRecord, Sidecar};
pub use reader::Dataset;
pub use staged::StagedDataset;
pub use writer::Writer;

pub use convert::convert;
pub use mix::apportion;
pub use rotation::RotationForm;
