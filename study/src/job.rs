//! The unit of a study's work: one policy, from its demonstrations to its trials.

use std::path::Path;

use serde_json::Value;
use showhow_base::Seed;
use showhow_teach::{InitialState, trial_states};

use crate::cells::Cell;
use crate::file::Variant;
use crate::task::Task;

/// One policy to be trained and evaluated.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub task: &'a Task<'a>,
    pub variant: &'a Variant,
    /// The seed of its demonstrations, its training and its initial states.
    pub seed: Seed,
    pub trials: usize,
}

impl Job<'_> {
    /// Tells whether its episodes can be had again from their seeds, at no cost to a person.
    pub fn is_repeatable(&self) -> bool {
        self.task.capabilities.repeatable
    }

    /// Gives the initial states of its trials.
    pub fn trial_states(&self) -> Vec<InitialState> {
        trial_states(self.seed, self.trials)
    }

    /// Names one of its cells. On a real rig, everything that a person's trials build on has to
    /// last as they do.
    pub fn cell(&self, out: &Path, kind: &str, settings: Value) -> Cell {
        if self.is_repeatable() {
            Cell::new(out, kind, settings)
        } else {
            Cell::lasting(out, kind, settings)
        }
    }
}

/// Gives the seed of a replicate. The first has the run's own, so that the other verbs can repeat
/// it.
pub fn replicate_seed(seed: Seed, replicate: usize) -> Seed {
    // Keep within 53 bits, so that the seed survives any reader of JSON.
    if replicate == 0 { seed } else { Seed(seed.named("replicate").at(replicate).0 >> 11) }
}
