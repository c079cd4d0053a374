//! The names of the quality metrics, and how episodes are chosen by them.

use serde::{Deserialize, Serialize};
use showhow_base::choice;

choice! {
    /// What episodes are ranked by.
    Score {
        /// Spectral arc length: the smoothest first.
        Sparc,
        /// Log dimensionless jerk: the smoothest first.
        Ldlj,
        /// The fewest peaks of speed first.
        SpeedPeaks,
        /// The nearest to its own smooth envelope first.
        EnvelopeDistance,
        /// The largest share of the mutual information between state and action first.
        MutualInformation,
        /// The closest to what other episodes do in like states first.
        ActionVariance,
        /// The smallest second difference of the actions first.
        Jerkiness,
        /// The least idle first.
        IdleShare,
        /// The shortest first.
        Duration,
        /// By lot: the baseline that a score has to beat.
        Random,
    }
}

choice! {
    /// Which idle frames are cut.
    Trim {
        /// Those before the first movement and after the last.
        Ends,
        /// Pauses too.
        All,
    }
}

/// Which episodes and frames are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Curation {
    /// The score.
    pub by: Option<Score>,
    /// How many of the best episodes.
    pub keep: Option<usize>,
    /// Idle frames to cut.
    pub trim: Option<Trim>,
}

choice! {
    /// A figure of one policy or of its dataset. Unless its name says otherwise, it is of the position.
    Measure {
        /// The share of trials that reached the last stage.
        Success,
        /// Equation 4 of Li, Cui and Sadigh.
        ActionVariance,
        /// The same for the rotation.
        ActionVarianceRotation,
        /// With neighbours from other episodes only.
        ActionVarianceAcrossEpisodes,
        /// With every episode retimed to one length.
        ActionVarianceSpeedNormalised,
        /// Equation 4 with states in place of actions.
        StateDiversity,
        /// The same for the rotation.
        StateDiversityRotation,
        /// With neighbours from other episodes only.
        StateDiversityAcrossEpisodes,
        /// With every episode retimed to one length.
        StateDiversitySpeedNormalised,
        /// The mean second difference of the actions.
        Jerkiness,
        /// The same for the rotation.
        JerkinessRotation,
        /// The largest second difference.
        MaximumJerkiness,
        /// The spread of what follows like states and actions.
        TransitionDiversity,
        /// Spectral arc length.
        Sparc,
        /// Log dimensionless jerk.
        Ldlj,
        /// Peaks of speed in an episode.
        SpeedPeaks,
        /// From a path to its smooth envelope.
        EnvelopeDistance,
        /// Between state and action.
        MutualInformation,
        /// Of an episode's frames.
        IdleShare,
        /// Of an episode.
        Duration,
        /// The policy's error on demonstrations that it has not seen.
        ActionDivergence,
        /// The same, weighted by the steps that remain.
        WeightedActionDivergence,
    }
}

impl Measure {
    /// Whether it depends on how densely the episodes cover the states, and so compares only equal counts of them.
    pub fn counts_neighbours(self) -> bool {
        (Self::ActionVariance..=Self::StateDiversitySpeedNormalised).contains(&self)
            || self == Self::TransitionDiversity
    }
}
