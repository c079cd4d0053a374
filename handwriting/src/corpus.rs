//! Demonstrations of characters, and the corpus that holds them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::strokes::LiftRule;
use crate::writing::Writing;

/// What the third number of a point is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pressing {
    /// A measured force.
    Newtons,
    /// What a stylus reports, from 0 to 1. It is not calibrated.
    Pressure,
}

impl Pressing {
    /// The force that a full pressure is taken as where one is needed, in N. It is an assumption.
    pub const FULL: f64 = 2.5;

    /// Gives `value` as a force, for the arm or for a drawing.
    pub fn as_newtons(self, value: f64) -> f64 {
        if self == Self::Newtons { value } else { value * Self::FULL }
    }

    /// Gives the name of its column in files.
    pub fn column(self) -> &'static str {
        if self == Self::Newtons { "force_N" } else { "pressure" }
    }
}

/// One character, written once.
#[derive(Clone, Debug, PartialEq)]
pub struct Demonstration {
    /// The character that was written.
    pub character: char,
    /// The writer's name. It is empty where the file does not say.
    pub writer: String,
    /// The recording, which is one stroke unless the lifts are marked.
    pub recorded: Writing,
    /// Whether the recording marks the pen's lifts.
    pub has_lifts: bool,
}

impl Demonstration {
    /// Gives its strokes: as marked, or else as `rule` finds them.
    pub fn writing(&self, rule: LiftRule) -> Writing {
        if self.has_lifts { self.recorded.clone() } else { rule.split(&self.recorded.0[0]) }
    }
}

/// Demonstrations that measure pressing alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Corpus {
    /// At least one demonstration, in the order of their characters and writers.
    pub demonstrations: Vec<Demonstration>,
    /// Whether the points hold a force or a pressure.
    pub pressing: Pressing,
    /// Whether the writers were simulated.
    pub is_simulated: bool,
}

impl Corpus {
    /// The names of simulated writers begin with this, so that their files say what they are.
    pub const SIMULATED: &str = "simulated";

    /// Gives the writer's name for letters that `method` learned from this corpus.
    pub fn author(&self, method: &str) -> String {
        if self.is_simulated { format!("{}-{method}", Self::SIMULATED) } else { method.into() }
    }

    /// Gives each character's demonstrations.
    pub fn by_character(&self) -> impl Iterator<Item = &[Demonstration]> {
        self.demonstrations.chunk_by(|a, b| a.character == b.character)
    }

    /// Gives each writer's name once. Shorter names come first, so that numbers are in order.
    pub fn writers(&self) -> Vec<&str> {
        let names = self.demonstrations.iter().map(|demonstration| demonstration.writer.as_str());
        let sorted = BTreeSet::from_iter(names.map(|name| (name.len(), name)));
        sorted.into_iter().map(|(_, name)| name).collect()
    }
}
