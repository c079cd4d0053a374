//! The features that learning uses, and what an action means.

use serde::{Deserialize, Serialize};

/// The robot's own state.
pub const STATE: &str = "observation.state";
/// The state of the objects around it.
pub const ENVIRONMENT_STATE: &str = "observation.environment_state";
/// A camera's feature is this and its name.
pub const CAMERA_PREFIX: &str = "observation.images.";
/// What was done.
pub const ACTION: &str = "action";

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

    /// Without a sidecar, action names that are all among the state's mean absolute targets.
    pub(crate) fn from_names(action: Option<Vec<String>>, state: Option<Vec<String>>) -> Self {
        let matched = action.zip(state).and_then(|(action, state)| {
            action.iter().map(|name| state.iter().position(|other| other == name)).collect::<Option<Vec<_>>>()
        });
        matched.map_or(Self::Undeclared, |state_columns| Self::StateTarget { state_columns })
    }
}
