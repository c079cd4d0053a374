//! What is kept of each trial, and the figures drawn from many.

use serde::{Deserialize, Serialize};
use showhow_teach::{InitialState, StateSet, Trial};

use crate::Rate;

/// The most points kept of a path.
const PATH_POINTS: usize = 50;

/// Positions of the tool, m.
pub type Path = Vec<[f32; 3]>;

/// Few enough evenly spaced points to draw, the last included.
pub fn thin(path: Path) -> Path {
    path.iter().step_by(path.len().div_ceil(PATH_POINTS).max(1)).chain(path.last()).copied().collect()
}

/// One trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialResult {
    /// Where it began.
    pub state: InitialState,
    /// How many stages it reached.
    pub stages: usize,
    /// Whether it reached the last.
    pub success: bool,
    /// How long it ran.
    pub seconds: f64,
    /// See [`Trial::late_steps`].
    #[serde(default)]
    pub late_steps: usize,
    /// The reflex that ended it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reflex: Option<String>,
    /// See [`Trial::cut_short`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut_short: Option<String>,
    /// Where the tool went.
    pub path: Path,
}

impl From<Trial> for TrialResult {
    fn from(Trial { state, trajectory, late_steps, cut_short }: Trial) -> Self {
        let path = thin(
            trajectory.observations().map(|seen| seen.robot.pose.translation.vector.cast::<f32>().into()).collect(),
        );
        Self {
            state,
            stages: trajectory.outcome.stages,
            success: trajectory.outcome.success,
            seconds: trajectory.seconds(),
            late_steps,
            reflex: trajectory.fault.filter(|_| cut_short.is_none()),
            cut_short,
            path,
        }
    }
}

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
        let within = |set| Rate::of(trials.iter().filter(|trial| trial.state.set == set).map(|trial| trial.success));
        let reached = |stage: usize| {
            trials.iter().filter(|trial| trial.stages > stage).count() as f64 / trials.len().max(1) as f64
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
