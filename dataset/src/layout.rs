//! The features that learning uses, and what an action means.

use serde::{Deserialize, Serialize};

use crate::Matrix;

/// The robot's own state.
pub const STATE: &str = "observation.state";
/// The state of the objects around it.
pub const ENVIRONMENT_STATE: &str = "observation.environment_state";
/// A camera's feature is this and its name.
pub const CAMERA_PREFIX: &str = "observation.images.";
/// What was done.
pub const ACTION: &str = "action";

/// What openpi's examples call the state and the action.
const ORDINARY_NAMES: [(&str, &str); 2] = [(STATE, "state"), (ACTION, "actions")];

/// The name under which a feature is stored, among features that `exist`.
pub(crate) fn stored_name(feature: &str, exists: impl Fn(&str) -> bool) -> &str {
    let stands_in =
        |&(usual, other): &(&str, &str)| usual == feature && !exists(usual) && exists(other);
    ORDINARY_NAMES.into_iter().find(stands_in).map_or(feature, |(_, other)| other)
}

/// Whether learning uses a feature of this name, so that it must be finite.
pub(crate) fn is_learned_from(name: &str) -> bool {
    name == ENVIRONMENT_STATE
        || ORDINARY_NAMES.iter().any(|&(usual, other)| name == usual || name == other)
}

/// How the `action` column relates to the state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ActionMeaning {
    /// Translation and rotation vector from the measured pose to the target, in the base frame, then the gripper
    /// (1 is closed). The state starts with that pose: its position, then two columns of its rotation matrix.
    PoseDelta,
    /// Absolute targets for these columns of the state.
    StateTarget {
        /// One for each column of the action.
        state_columns: Vec<usize>,
    },
    /// A person moved the arm. There are no actions until the recording is replayed.
    Guided,
    /// Nothing says what the numbers mean.
    Undeclared,
}

impl ActionMeaning {
    /// Whether a state and an action of these widths have the columns that it refers to.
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

    /// Whether the numbers of some episodes, each a state and an action, agree that the actions are targets. A target is
    /// nearer to the state that follows it than to its own mean. That must hold in most columns that change at all.
    /// The action's `quaternion` columns have no vote, since their sign may flip from one frame to the next.
    pub(crate) fn agrees_with(&self, episodes: &[(Matrix, Matrix)], quaternion: &[usize]) -> bool {
        let Self::StateTarget { state_columns } = self else { return true };
        let follows = |(column, &state_column): (usize, &usize)| {
            let pairs = episodes
                .iter()
                .flat_map(|(states, actions)| actions.rows().zip(states.rows().skip(1)));
            let pairs = Vec::from_iter(
                pairs.map(|(action, next)| [action[column], next[state_column]].map(f64::from)),
            );
            let mean = pairs.iter().map(|[action, _]| action).sum::<f64>() / pairs.len() as f64;
            let from_mean: f64 = pairs.iter().map(|[action, _]| (action - mean).powi(2)).sum();
            let from_state: f64 = pairs.iter().map(|[action, next]| (action - next).powi(2)).sum();
            pairs.iter().any(|[action, _]| *action != pairs[0][0]).then_some(from_state < from_mean)
        };
        let voters =
            state_columns.iter().enumerate().filter(|(column, _)| !quaternion.contains(column));
        let votes = Vec::from_iter(voters.filter_map(follows));
        votes.is_empty() || 2 * votes.iter().filter(|&&follows| follows).count() > votes.len()
    }

    /// Without a sidecar, action names that are all among the state's suggest absolute targets.
    pub(crate) fn from_names(action: Option<Vec<String>>, state: Option<Vec<String>>) -> Self {
        let matched = action.zip(state).and_then(|(action, state)| {
            action
                .iter()
                .map(|name| state.iter().position(|other| other == name))
                .collect::<Option<Vec<_>>>()
        });
        matched.map_or(Self::Undeclared, |state_columns| Self::StateTarget { state_columns })
    }
}
