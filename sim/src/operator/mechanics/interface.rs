//! What the simulated operator asks of a modality.

use nalgebra::Vector3;
use showhow_base::Random;
use showhow_robot::{Command, Delta, Gripper, Pose, pose};

/// What the operator does in one action period.
pub struct Intent {
    /// The voluntary motion.
    pub step: Delta,
    /// The involuntary motion of the hand, in m.
    pub tremor: Vector3<f64>,
    /// Whether no submovement was under way at the start of the period.
    pub is_at_rest: bool,
    pub gripper: Gripper,
}

impl Intent {
    /// Gives the motion of a hand that is free to tremble.
    pub fn step_with_tremor(&self) -> Delta {
        self.step + pose::join(self.tremor, Vector3::zeros())
    }
}

/// The motion that one submovement is to make.
pub struct Reach {
    pub amplitude: Delta,
    /// The least time in which the device can make it, in s.
    pub min_duration: f64,
}

/// The way from the operator's hand to the arm, in one modality.
pub trait Mechanics: Send {
    /// Gives the time by which the operator has learned that the arm trails them, in s.
    fn lag(&self) -> f64;

    /// Gives the least time between submovements, in s.
    fn refractory_period(&self) -> f64;

    /// Gives the part of `wanted` that one submovement can do on top of the `remaining` motion, or
    /// `None` while the hand is busy.
    fn feasible_reach(
        &mut self,
        wanted: Delta,
        remaining: &Delta,
        random: &mut Random,
    ) -> Option<Reach>;

    /// Carries out `intent` on the device, and gives the command that results.
    fn command(&mut self, intent: &Intent, measured: &Pose, random: &mut Random) -> Command;
}
