//! What a backend offers: only what a real rig can measure and do.

use crate::command::Command;
use crate::error::RobotError;
use crate::model::Joints;
use crate::pose::{Pose, Wrench};
use crate::setup::Setup;

/// One measurement of the arm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RobotState {
    /// The time on the robot's own clock, in s.
    pub time: f64,
    /// The joint angles, in rad.
    pub joints: Joints,
    /// The joint velocities, in rad/s.
    pub joint_speeds: Joints,
    /// The pose of the tool centre point.
    pub pose: Pose,
    /// The opening between the fingers, in m.
    pub gripper_width: f64,
    /// The arm's estimate of the wrench that the tool exerts, about the tool centre point. It is
    /// biased, and while a person guides the arm their force and a contact cancel in it.
    pub wrench: Wrench,
    /// The wrench that the tool exerts, from a sensor between flange and hand, if the rig has one.
    pub wrist_wrench: Option<Wrench>,
}

/// An arm with a gripper, simulated or real. It owns the clock.
pub trait Robot: Send {
    /// Gives a short name for provenance, such as `sim`.
    fn backend(&self) -> &str;
    /// Gives the model, gains and limits in force.
    fn setup(&self) -> &Setup;
    /// Tells whether its measurements hold a [`RobotState::wrist_wrench`].
    fn has_wrist_sensor(&self) -> bool {
        false
    }
    /// Gives the newest measurement.
    fn observe(&mut self) -> Result<RobotState, RobotError>;
    /// Opens the gripper and brings the arm to rest at `home`.
    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError>;
    /// Carries out `command` for one action period, and returns what the limits let through.
    fn act(&mut self, command: Command) -> Result<Command, RobotError>;
    /// Says that no command follows, so that an arm whose time runs on can brake at once. It does
    /// not wait.
    fn stop(&mut self) {}
}
