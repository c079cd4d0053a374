//! The claims that a study tests.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use showhow_analysis::metrics::Measure;
use showhow_base::checks::{distinct, within};

use super::variant::{Variant, find_variant};

/// A claim that is fixed before the run, and tested.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// The claim in words.
    pub claim: String,
    /// The comparisons that must all hold.
    pub contrasts: Vec<Contrasts>,
}

/// On each of the scenarios, each `higher` condition exceeds each `lower` one in the measure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contrasts {
    /// The scenarios, as the study lists them.
    pub scenarios: Vec<String>,
    /// What is compared.
    pub measure: Measure,
    /// The names of the conditions that are claimed to be higher.
    pub higher: Vec<String>,
    /// The names of the conditions that are claimed to be lower.
    pub lower: Vec<String>,
}

impl Claim {
    /// Checks that it can be tested, given the variants on each scenario.
    pub(super) fn check(&self, variants: &BTreeMap<&String, Vec<Variant>>) -> Result<(), String> {
        within("the number of `contrasts`", self.contrasts.len(), 1..=100)?;
        for contrasts in &self.contrasts {
            let Contrasts { scenarios, higher, lower, .. } = contrasts;
            if scenarios.is_empty() || higher.is_empty() || lower.is_empty() {
                return Err("`scenarios`, `higher` and `lower` each need a name".into());
            }
            for scenario in scenarios {
                contrasts.check(&variants[scenario])?;
            }
        }
        Ok(())
    }
}

impl Contrasts {
    /// Checks its conditions against the variants on one of its scenarios.
    fn check(&self, variants: &[Variant]) -> Result<(), String> {
        let names = || self.higher.iter().chain(&self.lower);
        distinct("condition", names())?;

        // More episodes mean nearer neighbours, so some measures need equal counts.
        let mut counts = Vec::new();
        for name in names() {
            counts.push(find_variant(variants, name)?.episodes());
        }
        let are_equal = counts.iter().all(|count| count.is_some() && *count == counts[0]);
        if self.measure.counts_neighbours() && !are_equal {
            return Err(format!("`{}` compares only equal numbers of episodes", self.measure));
        }
        Ok(())
    }
}
