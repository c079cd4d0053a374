//! An amount of demonstrations, in episodes or in the operator's time.

use serde::Serialize;
use showhow_base::checks::within;
use showhow_dataset::apportion;

/// How much is taken.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Amount {
    /// So many episodes.
    Episodes(usize),
    /// As many as fit into this much of the operator's time.
    Seconds(f64),
}

impl Amount {
    /// Splits it in proportion to `weights`. A part that gets nothing is `None`.
    pub fn split(self, weights: &[f64]) -> Vec<Option<Self>> {
        match self {
            Self::Episodes(total) => {
                let part = |count: usize| (count > 0).then_some(Self::Episodes(count));
                apportion(total, weights).into_iter().map(part).collect()
            }
            Self::Seconds(total) => {
                let sum: f64 = weights.iter().sum();
                let part =
                    |weight: f64| (weight > 0.0).then_some(Self::Seconds(total * weight / sum));
                weights.iter().copied().map(part).collect()
            }
        }
    }

    /// Gives the number of episodes, or `None` for a time.
    pub(crate) fn episodes(self) -> Option<usize> {
        match self {
            Self::Episodes(count) => Some(count),
            Self::Seconds(_) => None,
        }
    }

    /// Gives it back if a study file may ask for so much.
    pub(super) fn checked(self) -> Result<Self, String> {
        match self {
            Self::Episodes(count) => within("`episodes`", count, 1..=100_000)?,
            Self::Seconds(seconds) => within("`seconds`", seconds, 1.0..=1e6)?,
        }
        Ok(self)
    }
}

impl std::fmt::Display for Amount {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Episodes(count) => write!(out, "{count} episodes"),
            Self::Seconds(seconds) => write!(out, "{seconds} s"),
        }
    }
}
