//! The results of a study, what follows from them, and the page that shows both.

mod advice;
mod conclusions;
mod dependence;
mod findings;
mod sections;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use advice::Advice;
pub use dependence::{Dependence, Flip};
pub use findings::{ClaimVerdict, TestedClaim, TestedContrast};
use serde::Serialize;
use showhow_analysis::metrics::Measure;
use showhow_analysis::{Estimate, Evaluation, Rate, success_over_replicates};
use showhow_base::statistics::mean;
use showhow_teach::{Summary, ToolPath, TrialResult};

use crate::file::{Claim, Swept};

/// One policy, and the data behind it.
#[derive(Clone, Debug, Serialize)]
pub struct Replicate {
    /// Of its demonstrations, its training and its states.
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
    pub datasets: Vec<(PathBuf, Vec<usize>)>,
    /// Of those episodes.
    pub quality: BTreeMap<Measure, Estimate>,
    /// The training's folder. Like the datasets', it is relative to the study's folder.
    pub checkpoint: PathBuf,
    /// The step of the checkpoint that was evaluated.
    pub step: usize,
    /// The step of each checkpoint that was probed, and its successes.
    pub probes: Vec<[usize; 2]>,
}

impl Replicate {
    fn value(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Success => self.evaluation.overall.success_rate,
            _ => self.quality.get(&measure).map(|it| it.value),
        }
    }

    fn episodes(&self) -> f64 {
        self.datasets.iter().map(|(_, episodes)| episodes.len()).sum::<usize>() as f64
    }
}

/// One trial as a GIF.
#[derive(Clone, Debug)]
pub struct Film {
    /// Which it is.
    pub trial: TrialResult,
    /// In real time.
    pub gif: Vec<u8>,
}

/// One point of the grid on one task.
#[derive(Clone, Debug, Default)]
pub struct ConditionResult {
    /// The condition.
    pub name: String,
    /// Its name without the amount of data.
    pub family: String,
    /// If it is another condition with one parameter of the operator changed.
    pub swept: Option<Swept>,
    /// At least one, with the same seeds in every condition.
    pub replicates: Vec<Replicate>,
    /// The paths of the first replicate's demonstrations, if they are to be drawn.
    pub demonstrations: Vec<ToolPath>,
    /// Likewise its trials.
    pub trials: Vec<TrialResult>,
    /// A success and a failure, where there is one.
    pub films: Vec<Film>,
}

impl ConditionResult {
    /// One for each replicate, if all have it.
    pub fn values(&self, measure: Measure) -> Option<Vec<f64>> {
        self.replicates.iter().map(|it| it.value(measure)).collect()
    }

    fn mean_of(&self, figure: impl Fn(&Replicate) -> f64) -> f64 {
        mean(&self.replicates.iter().map(figure).collect::<Vec<_>>())
    }

    /// The operator's time for one replicate.
    pub fn minutes(&self) -> f64 {
        self.mean_of(|it| it.data.simulated_seconds / 60.0)
    }

    fn share(&self, rate: impl Fn(&Evaluation) -> Rate) -> Estimate {
        let rates: Vec<_> = self
            .replicates
            .iter()
            .map(|it| rate(&it.evaluation).success_rate.unwrap_or(0.0))
            .collect();
        success_over_replicates(&rates, rate(&self.replicates[0].evaluation).trials)
    }

    /// Over all trials, in distribution and out of it.
    pub fn success(&self) -> [Estimate; 3] {
        [
            self.share(|it| it.overall),
            self.share(|it| it.in_distribution),
            self.share(|it| it.out_of_distribution),
        ]
    }

    /// A measure of its data. With one replicate, the interval is from resampling the episodes.
    pub fn quality(&self, measure: Measure) -> Option<Estimate> {
        match &self.replicates[..] {
            [only] => only.quality.get(&measure).copied(),
            _ => Some(Estimate::of_mean(&self.values(measure)?)),
        }
    }

    /// For each replicate, its own value less the other's.
    fn differences(&self, other: &Self, measure: Measure) -> Option<Vec<f64>> {
        Some(
            self.values(measure)?
                .iter()
                .zip(other.values(measure)?)
                .map(|(own, other)| own - other)
                .collect(),
        )
    }

