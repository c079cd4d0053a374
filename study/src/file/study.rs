//! The top level of a study file, its presets and its checks.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use showhow_base::Described;
use showhow_base::checks::{distinct, list, within};
use showhow_base::toml_file::locate;
use showhow_policy::TrainOptions;
use showhow_scenarios::{OperatorProfile, Scenario};

use super::claim::Claim;
use super::condition::{Condition, Grid};
use super::grid::{MAX_VARIANTS, check_grid_size};
use super::variant::{Variant, find_variant};

/// The most policies in one study.
const MAX_POLICIES: usize = 100_000;

/// Every point of the grid, for every condition, scenario and replicate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Study {
    /// The report's title.
    pub name: String,
    /// The scenarios, as built-in names or files.
    pub scenarios: Vec<String>,
    /// The number of trials for each policy: half in and half out of distribution.
    pub trials: usize,
    /// How often everything is done, each time with new demonstrations, a new training seed and new
    /// states.
    #[serde(default = "number::<1>")]
    pub replicates: usize,
    /// Trials by which the best of the last five checkpoints is chosen. With none, the last is
    /// evaluated.
    #[serde(default = "number::<20>")]
    pub probes: usize,
    /// On a real rig, the episodes after which the modality changes.
    #[serde(default = "number::<10>")]
    pub switch_every: usize,
    /// The conditions that the report sets all others against. Empty means each scenario's first.
    #[serde(default)]
    pub baselines: Vec<String>,
    /// The training settings of every condition, unless it says otherwise.
    #[serde(default)]
    pub policy: TrainOptions,
    /// Settings that replace those of `policy` on one scenario.
    #[serde(default)]
    pub scenario_policy: BTreeMap<String, toml::Table>,
    /// What is varied in every condition.
    #[serde(default)]
    pub grid: Grid,
    /// What is compared. Without any, the grid varies one that has no name.
    #[serde(default, rename = "condition")]
    pub conditions: Vec<Condition>,
    /// What is tested.
    #[serde(default, rename = "finding")]
    pub findings: Vec<Claim>,
}

fn number<const N: usize>() -> usize {
    N
}

impl Described for Study {
    const KIND: &'static str = "study";
    const BUILT_IN: &'static [(&'static str, &'static str)] = &[
        ("quick", include_str!("../../builtin/studies/quick.toml")),
        ("paper", include_str!("../../builtin/studies/paper.toml")),
        ("paper-vision", include_str!("../../builtin/studies/paper-vision.toml")),
        ("paper-real", include_str!("../../builtin/studies/paper-real.toml")),
        ("cameras", include_str!("../../builtin/studies/cameras.toml")),
        ("scaling", include_str!("../../builtin/studies/scaling.toml")),
        ("policies", include_str!("../../builtin/studies/policies.toml")),
        ("operators", include_str!("../../builtin/studies/operators.toml")),
        ("curation", include_str!("../../builtin/studies/curation.toml")),
        ("noise", include_str!("../../builtin/studies/noise.toml")),
    ];

    fn resolve(&mut self, folder: &Path) -> Result<(), String> {
        within("`trials`", self.trials, 2..=100_000)?;
        within("`replicates`", self.replicates, 1..=100)?;
        within("`switch_every`", self.switch_every, 1..=100_000)?;
        within("`probes`", self.probes, 0..=10_000)?;
        within("the number of scenarios", self.scenarios.len(), 1..=100)?;
        distinct("scenario", &self.scenarios)?;
        self.policy.validate().map_err(|cause| format!("[policy]: {cause}"))?;
        self.locate_files(folder)?;
        self.check_variants()
    }
}

impl Study {
    /// Gives every condition that runs on this entry of `scenarios`, at every point of its grid.
    pub fn variants(&self, scenario: &str) -> Result<Vec<Variant>, String> {
        let no_changes = toml::Table::new();
        let policy =
            self.policy.changed(self.scenario_policy.get(scenario).unwrap_or(&no_changes))?;
        let unnamed = [Condition::default()];
        let conditions = if self.conditions.is_empty() { &unnamed[..] } else { &self.conditions };

        let mut variants = Vec::new();
        for condition in conditions.iter().filter(|condition| condition.runs_on(scenario)) {
            let grid = condition.grid.as_ref().unwrap_or(&self.grid);
            let with_name = |cause| match condition.name.as_str() {
                "" => cause,
                name => format!("condition `{name}`: {cause}"),
            };
            variants.extend(grid.variants(condition, &policy).map_err(with_name)?);
            check_grid_size(variants.len())?;
        }
        Ok(variants)
    }

    /// Checks the variants, and all that refers to them by name.
    fn check_variants(&self) -> Result<(), String> {
        // Expand the grid on each scenario.
        let mut by_scenario = BTreeMap::new();
        for scenario in &self.scenarios {
            let variants = self.variants(scenario)?;
            distinct("condition", variants.iter().map(|variant| &variant.name))?;
            let what = format_args!("the number of conditions on `{scenario}`");
            within(what, variants.len(), 1..=MAX_VARIANTS)?;
            by_scenario.insert(scenario, variants);
        }
        let all = Vec::from_iter(by_scenario.values().flatten().cloned());
        within("the number of policies", all.len() * self.replicates, 1..=MAX_POLICIES)?;

        // Baselines and findings must name conditions that exist.
        for name in &self.baselines {
            find_variant(&all, name)?;
        }
        for finding in &self.findings {
            let with_name = |cause| format!("finding `{}`: {cause}", finding.claim);
            finding.check(&by_scenario).map_err(with_name)?;
        }
        Ok(())
    }

    /// Makes every path relative to `folder`.
    fn locate_files(&mut self, folder: &Path) -> Result<(), String> {
        // Conditions, contrasts and settings may name only scenarios that the study lists.
        let locate_listed = |name: &String| {
            if !self.scenarios.contains(name) {
                let choices = list(&self.scenarios);
                return Err(format!("`{name}` is not among the study's `scenarios`: {choices}"));
            }
            Ok(locate::<Scenario>(name, folder))
        };
        let in_conditions =
            self.conditions.iter_mut().flat_map(|condition| &mut condition.scenarios);
        let contrasts = self.findings.iter_mut().flat_map(|finding| &mut finding.contrasts);
        let in_contrasts = contrasts.flat_map(|contrasts| &mut contrasts.scenarios);
        for name in in_conditions.chain(in_contrasts) {
            *name = locate_listed(name)?;
        }
        let mut scenario_policy = BTreeMap::new();
        for (name, changes) in &self.scenario_policy {
            scenario_policy.insert(locate_listed(name)?, changes.clone());
        }
        self.scenario_policy = scenario_policy;
        for name in &mut self.scenarios {
            *name = locate::<Scenario>(name, folder);
        }

        // Locate the datasets and the operators' profiles.
        let mut operators = Vec::from_iter(&mut self.grid.operator);
        for condition in &mut self.conditions {
            if let Some(grid) = &mut condition.grid {
                operators.extend(&mut grid.operator);
            }
            for entry in &mut condition.data {
                operators.extend(&mut entry.operator);
                if let Some(path) = &mut entry.dataset {
                    *path = folder.join(&path);
                }
            }
        }
        for name in operators {
            *name = locate::<OperatorProfile>(name, folder);
        }
        Ok(())
    }
}
