//! The table of metrics: each one's title, unit, direction and meaning.

use showhow_base::choice;
use strum::IntoEnumIterator;

/// The unit in which a measure is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A pure number.
    Dimensionless,
    /// A share from 0 to 1, which is shown in percentage points.
    Points,
    /// The unit of the dataset's positions.
    Length,
    /// The square of the unit of the dataset's positions.
    LengthSquared,
    /// An angle in radians.
    Angle,
    /// The square of an angle in radians.
    AngleSquared,
    /// An amount of information, in nats.
    Nats,
    /// A time in seconds.
    Seconds,
}

/// Which values of a measure are the better ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// A higher value is better.
    Higher,
    /// A lower value is better.
    Lower,
    /// The measure describes the data without judging it.
    Neither,
}

/// What a measure is computed over, and so whether it counts neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// It is computed over a policy's trials.
    Trials,
    /// It is computed over each frame's nearest neighbours, which are nearer in a larger dataset.
    Neighbours,
    /// It is pooled over the frames of all episodes.
    Frames,
    /// It is the mean of a [`Score`] over the episodes.
    Episodes,
}

/// One row of the table of metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MeasureInfo {
    /// The name that tables and figures show.
    pub title: &'static str,
    /// The unit in which it is computed.
    pub unit: Unit,
    /// Which of its values are better.
    pub direction: Direction,
    /// What it is computed over.
    pub basis: Basis,
    /// What it means, in one line.
    pub meaning: &'static str,
}

