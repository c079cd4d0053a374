//! What is kept of each trial.

use serde::{Deserialize, Serialize};

use super::trial::Trial;
use crate::initial_state::InitialState;

/// The most points kept of a path.
const PATH_POINTS: usize = 50;

/// Positions of the tool, m.
pub type ToolPath = Vec<[f32; 3]>;

/// Few enough evenly spaced points to draw, the last included.
pub fn thin(path: ToolPath) -> ToolPath {
    path.iter()
        .step_by(path.len().div_ceil(PATH_POINTS).max(1))
        .chain(path.last())
        .copied()
        .collect()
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
    pub path: ToolPath,
}

impl From<Trial> for TrialResult {
    fn from(Trial { state, trajectory, late_steps, cut_short }: Trial) -> Self {
        let path = thin(
            trajectory
                .observations()
                .map(|seen| seen.robot.pose.translation.vector.cast::<f32>().into())
                .collect(),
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
