//! Episodes on disk as LeRobot v3.0 folders, with their provenance, written so that a crash loses nothing finished.

mod catalogue;
mod draft;
pub mod durable;
mod episode;
mod error;
mod info;
mod layout;
mod mix;
mod provenance;
mod reader;
mod sheet;
mod stats;
mod table;
mod writer;

pub use draft::Draft;
pub use episode::{Episode, Matrix};
pub use error::DatasetError;
pub use info::{Description, Feature};
pub use layout::{ACTION, ActionMeaning, ENVIRONMENT_STATE, STATE};
pub use mix::{Share, check_alike, join, mix};
pub use provenance::{Effort, FORMAT_VERSION, Outcome, Provenance, ReplayRecord, Sidecar};
pub use reader::Dataset;
pub use sheet::Sheet;
pub use writer::Writer;
