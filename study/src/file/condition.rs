//! The conditions of a study, and the grid that varies them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use showhow_analysis::metrics::Curation;
use showhow_scenarios::{Modality, Noise, ReplayMethod};

use super::entry::DataEntry;

/// The data that one policy is trained on, before the grid varies it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    /// The label in tables and figures.
    pub name: String,
    /// The kinds of demonstrations. More than one makes a mix.
    pub data: Vec<DataEntry>,
    /// Those of the study's scenarios that it runs on. Empty means all.
    pub scenarios: Vec<String>,
    /// What is kept of the data.
    pub curation: Curation,
    /// Settings that replace those of the study's policy.
    pub policy: toml::Table,
    /// A grid that takes the place of the study's.
    pub grid: Option<Grid>,
}

impl Condition {
    /// Tells whether it runs on this entry of the study's `scenarios`.
    pub(super) fn runs_on(&self, scenario: &str) -> bool {
        self.scenarios.is_empty() || self.scenarios.iter().any(|own| own == scenario)
    }
}

/// The values to try on each axis. An empty axis leaves the condition as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grid {
    /// Modalities that replace that of each entry.
    pub modality: Vec<Modality>,
    /// Proportions, with one number for each `data` entry.
    pub mix: Vec<Vec<f64>>,
    /// Operators, as built-in profiles or files.
    pub operator: Vec<String>,
    /// Replay methods, for conditions with kinesthetic data.
    pub replay: Vec<ReplayMethod>,
    /// Noises to inject while collecting.
    pub noise: Vec<Noise>,
    /// What is kept of the data.
    pub curation: Vec<Curation>,
    /// Settings that replace those of the study's policy.
    pub policy: Vec<toml::Table>,
    /// Totals, split in the entries' proportions.
    pub episodes: Vec<usize>,
    /// Totals of operator time. They are further points on the axis of `episodes`.
    pub seconds: Vec<f64>,
    /// Values of the operator's parameters, tried one at a time.
    pub operator_parameter: BTreeMap<String, Vec<f64>>,
}
