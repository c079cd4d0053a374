//! A study: which demonstrations to compare, on which tasks, with which policy.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::file::{distinct, locate, within};
use crate::{Described, Modality, Noise, OperatorProfile, ReplayMethod, Scenario, Training};

/// Demonstrations of one kind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// How they are given.
    pub modality: Modality,
    /// How many.
    pub episodes: usize,
    /// A built-in profile or a file.
    #[serde(default = "expert")]
    pub operator: String,
    /// For kinesthetic ones.
    #[serde(default)]
    pub replay: ReplayMethod,
    /// Injected while collecting.
    #[serde(default)]
    pub noise: Noise,
}

fn expert() -> String {
    "expert".into()
}

/// The data that one policy is trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// For tables and figures.
    pub name: String,
    /// More than one makes a mix.
    pub data: Vec<Source>,
}

/// Every condition on every scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Study {
    /// The report's title.
    pub name: String,
    /// Built-in names or files.
    pub scenarios: Vec<String>,
    /// For each policy: half in and half out of distribution.
    pub trials: usize,
    /// The same for every condition.
    #[serde(default)]
    pub policy: Training,
    /// What is compared.
    #[serde(rename = "condition")]
    pub conditions: Vec<Condition>,
}

impl Described for Study {
    const KIND: &'static str = "study";
    const BUILT_IN: &'static [(&'static str, &'static str)] = &[
        ("quick", include_str!("../builtin/studies/quick.toml")),
        ("modalities", include_str!("../builtin/studies/modalities.toml")),
    ];

    fn resolve(&mut self, folder: &Path) -> Result<(), String> {
        within("`trials`", self.trials, 2..=100_000)?;
        within("the number of scenarios", self.scenarios.len(), 1..=100)?;
        within("the number of conditions", self.conditions.len(), 1..=1000)?;
        distinct("scenario", &self.scenarios)?;
        distinct("condition", self.conditions.iter().map(|condition| &condition.name))?;
        self.policy.validate().map_err(|cause| format!("[policy]: {cause}"))?;
        for scenario in &mut self.scenarios {
            *scenario = locate::<Scenario>(scenario, folder);
        }
        for Condition { name, data } in &mut self.conditions {
            within(format_args!("condition `{name}`: the number of `data` entries"), data.len(), 1..=10)?;
            for source in data {
                within(format_args!("condition `{name}`: `episodes`"), source.episodes, 1..=100_000)?;
                source.noise.validate().map_err(|cause| format!("condition `{name}`: {cause}"))?;
                source.operator = locate::<OperatorProfile>(&source.operator, folder);
            }
        }
        Ok(())
    }
}