    /// Its success less the other's. The interval is that of the replicates' differences, widened where need be to that
    /// of all trials' differences.
    pub fn lead_over(&self, other: &Self) -> Estimate {
        let [own, others] =
            [self, other].map(|side| side.replicates.iter().flat_map(|it| &it.outcomes));
        let by_trial =
            Vec::from_iter(own.zip(others).map(|(&own, &other)| f64::from(own) - f64::from(other)));
        let by_replicate =
            Estimate::of_mean(&self.differences(other, Measure::Success).unwrap_or_default());
        // Trials that all agree show no scatter, yet leave room for as many disagreements as none out of so many does.
        let unseen = showhow_analysis::Rate::of(by_trial.iter().map(|_| false)).interval[1];
        let floors = [
            Estimate::of_mean(&by_trial).interval.unwrap_or([-1.0, 1.0]),
            [-unseen, unseen].map(|it| it + by_replicate.value),
        ];
        floors.into_iter().fold(by_replicate, |lead, floor| lead.widened(floor, [-1.0, 1.0]))
    }
}

/// Every condition on one task.
#[derive(Clone, Debug)]
pub struct ScenarioResult {
    /// As the study lists it.
    pub entry: String,
    /// The scenario.
    pub name: String,
    /// Its task in words.
    pub instruction: String,
    /// A GIF of the first condition's first demonstration, if that holds its scene.
    pub animation: Option<Vec<u8>>,
    /// In the study's order.
    pub conditions: Vec<ConditionResult>,
    /// The values of a sweep at which the operator could not give a condition's demonstrations.
    pub impossible: Vec<Swept>,
    /// The first condition's demonstrations, replayed without looking.
    /// It is not run on a real rig.
    pub blind: Option<Evaluation>,
}

impl ScenarioResult {
    /// The conditions with the operator's parameters as their profiles give them.
    pub fn unswept(&self) -> impl Iterator<Item = &ConditionResult> + Clone {
        self.conditions.iter().filter(|it| it.swept.is_none())
    }

    fn condition(&self, name: &str) -> Option<&ConditionResult> {
        self.conditions.iter().find(|it| it.name == name)
    }
}

/// A whole study.
#[derive(Clone, Debug)]
pub struct StudyReport {
    /// The study's name.
    pub name: String,
    /// The version of showhow, the seed and the like.
    pub provenance: String,
    /// False if the trials ran on a real rig.
    pub is_simulated: bool,
    /// Whether any demonstrations come from a dataset that was there before, and so from one for all replicates.
    pub draws_from_pools: bool,
    /// One section each.
    pub scenarios: Vec<ScenarioResult>,
    /// As the study file fixed them.
    pub findings: Vec<Claim>,
    /// The conditions that all others are set against.
    pub baselines: Vec<String>,
    /// Each way in which the study departs from the paper's protocol.
    pub departures: Vec<String>,
}

impl StudyReport {
    fn replicates(&self) -> impl Iterator<Item = &Replicate> {
        self.scenarios.iter().flat_map(|it| &it.conditions).flat_map(|it| &it.replicates)
    }

    /// Whether any demonstration came from a simulated operator.
    pub fn simulated_operator(&self) -> bool {
        self.replicates().any(|it| it.data.simulated_operator)
    }

    /// Where the trials ran, as the end of a sentence.
    pub fn setting(&self) -> &'static str {
        if self.is_simulated { "in simulation" } else { "on the rig" }
    }

    /// What the intervals cover, in a sentence.
    pub fn intervals(&self) -> String {
        let setting =
            if self.is_simulated { "In simulation" } else { "On the rig, as a person judged" };
        match self.scenarios[0].conditions[0].replicates.len() {
            1 => format!(
                "{setting}. Brackets hold 95% intervals, which cover trials only: each condition has one dataset and one training seed."
            ),
            count if self.draws_from_pools => format!(
                "{setting}. Brackets hold 95% intervals over {count} replicates, each with a new training seed and states. They share the demonstrations of an existing dataset, so the intervals leave out how new ones would differ."
            ),
            count => format!(
                "{setting}. Brackets hold 95% intervals over {count} replicates, each with new demonstrations, training seed and states."
            ),
        }
    }
}
