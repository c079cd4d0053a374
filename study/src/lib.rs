//! Studies, the search for a mix, and user studies: their files, their runs and their reports.
//!
//! A [`file::Study`] expands into variants. Each replicate of a variant is a job: one policy to
//! collect for, train and evaluate. Every step of a job is stored in a cell, a folder named by a
//! hash of all that decides it, so that a rerun, a resume and a cluster job are the same thing.
//!
//! A study sees a [`showhow_teach::Backend`] and what it can do, and never asks which one it has.

mod cells;
mod data;
mod effort;
pub mod file;
mod forecast;
mod graph;
mod job;
mod phases;
mod plan;
mod pools;
mod probing;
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
mod watch;

pub use effort::{EffortEstimate, Resets};
pub use forecast::{Forecast, RunTime};
pub use graph::{CellKind, CellStatus};
pub use phases::Phase;
pub use probing::Probe;
pub use record::{ConditionSummary, Record};
pub use results::summarise;
pub use run::{PAGE, StudyRun};
pub use search::{Confirmed, Mix, Search, SearchResult};
pub use slurm::Slurm;
pub use task::Task;
pub use watch::Watch;
