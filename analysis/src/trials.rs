//! The figures that are drawn from many trials.

use serde::Serialize;
use showhow_teach::{StateSet, TrialResult};

use crate::rate::Rate;

/// The share of trials that reached one stage.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StageRate {
    /// The stage's name.
    pub name: String,
    /// The share of all trials that reached it.
    pub reached: f64,
}

/// A policy's results. Success counts only the final stage.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evaluation {
    /// The success rate over all trials.
    #[serde(flatten)]
    pub overall: Rate,
    /// The success rate over the demonstrations' range of states.
    pub in_distribution: Rate,
    /// The success rate just outside the demonstrations' range of states.
    pub out_of_distribution: Rate,
    /// The share that reached each stage, in the task's order.
    pub stages: Vec<StageRate>,
    /// The robot's time in all trials.
    pub simulated_seconds: f64,
    /// The number of late steps in all trials.
    pub late_steps: usize,
    /// The number of trials that ended in one of the arm's safety reflexes.
    pub reflexes: usize,
    /// The number of trials that a person stopped, or that ended in an error.
    pub cut_short: usize,
}

impl Evaluation {
    /// Sums up trials of a task with these stages.
    pub fn of(trials: &[TrialResult], stages: impl IntoIterator<Item = String>) -> Self {
        let within = |set| {
            let started_there = trials.iter().filter(|trial| trial.state.set == set);
            Rate::of(started_there.map(|trial| trial.success))
        };
        let stage_rate = |(stage, name): (usize, String)| {
            let count = trials.iter().filter(|trial| trial.stages > stage).count();
            StageRate { name, reached: count as f64 / trials.len().max(1) as f64 }
        };
        Self {
            overall: Rate::of(trials.iter().map(|trial| trial.success)),
            in_distribution: within(StateSet::InDistribution),
            out_of_distribution: within(StateSet::OutOfDistribution),
            stages: stages.into_iter().enumerate().map(stage_rate).collect(),
            simulated_seconds: trials.iter().map(|trial| trial.seconds).sum(),
            late_steps: trials.iter().map(|trial| trial.late_steps).sum(),
            reflexes: trials.iter().filter(|trial| trial.reflex.is_some()).count(),
            cut_short: trials.iter().filter(|trial| trial.cut_short.is_some()).count(),
        }
    }
}
