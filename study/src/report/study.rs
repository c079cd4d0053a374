//! The results on each scenario, and those of a whole study.

use showhow_analysis::Evaluation;

use super::condition::ConditionResult;
use crate::file::{Claim, Swept};

/// Every condition on one task.
#[derive(Clone, Debug)]
pub struct ScenarioResult {
    /// The scenario as the study lists it.
    pub entry: String,
    /// The scenario's name.
    pub name: String,
    /// Its task in words.
    pub instruction: String,
    /// A GIF of the first condition's first demonstration, if that holds its scene.
    pub animation: Option<Vec<u8>>,
    /// The conditions, in the study's order.
    pub conditions: Vec<ConditionResult>,
    /// The values of a sweep at which the operator could not give a condition's demonstrations.
    pub impossible: Vec<Swept>,
    /// The first condition's demonstrations, replayed without looking.
    /// It is not run on a real rig.
    pub blind: Option<Evaluation>,
}

impl ScenarioResult {
    /// Gives the conditions with the operator's parameters as their profiles give them.
    pub fn unswept(&self) -> impl Iterator<Item = &ConditionResult> + Clone {
        self.conditions.iter().filter(|condition| condition.swept.is_none())
    }

    pub(super) fn condition(&self, name: &str) -> Option<&ConditionResult> {
        self.conditions.iter().find(|condition| condition.name == name)
    }
}

/// A whole study.
#[derive(Clone, Debug)]
pub struct StudyReport {
    /// The study's name.
    pub name: String,
    /// The version of showhow, the seed and the like.
    pub provenance: String,
    /// Whether the trials ran in simulation, and not on a real rig.
    pub is_simulated: bool,
    /// Whether any demonstrations come from a dataset that was there before, and so from one for
    /// all replicates.
    pub draws_from_pools: bool,
    /// The results on each scenario.
    pub scenarios: Vec<ScenarioResult>,
    /// The claims, as the study file fixed them.
    pub findings: Vec<Claim>,
    /// The conditions that all others are set against.
    pub baselines: Vec<String>,
    /// Each way in which the study departs from the paper's protocol.
    pub departures: Vec<String>,
}

impl StudyReport {
    /// Tells whether any demonstration came from a simulated operator.
    pub fn simulated_operator(&self) -> bool {
        let conditions = self.scenarios.iter().flat_map(|scenario| &scenario.conditions);
        let mut replicates = conditions.flat_map(|condition| &condition.replicates);
        replicates.any(|replicate| replicate.data.simulated_operator)
    }

    /// Tells where the trials ran, as the end of a sentence.
    pub fn setting(&self) -> &'static str {
        if self.is_simulated { "in simulation" } else { "on the rig" }
    }

    /// Tells what the intervals cover, in a sentence.
    pub fn intervals(&self) -> String {
        let setting =
            if self.is_simulated { "In simulation" } else { "On the rig, as a person judged" };
        match self.scenarios[0].conditions[0].replicates.len() {
            1 => format!(
                "{setting}. Brackets hold 95% intervals, which cover trials only: each condition \
                 has one dataset and one training seed."
            ),
            count if self.draws_from_pools => format!(
                "{setting}. Brackets hold 95% intervals over {count} replicates, each with a new \
                 training seed and states. They share the demonstrations of an existing dataset, \
                 so the intervals leave out how new ones would differ."
            ),
            count => format!(
                "{setting}. Brackets hold 95% intervals over {count} replicates, each with new \
                 demonstrations, training seed and states."
            ),
        }
    }
}
