//! Learns letters from people with Gaussian mixtures and their regression, and writes them with an
//! arm.
//!
//! On the paper, lengths are in millimetres and y is up, as in the field's data. The arm's side is
//! in SI units.

mod alphabet;
mod answers;
pub mod comparison;
mod corpus;
mod error;
mod files;
mod layout;
mod letter;
pub mod measures;
pub mod mixture;
mod pace;
pub mod pages;
pub mod pen;
pub mod reports;
mod settings;
mod strokes;
pub mod templates;
mod training_set;
mod writer;
mod writing;

pub use alphabet::Alphabet;
pub use corpus::{Corpus, Demonstration, Pressing};
pub use error::HandwritingError;
pub use files::{character_named, name_of};
pub use layout::lay_out;
pub use letter::Letter;
pub use settings::{Channels, Phase, Settings};
pub use strokes::LiftRule;
pub use training_set::TrainingSet;
pub use writer::simulated_writers;
pub use writing::{FORCE, Point, RATE, Stroke, TIME, Writing};
