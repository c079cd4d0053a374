//! Learns letters from people with Gaussian mixtures and their regression, and writes them with an arm.
//!
//! On the paper, lengths are in millimetres and y is up, as in the field's data. The arm's side is in SI units.

mod alphabet;
pub mod comparison;
mod files;
mod layout;
mod lesson;
mod letter;
pub mod measures;
pub mod mixture;
pub mod pen;
mod strokes;
pub mod templates;
mod writer;
mod writing;

pub use alphabet::Alphabet;
pub use files::{Corpus, Demonstration, Pressing, character_named, name_of};
pub use layout::lay_out;
pub use lesson::{Channels, Lesson, Phase, Settings};
pub use letter::Letter;
pub use strokes::LiftRule;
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

type Result<T, E = HandwritingError> = std::result::Result<T, E>;

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
