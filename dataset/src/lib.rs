//! Episodes on disk as LeRobot v3.0 folders, with their provenance, written so that a crash loses nothing finished.

mod catalogue;
mod draft;
pub mod durable;
mod episode;
mod error;
mod footage;
mod info;
mod layout;
mod mix;
mod older;
mod picture;
mod provenance;
mod reader;
mod robomimic;
mod sheet;
mod stats;
mod table;
pub mod video;
mod writer;

pub use draft::Draft;
pub use episode::{Episode, Matrix};
pub use error::DatasetError;
pub use info::{Description, Feature};
pub use layout::{ACTION, ActionMeaning, CAMERA_PREFIX, ENVIRONMENT_STATE, STATE};
pub use mix::{Share, check_alike, join, mix};
pub use older::write_v2_1;
pub use picture::Image;
pub use provenance::{Effort, FORMAT_VERSION, Outcome, Provenance, ReplayRecord, Sidecar};
pub use reader::Dataset;
pub use robomimic::Robomimic;
pub use sheet::{Sheet, to_csv};
pub use writer::Writer;
