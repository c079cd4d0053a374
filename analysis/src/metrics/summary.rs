//! The figures of a whole dataset.

use std::collections::BTreeMap;

use serde::Serialize;

use super::divergence::Divergence;
use super::episodes::EpisodeMetrics;
use super::layout::Layout;
use super::outliers::Outlier;
use super::split::Split;
use super::table::{Basis, Measure, Score};
use crate::statistics::Estimate;

/// A mean squared distance from the mean over the nearest states.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The figure as the paper has it, where a frame's own episode counts.
    #[serde(flatten)]
    pub plain: Split,
    /// The figure where only other episodes count. It is `None` with one episode.
    pub across_episodes: Option<Split>,
    /// The figure with every episode retimed to 100 frames. It is `None` for actions of an unknown
    /// meaning.
    pub speed_normalised: Option<Split>,
}

/// The length of the actions' second difference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Jerkiness {
    /// The mean over all frames.
    #[serde(flatten)]
    pub mean: Split,
    /// The largest of any frame.
    pub maximum: Split,
}

/// One score, over a dataset's episodes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ScoreSummary {
    /// The mean over the episodes that have the score.
    pub mean: Estimate,
    /// Spearman's correlation with the duration. Near 1 or -1, the score says little more than the
    /// episodes' lengths do.
    pub correlation_with_length: Option<f64>,
}

/// Everything that is measured of one dataset. A figure that its columns do not give is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DatasetMetrics {
    /// The dataset's name.
    pub name: String,
    /// The number of frames in all episodes.
    pub frames: usize,
    /// The unit of the position, where it is declared.
    pub unit: Option<String>,
    /// How the state's columns were read.
    pub state_columns: Layout,
    /// How the action's columns were read.
    pub action_columns: Option<Layout>,
    /// Whether any episode came from a simulated operator.
    pub simulated_operator: bool,
    /// The dataset's group. Those of one group have the same columns, rate and normalisation.
    pub group: usize,
    /// The neighbour metrics use this many episodes, from the first on.
    pub compared_episodes: usize,
    /// The number of nearest neighbours, K.
    pub neighbours: usize,
    /// The spread of the actions among the nearest states.
    pub action_variance: Option<Spread>,
    /// The spread of the nearest states themselves.
    pub state_diversity: Option<Spread>,
    /// The jerkiness of the actions.
    pub jerkiness: Option<Jerkiness>,
    /// The spread of the steps that follow similar states and actions.
    pub transition_diversity: Option<Split>,
    /// A policy's error on these episodes, which is set by whoever has a policy.
    pub action_divergence: Option<Divergence>,
    /// A summary of each score that the episodes have.
    pub scores: BTreeMap<Score, ScoreSummary>,
    /// The episodes that stand out, the worst first.
    pub worst_episodes: Vec<Outlier>,
    /// Each episode's scores, in the dataset's order.
    pub episodes: Vec<EpisodeMetrics>,
}

impl DatasetMetrics {
    /// Gives each figure that the dataset has, by name.
    pub fn measures(&self) -> BTreeMap<Measure, Estimate> {
        let mut measures = BTreeMap::new();
        let mut add = |measure, estimate: Option<Estimate>| {
            if let Some(estimate) = estimate {
                measures.insert(measure, estimate);
            }
        };
        let position = |split: Option<Split>| split.map(Split::position);

        // Add the figures that are pooled over frames.
        if let Some(spread) = self.action_variance {
            add(Measure::ActionVariance, Some(spread.plain.position()));
            add(Measure::ActionVarianceRotation, spread.plain.rotation());
            add(Measure::ActionVarianceAcrossEpisodes, position(spread.across_episodes));
            add(Measure::ActionVarianceSpeedNormalised, position(spread.speed_normalised));
        }
        if let Some(spread) = self.state_diversity {
            add(Measure::StateDiversity, Some(spread.plain.position()));
            add(Measure::StateDiversityRotation, spread.plain.rotation());
            add(Measure::StateDiversityAcrossEpisodes, position(spread.across_episodes));
            add(Measure::StateDiversitySpeedNormalised, position(spread.speed_normalised));
        }
        if let Some(jerkiness) = self.jerkiness {
            add(Measure::Jerkiness, Some(jerkiness.mean.position()));
            add(Measure::JerkinessRotation, jerkiness.mean.rotation());
            add(Measure::MaximumJerkiness, Some(jerkiness.maximum.position()));
        }
        add(Measure::TransitionDiversity, position(self.transition_diversity));
        measures.extend(self.action_divergence.iter().flat_map(Divergence::measures));

        // Add the figures that the table defines as a score's mean over the episodes.
        for (score, summary) in &self.scores {
            if let Some(measure) = score.measure()
                && measure.info().basis == Basis::Episodes
            {
                measures.insert(measure, summary.mean);
            }
        }
        measures
    }
}
