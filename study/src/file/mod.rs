//! A study file: which demonstrations to compare, on which tasks, with which policy.

mod grid;
mod variant;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use grid::Grid;
use serde::{Deserialize, Serialize};
use showhow_analysis::metrics::{Curation, Measure};
use showhow_base::Described;
use showhow_base::checks::{distinct, list, within};
use showhow_base::toml_file::locate;
use showhow_policy::TrainOptions;
use showhow_scenarios::{Modality, Noise, OperatorProfile, ReplayMethod, Scenario};
pub use variant::{Amount, DataShare, Origin, Swept, Variant};

/// The most policies in one study.
const MAX_POLICIES: usize = 100_000;

/// Demonstrations of one kind: to be collected with a `modality`, or drawn from an existing `dataset`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataEntry {
    /// How they are given.
    pub modality: Option<Modality>,
    /// A folder, from which each replicate draws at random.
    pub dataset: Option<PathBuf>,
    /// How many.
    pub episodes: Option<usize>,
    /// Or as many as fit into this much of the operator's time.
    pub seconds: Option<f64>,
    /// A built-in profile or a file. Left out, it is `expert`.
    pub operator: Option<String>,
    /// For kinesthetic ones.
    pub replay: ReplayMethod,
    /// Injected while collecting.
    pub noise: Noise,
}

/// The data that one policy is trained on, before the grid varies it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    /// For tables and figures.
    pub name: String,
    /// More than one makes a mix.
    pub data: Vec<DataEntry>,
    /// Those of the study's scenarios that it runs on. Empty means all.
    pub scenarios: Vec<String>,
    /// What is kept of the data.
    pub curation: Curation,
    /// Settings that replace those of the study's policy.
    pub policy: toml::Table,
    /// Takes the place of the study's grid.
    pub grid: Option<Grid>,
}

/// A claim that is fixed before the run, and tested.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// In words.
    pub claim: String,
    /// It holds if all of these do.
    pub contrasts: Vec<Contrasts>,
}

/// On each of the scenarios, each `higher` condition exceeds each `lower` one in the measure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contrasts {
    /// As the study lists them.
    pub scenarios: Vec<String>,
    /// What is compared.
    pub measure: Measure,
    /// Names of conditions.
    pub higher: Vec<String>,
    /// Names of conditions.
    pub lower: Vec<String>,
}

/// Every point of the grid, for every condition, scenario and replicate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Study {
    /// The report's title.
    pub name: String,
    /// Built-in names or files.
    pub scenarios: Vec<String>,
    /// For each policy: half in and half out of distribution.
    pub trials: usize,
    /// How often everything is done, each time with new demonstrations, a new training seed and new states.
    #[serde(default = "number::<1>")]
    pub replicates: usize,
    /// Trials by which the best of the last five checkpoints is chosen. With none, the last is evaluated.
    #[serde(default = "number::<20>")]
    pub probes: usize,
    /// On a real rig, the episodes after which the modality changes.
    #[serde(default = "number::<10>")]
    pub switch_every: usize,
    /// The conditions that the report sets all others against. Empty means each scenario's first.
    #[serde(default)]
    pub baselines: Vec<String>,
    /// The same for every condition, unless it says otherwise.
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

        let mut plans = BTreeMap::new();
        for scenario in &self.scenarios {
            let variants = self.variants(scenario)?;
            distinct("condition", variants.iter().map(|variant| &variant.name))?;
            within(
                format_args!("the number of conditions on `{scenario}`"),
                variants.len(),
                1..=grid::MAX_VARIANTS,
            )?;
            plans.insert(scenario, variants);
        }
        within(
            "the number of policies",
            plans.values().flatten().count() * self.replicates,
            1..=MAX_POLICIES,
        )?;
        let all = Vec::from_iter(plans.values().flatten().cloned());
        self.baselines.iter().try_for_each(|name| find(&all, name).map(drop))?;
        for Claim { claim, contrasts } in &self.findings {
            let check = |it: &Contrasts| match it.scenarios.len() * it.higher.len() * it.lower.len()
            {
                0 => Err("`scenarios`, `higher` and `lower` each need a name".into()),
                _ => it.scenarios.iter().try_for_each(|scenario| it.check(&plans[scenario])),
            };
            within("the number of `contrasts`", contrasts.len(), 1..=100)
                .and_then(|()| contrasts.iter().try_for_each(check))
                .map_err(|cause| format!("finding `{claim}`: {cause}"))?;
        }
        Ok(())
    }
}

fn find<'a>(variants: &'a [Variant], name: &str) -> Result<&'a Variant, String> {
    variants.iter().find(|variant| variant.name == name).ok_or_else(|| {
        format!(
            "there is no condition `{name}` here; choose from {}",
            list(variants.iter().map(|it| &it.name))
        )
    })
}

impl Study {
    /// Makes every path relative to `folder`.
    fn locate_files(&mut self, folder: &Path) -> Result<(), String> {
        let contrasts = self.findings.iter_mut().flat_map(|finding| &mut finding.contrasts);
        let subsets = self
            .conditions
            .iter_mut()
            .map(|it| &mut it.scenarios)
            .chain(contrasts.map(|it| &mut it.scenarios));
        let listed = |name: &String| match self.scenarios.contains(name) {
            true => Ok(locate::<Scenario>(name, folder)),
            false => Err(format!(
                "`{name}` is not among the study's `scenarios`: {}",
                list(&self.scenarios)
            )),
        };
        for name in subsets.flatten() {
            *name = listed(name)?;
        }
        let policies =
            self.scenario_policy.iter().map(|(name, changes)| Ok((listed(name)?, changes.clone())));
        self.scenario_policy = policies.collect::<Result<_, String>>()?;
        self.scenarios.iter_mut().for_each(|name| *name = locate::<Scenario>(name, folder));
        let mut operators: Vec<_> = self.grid.operator.iter_mut().collect();
        for Condition { data, grid, .. } in &mut self.conditions {
            operators.extend(grid.iter_mut().flat_map(|grid| &mut grid.operator));
            for DataEntry { operator, dataset, .. } in data {
                operators.extend(operator);
                dataset.iter_mut().for_each(|path| *path = folder.join(&path));
            }
        }
        operators.into_iter().for_each(|name| *name = locate::<OperatorProfile>(name, folder));
        Ok(())
    }
}

impl Contrasts {
    /// `variants` are those of one of its scenarios.
    fn check(&self, variants: &[Variant]) -> Result<(), String> {
        let names = || self.higher.iter().chain(&self.lower);
        distinct("condition", names())?;
        let counts = names()
            .map(|name| Ok(find(variants, name)?.episodes()))
            .collect::<Result<Vec<_>, String>>()?;
        if self.measure.counts_neighbours()
            && counts.iter().any(|count| count.is_none() || *count != counts[0])
        {
            return Err(format!("`{}` compares only equal numbers of episodes", self.measure));
        }
        Ok(())
    }
}
