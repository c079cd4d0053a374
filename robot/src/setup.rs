//! The model, gains, limits and periods of a robot.

use serde::{Deserialize, Serialize};

use crate::gains::Gains;
use crate::limits::SafetyLimits;
use crate::model::ArmModel;

/// Everything about a robot that shapes its motion. It is stored with each episode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The arm's geometry, limits and inertias.
    pub model: ArmModel,
    /// The impedance controller's settings.
    pub gains: Gains,
    /// The bounds on commands.
    pub limits: SafetyLimits,
    /// How long one command lasts, s.
    pub action_period: f64,
    /// The time between torques, s.
    pub control_period: f64,
}
