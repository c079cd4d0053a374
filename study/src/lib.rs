//! Studies, the search for a mix, and user studies: their files, their runs and their reports.
//!
//! A study sees a [`showhow_teach::Backend`] and what it can do, and never asks which one it has.

mod cells;
mod data;
mod effort;
pub mod file;
mod forecast;
mod graph;
mod halving;
mod phases;
mod protocol;
mod record;
pub mod report;
mod results;
mod run;
mod runner;
mod search;
mod slurm;
mod task;
pub mod user_study;

pub use effort::EffortEstimate;
pub use forecast::Forecast;
pub use graph::{CellKind, CellStatus};
pub use halving::Mix;
pub use phases::Phase;
pub use record::{ConditionSummary, Record};
pub use run::{PAGE, StudyRun, summarise};
pub use runner::Watch;
pub use search::{Confirmed, Search, SearchResult};
pub use slurm::Slurm;
pub use task::Task;
