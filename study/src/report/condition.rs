//! One condition's results, over its replicates.

use showhow_analysis::metrics::Measure;
use showhow_analysis::{Estimate, Evaluation, Rate, success_over_replicates};
use showhow_base::statistics::mean;
use showhow_teach::{ToolPath, TrialResult};

use super::replicate::Replicate;
use crate::file::Swept;

/// The range of a difference between two success rates.
const LEAD_RANGE: [f64; 2] = [-1.0, 1.0];

/// A condition's success rates.
#[derive(Clone, Copy, Debug)]
pub struct SuccessRates {
    /// The rate over all trials.
    pub overall: Estimate,
    /// The rate over the trials in distribution.
    pub in_distribution: Estimate,
    /// The rate over the trials out of distribution.
    pub out_of_distribution: Estimate,
}

impl SuccessRates {
    /// Gives the rates in the order in which tables and figures show them.
    pub(super) fn columns(self) -> [Estimate; 3] {
        [self.overall, self.in_distribution, self.out_of_distribution]
    }
}

/// One trial as a GIF.
#[derive(Clone, Debug)]
pub struct Film {
    /// The trial that is shown.
    pub trial: TrialResult,
    /// The GIF, which plays in real time.
    pub gif: Vec<u8>,
}

/// One point of the grid on one task.
#[derive(Clone, Debug, Default)]
pub struct ConditionResult {
    /// The condition's name.
    pub name: String,
    /// Its name without the amount of data.
    pub family: String,
    /// The operator's parameter in which it differs from another condition, if any.
    pub swept: Option<Swept>,
    /// Its replicates: at least one, with the same seeds in every condition.
    pub replicates: Vec<Replicate>,
    /// The paths of the first replicate's demonstrations, if they are to be drawn.
    pub demonstrations: Vec<ToolPath>,
    /// The first replicate's trials, if their paths are to be drawn.
    pub trials: Vec<TrialResult>,
    /// A success and a failure, where there is one.
    pub films: Vec<Film>,
}

impl ConditionResult {
    /// Gives each replicate's value of a measure, if all have one.
    pub fn values(&self, measure: Measure) -> Option<Vec<f64>> {
        self.replicates.iter().map(|replicate| replicate.value(measure)).collect()
    }

    /// Gives the mean of a figure over the replicates.
    pub(super) fn mean_of(&self, figure: impl Fn(&Replicate) -> f64) -> f64 {
        mean(self.replicates.iter().map(figure))
    }

    /// Gives the operator's time for one replicate, in minutes.
    pub fn minutes(&self) -> f64 {
        self.mean_of(|replicate| replicate.data.simulated_seconds / 60.0)
    }

    /// Gives its success rates, with intervals over the replicates.
    pub fn success(&self) -> SuccessRates {
        SuccessRates {
            overall: self.success_rate(|trials| trials.overall),
            in_distribution: self.success_rate(|trials| trials.in_distribution),
            out_of_distribution: self.success_rate(|trials| trials.out_of_distribution),
        }
    }

    fn success_rate(&self, select: impl Fn(&Evaluation) -> Rate) -> Estimate {
        let rates = self.replicates.iter().map(|replicate| select(&replicate.evaluation));
        let rates = Vec::from_iter(rates.map(|rate| rate.success_rate.unwrap_or(0.0)));
        success_over_replicates(&rates, select(&self.replicates[0].evaluation).trials)
    }

    /// Gives a measure of its data. With one replicate, the interval is from resampling the
    /// episodes.
    pub fn quality(&self, measure: Measure) -> Option<Estimate> {
        match &self.replicates[..] {
            [only] => only.quality.get(&measure).copied(),
            _ => Some(Estimate::of_mean(&self.values(measure)?)),
        }
    }

    /// Gives its own value less the other's, for each replicate.
    pub(super) fn differences(&self, other: &Self, measure: Measure) -> Option<Vec<f64>> {
        let pairs = self.values(measure)?.into_iter().zip(other.values(measure)?);
        Some(pairs.map(|(own, other)| own - other).collect())
    }

    /// Gives its success less the other's. The interval is that of the replicates' differences,
    /// widened where need be to that of all trials' differences.
    pub fn lead_over(&self, other: &Self) -> Estimate {
        // Pair the replicates, and then the trials.
        let by_replicate = self.differences(other, Measure::Success).unwrap_or_default();
        let lead = Estimate::of_mean(&by_replicate);
        let pairs = self.outcomes().zip(other.outcomes());
        let by_trial = Vec::from_iter(pairs.map(|(own, other)| f64::from(own) - f64::from(other)));
        let trial_interval = Estimate::of_mean(&by_trial).interval.unwrap_or(LEAD_RANGE);

        // Trials that all agree show no scatter, yet leave room for as many disagreements as none
        // out of so many does.
        let [_, unseen] = Rate::of(by_trial.iter().map(|_| false)).interval;
        let unseen_interval = [lead.value - unseen, lead.value + unseen];
        lead.widened(trial_interval, LEAD_RANGE).widened(unseen_interval, LEAD_RANGE)
    }

    /// Tells whether each trial of each replicate succeeded.
    fn outcomes(&self) -> impl Iterator<Item = bool> {
        self.replicates.iter().flat_map(|replicate| &replicate.outcomes).copied()
    }
}
