//! A figure for the position and for the rotation, and the per-episode sums that it comes from.

use serde::{Deserialize, Serialize};

use crate::statistics::Estimate;

/// For each episode, a figure's sum and the number of frames in that sum.
pub(super) type Sums = Vec<(f64, usize)>;

/// Gives each episode's mean, or `None` for an episode without frames.
pub(super) fn means(sums: &Sums) -> impl Iterator<Item = Option<f64>> {
    sums.iter().map(|&(sum, count)| (count > 0).then(|| sum / count as f64))
}

/// The sums of a figure for the position, and for the rotation if there is one.
pub(super) struct PoseSums {
    pub position: Sums,
    pub rotation: Option<Sums>,
}

/// A figure for the position and for the rotation, with 95% intervals from resampling the episodes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    /// The position's figure, in its unit or the square of it.
    pub position: f64,
    /// The rotation's figure, in radians or their square. It is `None` where no rotation is known.
    pub rotation: Option<f64>,
    /// The interval of the position's figure. It is `None` with one episode.
    pub position_interval: Option<[f64; 2]>,
    /// The interval of the rotation's figure. It is `None` with one episode.
    pub rotation_interval: Option<[f64; 2]>,
}

impl Split {
    pub(super) fn of(sums: &PoseSums) -> Option<Self> {
        let position = Estimate::of_ratio(&sums.position)?;
        let rotation = sums.rotation.as_deref().and_then(Estimate::of_ratio);
        Some(Self {
            position: position.value,
            rotation: rotation.map(|estimate| estimate.value),
            position_interval: position.interval,
            rotation_interval: rotation.and_then(|estimate| estimate.interval),
        })
    }

    pub(super) fn position(self) -> Estimate {
        Estimate { value: self.position, interval: self.position_interval }
    }

    pub(super) fn rotation(self) -> Option<Estimate> {
        self.rotation.map(|value| Estimate { value, interval: self.rotation_interval })
    }
}
