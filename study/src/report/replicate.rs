//! One policy's part of a study's results.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use showhow_analysis::metrics::Measure;
use showhow_analysis::{Estimate, Evaluation};
use showhow_teach::Summary;

use crate::probing::Probe;

/// The episodes of one dataset that a policy learned from. It is stored as `[folder, episodes]`.
#[derive(Clone, Debug, Serialize)]
#[serde(into = "(PathBuf, Vec<usize>)")]
pub struct UsedEpisodes {
    /// The dataset's folder.
    pub folder: PathBuf,
    /// The numbers under which the episodes are stored there.
    pub episodes: Vec<usize>,
}

impl From<UsedEpisodes> for (PathBuf, Vec<usize>) {
    fn from(used: UsedEpisodes) -> Self {
        (used.folder, used.episodes)
    }
}

/// One policy, and the data behind it.
#[derive(Clone, Debug, Serialize)]
pub struct Replicate {
    /// The seed of its demonstrations, its training and its initial states.
    pub seed: u64,
    /// Its trials' figures.
    #[serde(flatten)]
    pub evaluation: Evaluation,
    /// Whether each trial succeeded.
    #[serde(skip)]
    pub outcomes: Vec<bool>,
    /// What its demonstrations cost, those that a curation dropped included.
    pub data: Summary,
    /// Each folder that it learned from, with the numbers of the episodes.
    pub datasets: Vec<UsedEpisodes>,
    /// The metrics of the episodes that it learned from.
    pub quality: BTreeMap<Measure, Estimate>,
    /// The training's folder. Like the datasets', it is relative to the study's folder.
    pub checkpoint: PathBuf,
    /// The step of the checkpoint that was evaluated.
    pub step: usize,
    /// The checkpoints that were probed, the latest first.
    pub probes: Vec<Probe>,
}

impl Replicate {
    /// Gives its success rate, or a measure of its data.
    pub(super) fn value(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Success => self.evaluation.overall.success_rate,
            _ => self.quality.get(&measure).map(|estimate| estimate.value),
        }
    }

    /// Gives the number of episodes that it learned from.
    pub(super) fn episodes(&self) -> f64 {
        self.datasets.iter().map(|used| used.episodes.len()).sum::<usize>() as f64
    }
}
