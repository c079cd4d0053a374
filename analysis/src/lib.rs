//! Quality metrics, statistics, figures and the parts of a page.

pub mod figures;
pub mod metrics;
pub mod page;
pub mod ranks;
mod rate;
pub mod statistics;
mod trials;
pub mod words;

pub use rate::{Rate, success_over_replicates};
pub use statistics::Estimate;
pub use trials::Evaluation;
