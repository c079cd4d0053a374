//! The choices in how letters are learned.

use serde::{Deserialize, Serialize};
use showhow_base::choice;

use crate::strokes::LiftRule;

choice! {
    /// The input of the regression, from 0 to 1 along a stroke.
    #[derive(Default)]
    Phase {
        /// As in the authors' code.
        #[default]
        ArcLength,
        /// As in their text.
        Time,
    }
}

choice! {
    /// What is learned along a stroke. What is not, is held at the stroke's mean: the force, and
    /// the speed.
    #[derive(Default)]
    Channels {
        /// x and y.
        Position,
        /// Those and the force.
        Force,
        /// Those and the time.
        #[default]
        Time,
    }
}

impl Channels {
    /// Gives how many of a point's numbers are learned.
    pub fn count(self) -> usize {
        2 + self as usize
    }
}

/// How letters are learned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The input of the regression.
    pub phase: Phase,
    /// The rule that finds the lifts in recordings that do not mark them.
    pub lift_rule: LiftRule,
    /// The outputs of the regression.
    pub channels: Channels,
    /// Whether each stroke is learned apart. If not, a letter is learned as one stroke.
    pub splits_strokes: bool,
    /// The number of components, K, for each stroke. `None` chooses it on held-out writers.
    pub components: Option<usize>,
    /// Learns from only so many of the most central demonstrations. The authors' code takes 10.
    pub central: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            phase: Phase::default(),
            lift_rule: LiftRule::default(),
            channels: Channels::default(),
            splits_strokes: true,
            components: Some(20),
            central: None,
        }
    }
}
