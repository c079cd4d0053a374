//! What a robot is told to do.

use serde::{Deserialize, Serialize};

use crate::pose::Pose;

/// What the fingers are told to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gripper {
    /// The fingers open fully.
    #[default]
    Open,
    /// The fingers close, and keep squeezing.
    Closed,
}

impl Gripper {
    /// Reads the stored form, or a policy's estimate of it.
    pub fn from_value(value: f32) -> Self {
        if value > 0.5 { Self::Closed } else { Self::Open }
    }

    /// Gives the opposite command.
    pub fn toggled(self) -> Self {
        if self == Self::Open { Self::Closed } else { Self::Open }
    }

    /// Gives the stored form: 0 for open and 1 for closed.
    pub fn value(self) -> f64 {
        f64::from(self == Self::Closed)
    }
}

/// What the arm is told to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// The tool is pulled toward an absolute pose.
    Target(Pose),
    /// The arm has zero stiffness, so that a hand can move it.
    Guide,
}

/// What to do for one action period.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Command {
    /// What the arm does.
    pub motion: Motion,
    /// What the fingers do.
    pub gripper: Gripper,
}

impl Command {
    /// Makes a command with a pose target.
    pub fn target(pose: Pose, gripper: Gripper) -> Self {
        Self { motion: Motion::Target(pose), gripper }
    }
}
