//! Chooses the checkpoint to evaluate, by trials from states that the evaluation never uses.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use showhow_base::Seed;
use showhow_teach::{InitialState, StateSet, TrialResult};

/// The protocol probes the last five checkpoints.
pub const PROBED_CHECKPOINTS: usize = 5;

/// How one checkpoint did in its probing trials. It is stored as `[step, successes]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "[usize; 2]", into = "[usize; 2]")]
pub struct Probe {
    /// The checkpoint's training step.
    pub step: usize,
    /// The number of trials that succeeded.
    pub successes: usize,
}

impl From<[usize; 2]> for Probe {
    fn from([step, successes]: [usize; 2]) -> Self {
        Self { step, successes }
    }
}

impl From<Probe> for [usize; 2] {
    fn from(probe: Probe) -> Self {
        [probe.step, probe.successes]
    }
}

/// The checkpoint to evaluate, and the probes that show it to be the best.
pub struct ChosenCheckpoint {
    pub step: usize,
    pub probes: Vec<Probe>,
}

/// Gives the initial states of `count` probing trials.
pub fn probe_states(seed: Seed, count: usize) -> Vec<InitialState> {
    (0..count).map(|number| InitialState { seed, set: StateSet::Probe, number }).collect()
}

pub fn count_successes(trials: &[TrialResult]) -> usize {
    trials.iter().filter(|trial| trial.success).count()
}

/// Chooses the best of `steps`, which are the latest first. A tie goes to the later checkpoint.
pub fn choose_checkpoint(
    steps: &[usize],
    trials: usize,
    successes_at: impl Fn(usize) -> Result<usize>,
) -> Result<ChosenCheckpoint> {
    let mut probes = Vec::new();
    if trials > 0 {
        for &step in steps {
            let successes = successes_at(step)?;
            probes.push(Probe { step, successes });
            // No earlier checkpoint can beat one that never fails.
            if successes >= trials {
                break;
            }
        }
    }
    let best = probes.iter().max_by_key(|probe| (probe.successes, probe.step));
    let step = best.map_or(steps[0], |probe| probe.step);
    Ok(ChosenCheckpoint { step, probes })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_best_probed_checkpoint_is_chosen_and_the_later_among_equals() {
        let choose = |successes: [usize; 4]| {
            let chosen = choose_checkpoint(&[3, 2, 1, 0], 20, |step| Ok(successes[step])).unwrap();
            (chosen.step, json!(chosen.probes))
        };
        assert_eq!(choose([19, 19, 12, 18]), (1, json!([[3, 18], [2, 12], [1, 19], [0, 19]])));
        assert_eq!(choose([20, 20, 20, 19]), (2, json!([[3, 19], [2, 20]])));

        let unprobed = choose_checkpoint(&[7], 0, |_| unreachable!()).unwrap();
        assert_eq!(unprobed.step, 7);
        assert!(unprobed.probes.is_empty());
    }
}
