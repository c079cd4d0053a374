//! A user study's answers, their analysis, and the report.

mod answers;
mod outcomes;
mod questions;
mod report;

pub use answers::{Answers, ModalityAnswers, Participant};
pub use outcomes::{Analysis, ModalitySummary, Outcome, Pair, Quality};
pub use questions::{PRACTICE, PREFERENCES, Question, TLX};
