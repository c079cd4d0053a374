//! The settings of a collection.

use serde_json::{Value, json};
use showhow_base::Seed;
use showhow_scenarios::{Filming, Modality, Noise, OperatorProfile};

use crate::replay::Replay;

/// Which demonstrations to collect. Episode `n` starts from demonstration state `n`, whatever the
/// modality.
#[derive(Clone, Debug, PartialEq)]
pub struct Collection {
    /// How they are given.
    pub modality: Modality,
    /// The simulated operator who gives them, or else a person.
    pub operator: Option<OperatorProfile>,
    /// How kinesthetic recordings are replayed.
    pub replay: Replay,
    /// The noise that is injected.
    pub noise: Noise,
    /// The pictures that are stored, if any. For a guided modality they are those of the replay.
    pub pictures: Option<Filming>,
    /// The run's seed.
    pub seed: Seed,
}

impl Collection {
    /// The subfolder of a guided dataset that holds its raw recordings, as a dataset of their own.
    pub const RECORDINGS: &str = "recordings";
    /// The subfolder for attempts on a real rig that a fault broke off.
    pub const BROKEN: &str = "broken";
    /// Stands for a person where a simulated operator's profile is named.
    pub const PERSON: &str = "human";

    /// Gives the settings that shape the data.
    pub fn origin(&self) -> Value {
        json!({
            "modality": self.modality,
            "operator": self.operator.as_ref().map_or(Self::PERSON.into(), |profile| json!(profile)),
            "replay": self.modality.is_guided().then_some(self.replay),
            "noise": self.noise,
            "pictures": self.pictures,
            "seed": self.seed,
        })
    }
}
