//! What a backend offers: only what a real rig can measure and do.

use serde::{Deserialize, Serialize};

use crate::{ArmModel, Gains, Joints, Pose, SafetyLimits, Wrench};

/// What the fingers are told to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gripper {
    /// Open fully.
    #[default]
    Open,
    /// Close, and keep squeezing.
    Closed,
}

impl Gripper {
    /// Reads the stored form, or a policy's estimate of it.
    pub fn from_value(value: f32) -> Self {
        if value > 0.5 { Self::Closed } else { Self::Open }
    }

    /// The other command.
    pub fn toggled(self) -> Self {
        if self == Self::Open { Self::Closed } else { Self::Open }
    }

    /// The stored form: 0 for open and 1 for closed.
    pub fn value(self) -> f64 {
        f64::from(self == Self::Closed)
    }
}

/// What the arm is told to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    /// Pull the tool toward an absolute pose.
    Target(Pose),
    /// Zero stiffness, so that a hand can move the arm.
    Guide,
}

/// What to do for one action period.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Command {
    /// For the arm.
    pub motion: Motion,
    /// For the fingers.
    pub gripper: Gripper,
}

impl Command {
    /// A command with a pose target.
    pub fn target(pose: Pose, gripper: Gripper) -> Self {
        Self { motion: Motion::Target(pose), gripper }
    }
}

/// One measurement of the arm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RobotState {
    /// On the robot's own clock, s.
    pub time: f64,
    /// rad.
    pub joints: Joints,
    /// rad/s.
    pub joint_speeds: Joints,
    /// The tool centre point.
    pub pose: Pose,
    /// The opening between the fingers, m.
    pub gripper_width: f64,
    /// The arm's estimate of the wrench that the tool exerts, about the tool centre point. It is biased,
    /// and while a person guides the arm their force and a contact cancel in it.
    pub wrench: Wrench,
    /// The same wrench from a sensor between flange and hand, where the rig has one.
    pub wrist_wrench: Option<Wrench>,
}

/// Everything about a robot that shapes its motion. It is stored with each episode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The arm.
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

/// Why a robot did not carry out a request.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RobotError {
    /// The target held a NaN, an infinity or no rotation.
    #[error("the target pose is not finite, so the arm holds its last target")]
    InvalidTarget,
    /// The home configuration cannot be taken.
    #[error("the home configuration is outside the arm's joint limits")]
    InvalidHome,
    /// A reflex or the stop button has stopped the arm, and it stays stopped until it is recovered.
    #[error("the arm has stopped itself ({0})")]
    Reflex(String),
    /// Something is in the way that the person beside the arm can put right. The request can then be made again.
    #[error("{0}")]
    Hindered(String),
    /// The person beside the arm has stopped it.
    #[error("the arm was told to stop")]
    Stopped,
    /// A camera or a sensor has failed, which says nothing about what the arm was told to do.
    #[error("{0}")]
    Sensor(String),
    /// The backend cannot go on.
    #[error("{0}")]
    Fault(String),
}

/// An arm with a gripper, simulated or real. It owns the clock.
pub trait Robot: Send {
    /// A short name for provenance, such as `sim`.
    fn backend(&self) -> &str;
    /// The model, gains and limits in force.
    fn setup(&self) -> &Setup;
    /// Tells whether its measurements hold a [`RobotState::wrist_wrench`].
    fn has_wrist_sensor(&self) -> bool {
        false
    }
    /// The newest measurement.
    fn observe(&mut self) -> Result<RobotState, RobotError>;
    /// Opens the gripper and brings the arm to rest at `home`.
    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError>;
    /// Carries out `command` for one action period, and returns what the limits let through.
    fn act(&mut self, command: Command) -> Result<Command, RobotError>;
    /// Says that no command follows, so that an arm whose time runs on can brake at once. It does not wait.
    fn stop(&mut self) {}
}
