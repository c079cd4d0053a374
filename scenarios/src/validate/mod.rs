//! Checks a scenario's values and names, so that nothing later has to.

mod arm;
mod body;
mod rules;
mod scenario;
mod task;
