//! Learns letters from people with Gaussian mixtures and their regression, and writes them with an arm.
//!
//! On the paper, lengths are in millimetres and y is up, as in the field's data. The arm's side is in SI units.

mod alphabet;
pub mod comparison;
mod files;
mod layout;
mod letter;
pub mod measures;
pub mod mixture;
pub mod pages;
pub mod pen;
pub mod reports;
mod strokes;
pub mod templates;
mod training_set;
mod writer;
mod writing;

pub use alphabet::Alphabet;
pub use files::{Corpus, Demonstration, Pressing, character_named, name_of};
pub use layout::lay_out;
pub use letter::Letter;
pub use strokes::LiftRule;
pub use training_set::{Channels, Phase, Settings, TrainingSet};
pub use writer::simulated_writers;
pub use writing::{FORCE, Point, RATE, Stroke, TIME, Writing};

/// Each message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum HandwritingError {
    /// From a file.
    #[error(transparent)]
    File(#[from] showhow_dataset::DatasetError),
    /// From the rig.
    #[error(transparent)]
    Teach(#[from] showhow_teach::TeachError),
    /// The request cannot be carried out as it stands.
    #[error("{0}")]
    Refused(String),
}

impl From<showhow_base::FileError> for HandwritingError {
    fn from(error: showhow_base::FileError) -> Self {
        Self::File(error.into())
    }
}

impl From<showhow_base::Interrupted> for HandwritingError {
    fn from(error: showhow_base::Interrupted) -> Self {
        Self::Teach(error.into())
    }
}

type Result<T, E = HandwritingError> = std::result::Result<T, E>;
