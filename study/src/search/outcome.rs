//! What a search finds.

use serde::Serialize;
use showhow_analysis::{Estimate, success_over_replicates};

use super::halving::Mix;

/// The number of fresh replicates that confirm a mix.
pub const CONFIRMING_REPLICATES: usize = 5;

/// A mix, tried again with new demonstrations, training seeds and states.
#[derive(Clone, Debug, Serialize)]
pub struct Confirmed {
    /// Why it was tried.
    pub role: &'static str,
    /// The fresh replicates.
    #[serde(flatten)]
    pub mix: Mix,
    /// The number of trials in all replicates.
    pub trials: usize,
    /// The success rate over the replicates.
    pub success: Estimate,
    /// Its success less that of the recommended mix, paired by replicate.
    pub difference: Estimate,
}

impl Confirmed {
    /// Sets a mix against the recommended one. Each of their replicates has `trials`.
    pub(super) fn of(role: &'static str, mix: &Mix, recommended: &Mix, trials: usize) -> Self {
        let pairs = mix.successes.iter().zip(&recommended.successes);
        let differences = Vec::from_iter(pairs.map(|(own, best)| own - best));
        Self {
            role,
            mix: mix.clone(),
            trials: trials * CONFIRMING_REPLICATES,
            success: success_over_replicates(&mix.successes, trials),
            difference: Estimate::of_mean(&differences),
        }
    }
}

/// The outcome of a search.
#[derive(Clone, Debug, Serialize)]
pub struct SearchResult {
    /// Every mix, with the replicates that the search gave it.
    pub mixes: Vec<Mix>,
    /// For each source, the fewest and the most episodes among the mixes that the search could not
    /// tell from the best.
    pub plausible_episodes: Vec<[f64; 2]>,
    /// The gradient steps of the search.
    pub training_steps: usize,
    /// The gradient steps that a full grid takes.
    pub grid_training_steps: usize,
    /// The full grid, if it was run.
    pub grid: Vec<Mix>,
    /// The recommended mix, an even split, and with a grid its best and its worst.
    pub confirmed: Vec<Confirmed>,
    /// Whether any demonstration came from a simulated operator.
    pub simulated_operator: bool,
}
