//! The figures that are drawn from many trials.

use serde::Serialize;
use showhow_teach::{StateSet, TrialResult};

use crate::Rate;

/// The share of trials that reached one stage.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StageRate {
    /// The stage.
    pub name: String,
    /// Over all trials.
    pub reached: f64,
}

/// A policy's results. Success counts only the final stage.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evaluation {
    /// Over all trials.
    #[serde(flatten)]
    pub overall: Rate,
    /// Over the demonstrations' range of states.
    pub in_distribution: Rate,
    /// Just outside it.
    pub out_of_distribution: Rate,
    /// In the task's order.
    pub stages: Vec<StageRate>,
    /// The robot's time in all trials.
    pub simulated_seconds: f64,
    /// In all trials.
    pub late_steps: usize,
    /// Trials that ended in one.
    pub reflexes: usize,
    /// Trials that a person stopped, or that ended in an error.
    pub cut_short: usize,
}

impl Evaluation {
    /// Sums up trials of a task with these stages.
    pub fn of(trials: &[TrialResult], stages: impl IntoIterator<Item = String>) -> Self {
        let within = |set| {
            Rate::of(
                trials.iter().filter(|trial| trial.state.set == set).map(|trial| trial.success),
            )
        };
        let reached = |stage: usize| {
            trials.iter().filter(|trial| trial.stages > stage).count() as f64
                / trials.len().max(1) as f64
        };
        Self {
            overall: Rate::of(trials.iter().map(|trial| trial.success)),
            in_distribution: within(StateSet::InDistribution),
            out_of_distribution: within(StateSet::OutOfDistribution),
            stages: stages
                .into_iter()
                .enumerate()
                .map(|(stage, name)| StageRate { name, reached: reached(stage) })
                .collect(),
            simulated_seconds: trials.iter().map(|trial| trial.seconds).sum(),
            late_steps: trials.iter().map(|trial| trial.late_steps).sum(),
            reflexes: trials.iter().filter(|trial| trial.reflex.is_some()).count(),
            cut_short: trials.iter().filter(|trial| trial.cut_short.is_some()).count(),
        }
    }
}
