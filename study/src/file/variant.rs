//! One point of a study's grid, with everything spelled out.

use std::path::PathBuf;

use serde::Serialize;
use showhow_analysis::metrics::Curation;
use showhow_base::Described;
use showhow_base::checks::within;
use showhow_policy::TrainOptions;
use showhow_scenarios::{Modality, Noise, OperatorProfile, ReplayMethod, Setting};

use super::DataEntry;

/// Where demonstrations come from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The study collects them.
    Collected {
        /// How they are given.
        modality: Modality,
        /// By whom.
        operator: Box<OperatorProfile>,
        /// For kinesthetic ones.
        replay: ReplayMethod,
        /// Injected while collecting.
        noise: Noise,
    },
    /// They are drawn from this dataset.
    Pool(PathBuf),
}

/// How much is taken.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Amount {
    /// So many episodes.
    Episodes(usize),
    /// As many as fit into this much of the operator's time.
    Seconds(f64),
}

/// One part of a variant's data.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DataShare {
    /// Where it comes from.
    pub origin: Origin,
    /// How much.
    pub amount: Amount,
}

/// The one parameter of the operator in which a variant differs from another.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Swept {
    /// That other variant.
    pub from: String,
    /// The parameter.
    pub parameter: String,
    /// Its value here.
    pub value: f64,
}

/// What one policy in each replicate learns from, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Variant {
    /// The condition's name, then the grid's values.
    pub name: String,
    /// The name without the amount of data. A family makes one learning curve.
    pub family: String,
    /// Its data.
    pub supplies: Vec<DataShare>,
    /// What is kept of that.
    pub curation: Curation,
    /// Its policy.
    pub policy: TrainOptions,
    /// Set by the grid's `operator_parameter`.
    pub swept: Option<Swept>,
}

impl Variant {
    /// How many episodes it trains on, unless a budget of time decides that.
    pub fn episodes(&self) -> Option<usize> {
        let count = |supply: &DataShare| {
            if let Amount::Episodes(count) = supply.amount { Some(count) } else { None }
        };
        self.curation.keep.or_else(|| self.supplies.iter().map(count).sum())
    }

    /// The same with one parameter of each operator set, if that changes any of its demonstrations.
    pub(super) fn swept(&self, parameter: &str, value: f64) -> Result<Option<Self>, String> {
        let mut swept = self.clone();
        for supply in &mut swept.supplies {
            if let Origin::Collected { modality, operator, .. } = &mut supply.origin {
                let mut changed = operator.clone();
                if changed.set(parameter, value, *modality)? {
                    *operator = changed;
                }
            }
        }
        let name = format!("{}, {parameter} = {value}", self.name);
        let from = Swept { from: self.name.clone(), parameter: parameter.into(), value };
        Ok((swept != *self).then(|| Self {
            family: name.clone(),
            name,
            swept: Some(from),
            ..swept
        }))
    }
}

impl DataEntry {
    /// Loads its operator, and checks its values.
    pub fn origin(&self) -> Result<Origin, String> {
        self.noise.validate()?;
        match (self.modality, &self.dataset) {
            (Some(modality), None) => {
                modality.check_works_in(Setting::SimulatedOperator)?;
                let operator = OperatorProfile::load(self.operator.as_deref().unwrap_or("expert"));
                let operator = operator.map_err(|error| error.to_string())?.into();
                Ok(Origin::Collected { modality, operator, replay: self.replay, noise: self.noise })
            }
            (None, Some(path))
                if (&self.operator, self.replay, self.noise)
                    == (&None, <_>::default(), <_>::default()) =>
            {
                Ok(Origin::Pool(path.clone()))
            }
            (None, Some(_)) => {
                Err("an existing `dataset` takes no `operator`, `replay` or `noise`".into())
            }
            _ => Err("each `data` entry needs either a `modality` or a `dataset`".into()),
        }
    }

    pub(super) fn amount(&self) -> Result<Amount, String> {
        match (self.episodes, self.seconds) {
            (Some(count), None) => within("`episodes`", count, 1..=100_000).map(|()| Amount::Episodes(count)),
            (None, Some(seconds)) => within("`seconds`", seconds, 1.0..=1e6).map(|()| Amount::Seconds(seconds)),
            _ => Err("each `data` entry needs either `episodes` or `seconds`, or the grid must give them".into()),
        }
    }
}
