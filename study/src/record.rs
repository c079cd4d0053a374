//! A study's results as they are stored, for scripts and for later versions.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use showhow_analysis::Estimate;
use showhow_base::durable;

use crate::report::{ScenarioResult, StudyReport};

const FORMAT_VERSION: u32 = 1;
const FILE: &str = "results.json";

/// One condition of one scenario, over its replicates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConditionSummary {
    /// The scenario's name.
    pub scenario: String,
    /// The condition's.
    pub condition: String,
    /// Whether it is one value of a sweep over the operator's parameters.
    pub swept: bool,
    /// Over all trials.
    pub success: Estimate,
    /// Over those in distribution.
    pub in_distribution: Estimate,
    /// Over the others.
    pub out_of_distribution: Estimate,
    /// What its demonstrations cost.
    pub operator_minutes: f64,
}

/// Every number of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format_version: u32,
    /// The id of the report's cell.
    pub cell: String,
    /// The study's.
    pub name: String,
    /// The version and the seed.
    pub provenance: String,
    /// Each condition.
    pub conditions: Vec<ConditionSummary>,
    /// What its intervals cover.
    pub intervals: String,
    /// The advice and the verdicts, in words.
    pub statements: Vec<String>,
    /// Whether any demonstration came from a simulated operator.
    pub simulated_operator: bool,
    /// `cells`, `blind_replay`, `advice`, `operator_dependence` and `findings`.
    #[serde(flatten)]
    pub details: serde_json::Map<String, Value>,
}

impl Record {
    pub(super) fn of(report: &StudyReport, cell: String) -> Self {
        let (mut cells, mut conditions, mut blind) = (Vec::new(), Vec::new(), Vec::new());
        for scenario in &report.scenarios {
            let placed = |condition: &str, mut json: Value| {
                (json["scenario"], json["condition"]) = (json!(scenario.name), condition.into());
                json
            };
            for it in &scenario.conditions {
                let ([success, in_distribution, out_of_distribution], swept) =
                    (it.success(), it.swept.is_some());
                let (scenario, condition, operator_minutes) =
                    (scenario.name.clone(), it.name.clone(), it.minutes());
                conditions.push(ConditionSummary {
                    scenario,
                    condition,
                    swept,
                    success,
                    in_distribution,
                    out_of_distribution,
                    operator_minutes,
                });
                cells.extend(
                    it.replicates.iter().map(|replicate| placed(&it.name, json!(replicate))),
                );
            }
            blind.extend(scenario.blind.iter().map(|it| placed("(blind replay)", json!(it))));
        }
        let advice = Vec::from_iter(report.scenarios.iter().filter_map(ScenarioResult::advice));
        let dependence =
            Vec::from_iter(report.scenarios.iter().filter_map(ScenarioResult::dependence));
        let verdicts = report.verdicts();
        let statements =
            (advice.iter().map(|it| format!("{}, exploratory: {}", it.scenario, it.statement)))
                .chain(dependence.iter().map(|it| format!("{}: {}", it.scenario, it.statement)))
                .chain(verdicts.iter().map(|it| {
                    format!("{} {} ({}): {}", it.verdict, report.setting(), it.tally(), it.claim)
                }));
        let details = [
            ("cells", json!(cells)),
            ("blind_replay", json!(blind)),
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
            statements: statements.collect(),
            simulated_operator: report.simulated_operator(),
            details: details.into_iter().map(|(key, value)| (key.into(), value)).collect(),
        }
    }

    pub(super) fn write(&self, out: &Path) -> Result<()> {
        Ok(durable::write_json(&out.join(FILE), self)?)
    }

    /// That of the study that last finished in the folder `out`.
    pub fn read(out: &Path) -> Result<Self> {
        ensure!(
            out.join(FILE).exists(),
            "{}: holds no finished study ({FILE} is missing); `showhow study` writes it",
            out.display()
        );
        Ok(durable::read_versioned(&out.join(FILE), FORMAT_VERSION)?)
    }
}
