//! The figures of a whole dataset.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::frames::{PoseSums, Sums};
use super::{Divergence, EpisodeMetrics, Layout, Outlier};
use crate::Estimate;
use crate::metrics::{Measure, Score};

/// A figure for the position and for the rotation, with 95% intervals from resampling the episodes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    /// In the position's unit, or its square.
    pub position: f64,
    /// In radians, or their square. `None` where no rotation is known.
    pub rotation: Option<f64>,
    /// `None` with one episode.
    pub position_interval: Option<[f64; 2]>,
    /// Likewise.
    pub rotation_interval: Option<[f64; 2]>,
}

impl Split {
    pub(super) fn of((position, rotation): &PoseSums) -> Option<Self> {
        let (position, rotation) = (
            Estimate::of_ratio(position)?,
            rotation.as_ref().and_then(|it: &Sums| Estimate::of_ratio(it)),
        );
        Some(Self {
            position: position.value,
            rotation: rotation.map(|it| it.value),
            position_interval: position.interval,
            rotation_interval: rotation.and_then(|it| it.interval),
        })
    }

    fn position(self) -> Estimate {
        Estimate { value: self.position, interval: self.position_interval }
    }

    fn rotation(self) -> Option<Estimate> {
        self.rotation.map(|value| Estimate { value, interval: self.rotation_interval })
    }
}

/// A mean squared distance from the mean over the nearest states.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// As the paper has it: a frame's own episode counts.
    #[serde(flatten)]
    pub plain: Split,
    /// Only other episodes count. `None` with one episode.
    pub across_episodes: Option<Split>,
    /// With every episode retimed to 100 frames. `None` for actions of an unknown meaning.
    pub speed_normalised: Option<Split>,
}

/// The length of the actions' second difference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Jerkiness {
    /// Over all frames.
    #[serde(flatten)]
    pub mean: Split,
    /// The largest.
    pub maximum: Split,
}

/// One score, over a dataset's episodes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ScoreSummary {
    /// Over the episodes that have it.
    pub mean: Estimate,
    /// Spearman's. Near 1 or -1, the score says little more than the episodes' lengths do.
    pub correlation_with_length: Option<f64>,
}

/// Everything that is measured of one dataset. A figure that its columns do not give is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DatasetMetrics {
    /// The dataset.
    pub name: String,
    /// In all episodes.
    pub frames: usize,
    /// The unit of the position, where it is declared.
    pub unit: Option<String>,
    /// How the state's columns were read.
    pub state_columns: Layout,
    /// How the action's were.
    pub action_columns: Option<Layout>,
    /// Whether any episode came from a simulated operator.
    pub simulated_operator: bool,
    /// Datasets of one group have the same columns and rate, and share a normalisation.
    pub group: usize,
    /// The neighbour metrics use this many episodes, from the first on.
    pub compared_episodes: usize,
    /// Their K.
    pub neighbours: usize,
    /// Of the actions.
    pub action_variance: Option<Spread>,
    /// Of the states.
    pub state_diversity: Option<Spread>,
    /// Of the actions.
    pub jerkiness: Option<Jerkiness>,
    /// Of the steps that follow like states and actions.
    pub transition_diversity: Option<Split>,
    /// Set by whoever has a policy.
    pub action_divergence: Option<Divergence>,
    /// Each score that its episodes have.
    pub scores: BTreeMap<Score, ScoreSummary>,
    /// The worst first.
    pub worst_episodes: Vec<Outlier>,
    /// In the dataset's order.
    pub episodes: Vec<EpisodeMetrics>,
}

impl Divergence {
    /// Its two figures for the position.
    pub fn measures(&self) -> [(Measure, Estimate); 2] {
        [
            (Measure::ActionDivergence, self.plain.position()),
            (Measure::WeightedActionDivergence, self.weighted.position()),
        ]
    }
}

impl DatasetMetrics {
    /// Each figure that it has, by name.
    pub fn measures(&self) -> BTreeMap<Measure, Estimate> {
        use Measure::*;
        let spread = |spread: Option<Spread>,
                      [plain, rotation, across, normalised]: [Measure; 4]| {
            [
                (plain, spread.map(|it| it.plain.position())),
                (rotation, spread.and_then(|it| it.plain.rotation())),
                (across, spread.and_then(|it| it.across_episodes).map(Split::position)),
                (normalised, spread.and_then(|it| it.speed_normalised).map(Split::position)),
            ]
        };
        let score = |score| self.scores.get(&score).map(|it| it.mean);
        let others = [
            (Jerkiness, self.jerkiness.map(|it| it.mean.position())),
            (JerkinessRotation, self.jerkiness.and_then(|it| it.mean.rotation())),
            (MaximumJerkiness, self.jerkiness.map(|it| it.maximum.position())),
            (TransitionDiversity, self.transition_diversity.map(Split::position)),
            (Sparc, score(Score::Sparc)),
            (Ldlj, score(Score::Ldlj)),
            (SpeedPeaks, score(Score::SpeedPeaks)),
            (EnvelopeDistance, score(Score::EnvelopeDistance)),
            (MutualInformation, score(Score::MutualInformation)),
            (IdleShare, score(Score::IdleShare)),
            (Duration, score(Score::Duration)),
        ];
        let of_actions = [
            ActionVariance,
            ActionVarianceRotation,
            ActionVarianceAcrossEpisodes,
            ActionVarianceSpeedNormalised,
        ];
        let of_states = [
            StateDiversity,
            StateDiversityRotation,
            StateDiversityAcrossEpisodes,
            StateDiversitySpeedNormalised,
        ];
        (spread(self.action_variance, of_actions)
            .into_iter()
            .chain(spread(self.state_diversity, of_states))
            .chain(others))
        .filter_map(|(measure, estimate)| Some((measure, estimate?)))
        .chain(self.action_divergence.iter().flat_map(Divergence::measures))
        .collect()
    }
}
