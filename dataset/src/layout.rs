//! The features that learning uses, and what an action means.

use serde::{Deserialize, Serialize};
use showhow_base::statistics::mean;

use crate::matrix::Matrix;

/// The robot's own state.
pub const STATE: &str = "observation.state";
/// The state of the objects around it.
pub const ENVIRONMENT_STATE: &str = "observation.environment_state";
/// A camera's feature is this and its name.
pub const CAMERA_PREFIX: &str = "observation.images.";
/// The action that was taken at each frame.
pub const ACTION: &str = "action";

/// What openpi's examples call the state and the action.
const ORDINARY_NAMES: [(&str, &str); 2] = [(STATE, "state"), (ACTION, "actions")];

/// Gives the name under which a feature is stored, among features that `exist`.
pub(crate) fn stored_name(feature: &str, exists: impl Fn(&str) -> bool) -> &str {
    let stands_in =
        |&(usual, other): &(&str, &str)| usual == feature && !exists(usual) && exists(other);
    ORDINARY_NAMES.into_iter().find(stands_in).map_or(feature, |(_, other)| other)
}

/// Tells whether learning uses a feature of this name, so that it must be finite.
pub(crate) fn is_learned_from(name: &str) -> bool {
    name == ENVIRONMENT_STATE
        || ORDINARY_NAMES.iter().any(|&(usual, other)| name == usual || name == other)
}

/// How the `action` column relates to the state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ActionMeaning {
    /// Translation and rotation vector from the measured pose to the target, in the base frame,
    /// then the gripper (1 is closed). The state starts with that pose: its position, then two
    /// columns of its rotation matrix.
    PoseDelta,
    /// Absolute targets for these columns of the state.
    StateTarget {
        /// The state's column for each column of the action.
        state_columns: Vec<usize>,
    },
    /// A person moved the arm. There are no actions until the recording is replayed.
    Guided,
    /// Nothing says what the numbers mean.
    Undeclared,
}

impl ActionMeaning {
    /// Tells whether a state and an action of these widths have the columns that it refers to.
    pub fn fits(&self, state: usize, action: usize) -> bool {
        match self {
            Self::PoseDelta => state >= 9 && action == 7,
            Self::StateTarget { state_columns } => {
                state_columns.len() == action && state_columns.iter().all(|&column| column < state)
            }
            Self::Undeclared => action > 0,
            Self::Guided => false,
        }
    }

    /// Tells whether the numbers of some episodes agree that the actions are targets. A target is
    /// nearer to the state that follows it than to its own mean. That must hold in most columns
    /// that change at all. The action's `quaternion` columns have no vote, since their sign may
    /// flip from one frame to the next.
    pub(crate) fn agrees_with(&self, episodes: &[StatesAndActions], quaternion: &[usize]) -> bool {
        let Self::StateTarget { state_columns } = self else { return true };
        let mut votes = 0;
        let mut votes_in_favour = 0;
        for (action_column, &state_column) in state_columns.iter().enumerate() {
            if !quaternion.contains(&action_column)
                && let Some(is_target) = leads_state(episodes, action_column, state_column)
            {
                votes += 1;
                votes_in_favour += usize::from(is_target);
            }
        }
        votes == 0 || 2 * votes_in_favour > votes
    }

    /// Guesses the meaning without a sidecar. Action names that are all among the state's suggest
    /// absolute targets.
    pub(crate) fn from_names(action: Option<Vec<String>>, state: Option<Vec<String>>) -> Self {
        let Some((action, state)) = action.zip(state) else { return Self::Undeclared };
        let state_column = |name| state.iter().position(|other| other == name);
        match action.iter().map(state_column).collect() {
            Some(state_columns) => Self::StateTarget { state_columns },
            None => Self::Undeclared,
        }
    }
}

/// The state and the action at each frame of one episode.
pub(crate) struct StatesAndActions {
    pub states: Matrix,
    pub actions: Matrix,
}

/// Tells whether a column of the action is nearer to the state that follows it than to its own
/// mean. It gives `None` for a column that never changes.
fn leads_state(
    episodes: &[StatesAndActions],
    action_column: usize,
    state_column: usize,
) -> Option<bool> {
    // Pair each action with the next frame's state.
    let mut actions = Vec::new();
    let mut next_states = Vec::new();
    for episode in episodes {
        for (action, next_state) in episode.actions.rows().zip(episode.states.rows().skip(1)) {
            actions.push(f64::from(action[action_column]));
            next_states.push(f64::from(next_state[state_column]));
        }
    }
    if actions.iter().all(|&action| action == actions[0]) {
        return None;
    }

    // Compare the sums of squared distances.
    let mean_action = mean(&actions);
    let from_mean: f64 = actions.iter().map(|action| (action - mean_action).powi(2)).sum();
    let pairs = actions.iter().zip(&next_states);
    let from_state: f64 = pairs.map(|(action, next_state)| (action - next_state).powi(2)).sum();
    Some(from_state < from_mean)
}
