//! Quality metrics, statistics, figures and reports.

pub mod figures;
pub mod metrics;
pub mod page;
pub mod people;
pub mod ranks;
mod rate;
pub mod statistics;
pub mod study;
mod trials;
pub mod words;

pub use rate::{Rate, success_over_replicates};
pub use statistics::Estimate;
pub use trials::{Evaluation, Path, TrialResult, thin};
