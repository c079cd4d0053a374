//! A study's results as they are stored, for scripts and for later versions.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use showhow_analysis::Estimate;
use showhow_base::durable;

use crate::report::{
    Advice, ConditionResult, Dependence, ScenarioResult, StudyReport, TestedClaim,
};

const FORMAT_VERSION: u32 = 1;
const FILE: &str = "results.json";

/// One condition of one scenario, over its replicates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConditionSummary {
    /// The scenario's name.
    pub scenario: String,
    /// The condition's name.
    pub condition: String,
    /// Whether it is one value of a sweep over the operator's parameters.
    pub swept: bool,
    /// The success rate over all trials.
    pub success: Estimate,
    /// The success rate over the trials in distribution.
    pub in_distribution: Estimate,
    /// The success rate over the trials out of distribution.
    pub out_of_distribution: Estimate,
    /// What its demonstrations cost.
    pub operator_minutes: f64,
}

impl ConditionSummary {
    fn of(scenario: &ScenarioResult, condition: &ConditionResult) -> Self {
        let success = condition.success();
        Self {
            scenario: scenario.name.clone(),
            condition: condition.name.clone(),
            swept: condition.swept.is_some(),
            success: success.overall,
            in_distribution: success.in_distribution,
            out_of_distribution: success.out_of_distribution,
            operator_minutes: condition.minutes(),
        }
    }
}

/// Adds the names of a scenario and a condition to an object.
fn labelled(mut object: Value, scenario: &ScenarioResult, condition: &str) -> Value {
    object["scenario"] = json!(scenario.name);
    object["condition"] = json!(condition);
    object
}

/// Every number of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format_version: u32,
    /// The id of the report's cell.
    pub cell: String,
    /// The study's name.
    pub name: String,
    /// The version and the seed.
    pub provenance: String,
    /// A summary of each condition on each scenario.
    pub conditions: Vec<ConditionSummary>,
    /// What its intervals cover.
    pub intervals: String,
    /// The advice and the verdicts, in words.
    pub statements: Vec<String>,
    /// Whether any demonstration came from a simulated operator.
    pub simulated_operator: bool,
    /// The keys `cells`, `blind_replay`, `advice`, `operator_dependence` and `findings`.
    #[serde(flatten)]
    pub details: serde_json::Map<String, Value>,
}

impl Record {
    pub(super) fn of(report: &StudyReport, cell: String) -> Self {
        // List every condition, policy and blind replay.
        let mut conditions = Vec::new();
        let mut cells = Vec::new();
        let mut blind_replays = Vec::new();
        for scenario in &report.scenarios {
            for condition in &scenario.conditions {
                conditions.push(ConditionSummary::of(scenario, condition));
                for replicate in &condition.replicates {
                    cells.push(labelled(json!(replicate), scenario, &condition.name));
                }
            }
            if let Some(blind) = &scenario.blind {
                blind_replays.push(labelled(json!(blind), scenario, "(blind replay)"));
            }
        }

        // Draw the conclusions, and put them into words.
        let advice = Vec::from_iter(report.scenarios.iter().filter_map(ScenarioResult::advice));
        let dependence =
            Vec::from_iter(report.scenarios.iter().filter_map(ScenarioResult::dependence));
        let verdicts = report.verdicts();
        let mut statements = Vec::new();
        for Advice { scenario, statement, .. } in &advice {
            statements.push(format!("{scenario}, exploratory: {statement}"));
        }
        for Dependence { scenario, statement, .. } in &dependence {
            statements.push(format!("{scenario}: {statement}"));
        }
        for tested @ TestedClaim { verdict, claim, .. } in &verdicts {
            statements.push(format!(
                "{verdict} {} ({}): {claim}",
                report.setting(),
                tested.tally()
            ));
        }

        let details = [
            ("cells", json!(cells)),
            ("blind_replay", json!(blind_replays)),
            ("advice", json!(advice)),
            ("operator_dependence", json!(dependence)),
            ("findings", json!(verdicts)),
        ];
        Self {
            format_version: FORMAT_VERSION,
            cell,
            name: report.name.clone(),
            provenance: report.provenance.clone(),
            conditions,
            intervals: report.intervals(),
            statements,
            simulated_operator: report.simulated_operator(),
            details: details.into_iter().map(|(key, value)| (key.into(), value)).collect(),
        }
    }

    pub(super) fn write(&self, out: &Path) -> Result<()> {
        Ok(durable::write_json(&out.join(FILE), self)?)
    }

    /// Reads the record of the study that last finished in the folder `out`.
    pub fn read(out: &Path) -> Result<Self> {
        ensure!(
            out.join(FILE).exists(),
            "{}: holds no finished study ({FILE} is missing); `showhow study` writes it",
            out.display()
        );
        Ok(durable::read_versioned(&out.join(FILE), FORMAT_VERSION)?)
    }
}
