//! Moves the pen's tip, one action at a time.

use nalgebra::Vector3;
use showhow_base::Monitor;
use showhow_robot::{Command, Gripper, Pose};
use showhow_teach::{Env, Observation};

use super::rig::WritingRig;
use crate::error::{HandwritingError, Result};

/// Moves the pen in an episode.
pub struct PenDriver<'a> {
    pub env: Env,
    /// The tool's pose at home, whose rotation is kept throughout.
    pub upright: Pose,
    pub rig: &'a WritingRig,
    /// The last target of the unloaded tip.
    pub target: Vector3<f64>,
    pub monitor: &'a dyn Monitor,
}

impl PenDriver<'_> {
    /// Sends the unloaded tip toward `target` for one action, and gives the observation at its end.
    pub fn step(&mut self, target: Vector3<f64>) -> Result<&Observation> {
        self.monitor.check()?;
        if self.env.is_over() {
            return Err(HandwritingError::Refused("the writing was called off".into()));
        }
        self.target = target;
        let pose = self.rig.tool_pose(&self.upright, &target);
        Ok(self.env.step(Command::target(pose, Gripper::Open))?)
    }
}
