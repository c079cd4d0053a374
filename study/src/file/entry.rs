//! One entry of a condition's `data`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use showhow_base::Described;
use showhow_scenarios::{Modality, Noise, OperatorProfile, ReplayMethod, Setting};

use super::amount::Amount;
use super::variant::Origin;

/// Demonstrations of one kind: to be collected with a `modality`, or drawn from an existing
/// `dataset`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataEntry {
    /// How the demonstrations are given.
    pub modality: Option<Modality>,
    /// A dataset's folder, from which each replicate draws at random.
    pub dataset: Option<PathBuf>,
    /// The number of episodes.
    pub episodes: Option<usize>,
    /// The operator's time to fill with episodes, in place of their number.
    pub seconds: Option<f64>,
    /// A built-in profile or a file. Left out, it is `expert`.
    pub operator: Option<String>,
    /// How kinesthetic demonstrations are replayed.
    pub replay: ReplayMethod,
    /// The noise that is injected while collecting.
    pub noise: Noise,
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
            (None, Some(_)) if self.has_collection_settings() => {
                Err("an existing `dataset` takes no `operator`, `replay` or `noise`".into())
            }
            (None, Some(path)) => Ok(Origin::Pool(path.clone())),
            _ => Err("each `data` entry needs either a `modality` or a `dataset`".into()),
        }
    }

    fn has_collection_settings(&self) -> bool {
        self.operator.is_some()
            || self.replay != ReplayMethod::default()
            || self.noise != Noise::default()
    }

    /// Gives the amount that it asks for itself.
    pub(super) fn amount(&self) -> Result<Amount, String> {
        match (self.episodes, self.seconds) {
            (Some(count), None) => Amount::Episodes(count).checked(),
            (None, Some(seconds)) => Amount::Seconds(seconds).checked(),
            _ => Err("each `data` entry needs either `episodes` or `seconds`, or the grid must \
                      give them"
                .into()),
        }
    }

    /// Gives its weight when the grid's total is split: its own amount, or else 1.
    pub(super) fn weight(&self) -> f64 {
        self.episodes.map(|count| count as f64).or(self.seconds).unwrap_or(1.0)
    }
}
