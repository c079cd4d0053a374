//! Statistics, figures and reports.

mod figures;
mod report;
mod statistics;
mod trials;

pub use report::{ConditionResult, Report, ScenarioResult};
pub use statistics::Rate;
pub use trials::{Evaluation, Path, TrialResult, thin};
