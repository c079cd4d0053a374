//! What showhow stores beside LeRobot's own files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::layout::ActionMeaning;

/// The version of the sidecar and of the provenance files.
pub const FORMAT_VERSION: u32 = 1;
pub(crate) const SIDECAR: &str = "meta/showhow.json";

pub(crate) fn provenance_path(root: &Path, episode: usize) -> PathBuf {
    root.join(format!("meta/provenance/episode-{episode:06}.json"))
}

/// What holds for a whole dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sidecar {
    /// The [`FORMAT_VERSION`] that it was written with.
    pub format_version: u32,
    /// What the actions mean.
    pub action: ActionMeaning,
    /// The frame of the poses, where it is known.
    pub frame: Option<String>,
    /// The unit of each column of a feature, where it is known.
    pub units: BTreeMap<String, Vec<String>>,
    /// The whole scenario, so that its scene can be built again; null if unknown.
    pub scenario: Value,
    /// Whether frames were cut from the middle of episodes, so that their measured times have gaps.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pauses_cut: bool,
    /// The settings that made the dataset. Only the same settings may add to it.
    pub origin: Value,
}

/// How an episode ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// How many stages of the task were reached.
    pub stages: usize,
    /// Whether the task's last stage was reached.
    pub success: bool,
}

/// What an episode cost, with failed attempts and replays included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effort {
    /// The number of demonstrations begun.
    pub attempts: usize,
    /// The time spent demonstrating, in s.
    pub demonstration_seconds: f64,
    /// The time spent watching replays, in s.
    pub replay_seconds: f64,
    /// The mechanical work of the hand on the arm, in J. Braking counts as work.
    pub hand_work: f64,
}

impl Effort {
    /// Gives the operator's whole time, in s. Resetting the scene is not counted.
    pub fn seconds(&self) -> f64 {
        self.demonstration_seconds + self.replay_seconds
    }
}

impl std::ops::AddAssign for Effort {
    fn add_assign(&mut self, other: Self) {
        self.attempts += other.attempts;
        self.demonstration_seconds += other.demonstration_seconds;
        self.replay_seconds += other.replay_seconds;
        self.hand_work += other.hand_work;
    }
}

/// How a recording was replayed. The errors and the jerkiness are those of the last pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplayRecord {
    /// The replay method, such as `iterative`.
    pub method: String,
    /// The number of passes made.
    pub passes: usize,
    /// The root mean square distance from the recorded position at the same time, in m.
    pub tracking_error: f64,
    /// The largest estimated force in any pass, in N.
    pub peak_force: f64,
    /// The mean length of the second difference of the actions' translation, in m.
    pub jerkiness: f64,
}

/// Where one episode came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The way of demonstrating, such as `kinesthetic`.
    pub modality: String,
    /// Whether the operator was simulated. It is false only for a person.
    pub simulated_operator: bool,
    /// The name of the operator's profile.
    pub operator: String,
    /// The backend that ran it, such as `sim`.
    pub backend: String,
    /// The arm's model, gains and limits.
    pub setup: Value,
    /// The standard deviation of the noise injected into the system, in m.
    pub system_noise: f64,
    /// The standard deviation of the noise injected into the actions, in m.
    pub action_noise: f64,
    /// The run's seed.
    pub seed: u64,
    /// The number of the demonstration state.
    pub initial_state: usize,
    /// Which try at that state this was, from 0.
    pub attempt: usize,
    /// How it was replayed, if it comes from a recording.
    pub replay: Option<ReplayRecord>,
    /// How it ended.
    pub outcome: Outcome,
    /// What broke it off, if anything did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// What it cost.
    pub effort: Effort,
}
