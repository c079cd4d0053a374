//! One point of a study's grid, with everything spelled out.

use std::path::PathBuf;

use serde::Serialize;
use showhow_analysis::metrics::Curation;
use showhow_base::checks::list;
use showhow_policy::TrainOptions;
use showhow_scenarios::{Modality, Noise, OperatorProfile, ReplayMethod};

use super::amount::Amount;

/// Where demonstrations come from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The study collects them.
    Collected {
        /// How they are given.
        modality: Modality,
        /// The simulated operator who gives them.
        operator: Box<OperatorProfile>,
        /// How kinesthetic demonstrations are replayed.
        replay: ReplayMethod,
        /// The noise that is injected while collecting.
        noise: Noise,
    },
    /// They are drawn from this dataset.
    Pool(PathBuf),
}

/// One part of a variant's data.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DataShare {
    /// Where it comes from.
    pub origin: Origin,
    /// How much is taken from there.
    pub amount: Amount,
}

/// The one parameter of the operator in which a variant differs from another.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Swept {
    /// The name of the variant that this one differs from.
    pub from: String,
    /// The parameter's name.
    pub parameter: String,
    /// The parameter's value in this variant.
    pub value: f64,
}

/// What one policy in each replicate learns from, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Variant {
    /// The condition's name, then the grid's values.
    pub name: String,
    /// The name without the amount of data. A family makes one learning curve.
    pub family: String,
    /// The shares of its data.
    pub supplies: Vec<DataShare>,
    /// What is kept of the data.
    pub curation: Curation,
    /// The training settings.
    pub policy: TrainOptions,
    /// The parameter that the grid's `operator_parameter` changed, if any.
    pub swept: Option<Swept>,
}

impl Variant {
    /// Tells how many episodes it trains on, unless a budget of time decides that.
    pub fn episodes(&self) -> Option<usize> {
        let counts = self.supplies.iter().map(|share| share.amount.episodes());
        self.curation.keep.or_else(|| counts.sum())
    }

    /// Gives the origin of each share of its data.
    pub(crate) fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.supplies.iter().map(|share| &share.origin)
    }

    /// Gives a copy with one parameter of each operator set, or `None` if that changes none of its
    /// demonstrations.
    pub(super) fn with_parameter(
        &self,
        parameter: &str,
        value: f64,
    ) -> Result<Option<Self>, String> {
        // Set the parameter wherever the modality uses it.
        let mut variant = self.clone();
        for share in &mut variant.supplies {
            if let Origin::Collected { modality, operator, .. } = &mut share.origin {
                let mut changed = operator.clone();
                if changed.set(parameter, value, *modality)? {
                    *operator = changed;
                }
            }
        }
        if variant == *self {
            return Ok(None);
        }

        // Name the copy, which makes a family of its own.
        variant.name = format!("{}, {parameter} = {value}", self.name);
        variant.family = variant.name.clone();
        variant.swept = Some(Swept { from: self.name.clone(), parameter: parameter.into(), value });
        Ok(Some(variant))
    }
}

/// Finds a variant by its name. The error lists the names that there are.
pub(super) fn find_variant<'a>(variants: &'a [Variant], name: &str) -> Result<&'a Variant, String> {
    variants.iter().find(|variant| variant.name == name).ok_or_else(|| {
        let choices = list(variants.iter().map(|variant| &variant.name));
        format!("there is no condition `{name}` here; choose from {choices}")
    })
}
