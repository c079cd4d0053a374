//! The figures of a collection or a replay.

use serde::Serialize;
use showhow_dataset::{Effort, Provenance};

/// Means over the replays of stored episodes, and the largest force.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReplaySummary {
    /// Passes for one recording.
    pub passes: f64,
    /// The most that one needed.
    pub most_passes: usize,
    /// The root mean square distance from the recording, m.
    pub tracking_error: f64,
    /// The largest force in any pass, N.
    pub peak_force: f64,
    /// The mean second difference of the actions' translation, m.
    pub jerkiness: f64,
}

/// What a set of episodes holds and cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// Successful episodes.
    pub episodes: usize,
    /// Demonstrations begun, or recordings replayed.
    pub attempts: usize,
    /// The robot's time in all attempts and replay passes.
    pub simulated_seconds: f64,
    /// The part of it spent on replays.
    pub replay_seconds: f64,
    /// The work of the operator's hand on the arm, J.
    pub hand_work: f64,
    /// Whether any operator was simulated.
    pub simulated_operator: bool,
    /// The figures of the replays, if there were any.
    pub replay: Option<ReplaySummary>,
}

impl Summary {
    /// Sums the episodes up.
    pub fn of<'a>(episodes: impl IntoIterator<Item = &'a Provenance>) -> Self {
        let episodes: Vec<_> = episodes.into_iter().collect();
        let mut effort = Effort::default();
        episodes.iter().for_each(|episode| effort += episode.effort);
        let replays: Vec<_> =
            episodes.iter().filter_map(|episode| episode.replay.as_ref()).collect();
        let count = replays.len() as f64;
        let replay = replays.iter().map(|it| it.passes).max().map(|most_passes| ReplaySummary {
            passes: replays.iter().map(|it| it.passes as f64).sum::<f64>() / count,
            most_passes,
            tracking_error: replays.iter().map(|it| it.tracking_error).sum::<f64>() / count,
            peak_force: replays.iter().map(|it| it.peak_force).fold(0.0, f64::max),
            jerkiness: replays.iter().map(|it| it.jerkiness).sum::<f64>() / count,
        });
        Self {
            episodes: episodes.iter().filter(|episode| episode.outcome.success).count(),
            attempts: effort.attempts,
            simulated_seconds: effort.seconds(),
            replay_seconds: effort.replay_seconds,
            hand_work: effort.hand_work,
            simulated_operator: episodes.iter().any(|episode| episode.simulated_operator),
            replay,
        }
    }
}