/// Declares [`Measure`] and [`Measure::info`] from one list of rows.
macro_rules! measures {
    ($(
        $name:ident: $title:literal, $unit:ident, $direction:ident, $basis:ident, $meaning:literal;
    )*) => {
        choice! {
            /// A figure of one policy or of its dataset. It is of the position, unless its name
            /// says otherwise.
            Measure { $(#[doc = $meaning] $name,)* }
        }

        impl Measure {
            /// Gives the measure's row of the table.
            pub fn info(self) -> MeasureInfo {
                match self {
                    $(Self::$name => MeasureInfo {
                        title: $title,
                        unit: Unit::$unit,
                        direction: Direction::$direction,
                        basis: Basis::$basis,
                        meaning: $meaning,
                    },)*
                }
            }
        }
    };
}

// Each row is `Name: title, unit, direction, basis, meaning;`. Reports keep this order.
measures! {
    Success: "success", Points, Higher, Trials,
        "The share of trials that reached the last stage.";

    ActionVariance: "action variance", LengthSquared, Lower, Neighbours,
        "How much the actions differ among the nearest states (equation 4 of Li, Cui and Sadigh).";
    ActionVarianceRotation: "action variance, rotation", AngleSquared, Lower, Neighbours,
        "The action variance of the rotation.";
    ActionVarianceAcrossEpisodes: "action variance across episodes",
        LengthSquared, Lower, Neighbours,
        "The action variance with neighbours from other episodes only.";
    ActionVarianceSpeedNormalised: "action variance, speed normalised",
        LengthSquared, Lower, Neighbours,
        "The action variance with every episode retimed to one length.";

    StateDiversity: "state diversity", LengthSquared, Neither, Neighbours,
        "How far each state lies from the mean of the nearest states.";
    StateDiversityRotation: "state diversity, rotation", AngleSquared, Neither, Neighbours,
        "The state diversity of the rotation.";
    StateDiversityAcrossEpisodes: "state diversity across episodes",
        LengthSquared, Neither, Neighbours,
        "The state diversity with neighbours from other episodes only.";
    StateDiversitySpeedNormalised: "state diversity, speed normalised",
        LengthSquared, Neither, Neighbours,
        "The state diversity with every episode retimed to one length.";

    Jerkiness: "jerkiness", Length, Lower, Frames,
        "The mean second difference of the actions.";
    JerkinessRotation: "jerkiness, rotation", Angle, Lower, Frames,
        "The mean second difference of the actions' rotation.";
    MaximumJerkiness: "maximum jerkiness", Length, Lower, Frames,
        "The largest second difference of the actions.";
    TransitionDiversity: "transition diversity", LengthSquared, Neither, Neighbours,
        "How much the steps differ that follow similar states and actions.";

    Sparc: "SPARC", Dimensionless, Higher, Episodes,
        "The spectral arc length of the speed, which is nearer to zero for a smoother motion.";
    Ldlj: "LDLJ", Dimensionless, Higher, Episodes,
        "The log dimensionless jerk of the speed, which is higher for a smoother motion.";
    SpeedPeaks: "speed peaks", Dimensionless, Lower, Episodes,
        "The number of peaks in an episode's speed.";
    EnvelopeDistance: "envelope distance", Dimensionless, Lower, Episodes,
        "The distance from a path to its smooth envelope, as a share of the path's radius.";
    MutualInformation: "mutual information", Nats, Higher, Episodes,
        "How much the state tells about the action.";
    IdleShare: "idle share", Dimensionless, Lower, Episodes,
        "The share of an episode's frames in which nothing happens.";
    Duration: "duration", Seconds, Lower, Episodes,
        "The time that an episode takes.";

    ActionDivergence: "action divergence", LengthSquared, Lower, Frames,
        "The policy's squared error on demonstrations that it has not seen.";
    WeightedActionDivergence: "weighted action divergence", LengthSquared, Lower, Frames,
        "The action divergence with each frame weighted by the steps that remain.";
}

impl Measure {
    /// Tells whether the measure depends on how densely the episodes cover the states, and so
    /// compares only equal counts of them.
    pub fn counts_neighbours(self) -> bool {
        self.info().basis == Basis::Neighbours
    }
}

choice! {
    /// What episodes are ranked by.
    Score {
        /// Puts the smoothest first, by spectral arc length.
        Sparc,
        /// Puts the smoothest first, by log dimensionless jerk.
        Ldlj,
        /// Puts the fewest peaks of speed first.
        SpeedPeaks,
        /// Puts the nearest to its own smooth envelope first.
        EnvelopeDistance,
        /// Puts the largest share of the mutual information between state and action first.
        MutualInformation,
        /// Puts the closest to what other episodes do in similar states first.
        ActionVariance,
        /// Puts the smallest second difference of the actions first.
        Jerkiness,
        /// Puts the least idle first.
        IdleShare,
        /// Puts the shortest first.
        Duration,
        /// Ranks by lot, which is the baseline that a score has to beat.
        Random,
    }
}

impl Score {
    /// Gives the measure whose unit and direction the score has. The random baseline has none.
    pub fn measure(self) -> Option<Measure> {
        match self {
            Self::Sparc => Some(Measure::Sparc),
            Self::Ldlj => Some(Measure::Ldlj),
            Self::SpeedPeaks => Some(Measure::SpeedPeaks),
            Self::EnvelopeDistance => Some(Measure::EnvelopeDistance),
            Self::MutualInformation => Some(Measure::MutualInformation),
            Self::ActionVariance => Some(Measure::ActionVariance),
            Self::Jerkiness => Some(Measure::Jerkiness),
            Self::IdleShare => Some(Measure::IdleShare),
            Self::Duration => Some(Measure::Duration),
            Self::Random => None,
        }
    }

    /// Gives a value of the score with the sign that makes higher worse.
    pub(super) fn badness(self, value: f64) -> f64 {
        match self.measure().map(|measure| measure.info().direction) {
            Some(Direction::Higher) => -value,
            _ => value,
        }
    }
}

/// Gives the scores that say something about an episode, which are all but the random baseline.
pub fn telling_scores() -> impl Iterator<Item = Score> {
    Score::iter().filter(|score| score.measure().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_score_has_its_measures_name_and_a_direction() {
        for score in telling_scores() {
            let measure = score.measure().unwrap();
            assert_eq!(score.to_string(), measure.to_string());
            assert_ne!(measure.info().direction, Direction::Neither, "{score}");
        }
    }

    #[test]
    fn every_mean_over_episodes_has_a_score() {
        for measure in Measure::iter().filter(|measure| measure.info().basis == Basis::Episodes) {
            assert!(Score::iter().any(|score| score.measure() == Some(measure)), "{measure}");
        }
    }

    #[test]
    fn every_title_spells_its_measures_name() {
        for measure in Measure::iter() {
            let name = measure.info().title.to_lowercase().replace(',', "").replace(' ', "-");
            assert_eq!(name, measure.to_string());
        }
    }
}
