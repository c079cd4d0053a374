//! The scene around the robot, and the backend that supplies both.

use nalgebra::Vector3;
use showhow_robot::{Pose, Robot};
use showhow_scenarios::{Modality, OperatorProfile, Scenario};

use crate::error::Result;
use crate::{ActionSource, Cameras, InitialState, Seed, TeachError, Trajectory};

/// How far the task has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Stages reached.
    pub stages: usize,
    /// The attempt is lost, such as when a glass has fallen.
    pub failed: bool,
}

/// Where one body is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObjectState {
    /// In the base frame.
    pub pose: Pose,
    /// Its joint's position, or zero.
    pub joint: f64,
    /// What the arm and its tool exert on it, N.
    pub force: Vector3<f64>,
}

/// Sets the scene up and judges the task: from ground truth in simulation, by a person on hardware.
pub trait Workcell: Send {
    /// Makes sure that the arm may go home.
    fn clear(&mut self) -> Result<()> {
        Ok(())
    }
    /// Tells the person what has gone wrong between two attempts, so that the work can go on. Without a person to put
    /// it right, it gives the error back.
    fn report(&mut self, setback: TeachError) -> Result<()> {
        Err(setback)
    }
    /// Arranges the scene. The arm is at home.
    fn reset(&mut self, state: &InitialState) -> Result<()>;
    /// Since the reset.
    fn progress(&mut self) -> Progress;
    /// The last word on an attempt that has ended.
    fn conclude(&mut self) -> Result<Progress> {
        Ok(self.progress())
    }
    /// For each real camera, how long before the last observation its picture came, s.
    fn picture_ages(&mut self) -> Vec<(String, f64)> {
        Vec::new()
    }
    /// Each body of the scenario, if this workcell can see them.
    fn objects(&mut self) -> Option<Vec<ObjectState>>;
}

/// A robot in its workcell.
pub struct Rig {
    /// The robot.
    pub robot: Box<dyn Robot>,
    /// What is around it.
    pub workcell: Box<dyn Workcell>,
}

/// What becomes of an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is stored, if it succeeded.
    Keep,
    /// It is tried again from the same state.
    Redo,
}

/// Whoever gives demonstrations on a rig.
pub trait Operator: Send {
    /// False only for a person.
    fn is_simulated(&self) -> bool;
    /// One attempt at the task.
    fn demonstrate(&mut self, modality: Modality, seed: Seed) -> Result<Box<dyn ActionSource>>;
    /// Decides on that attempt, once it has ended. A person may also answer [`TeachError::Stopped`].
    fn review(&mut self, attempt: &Trajectory) -> Result<Verdict> {
        Ok(if attempt.outcome.success { Verdict::Keep } else { Verdict::Redo })
    }
    /// The work that their hand did on the arm since the last reset, J.
    fn hand_work(&self) -> f64;
}

/// Supplies rigs for one scenario.
pub trait Backend: Sync {
    /// The scenario.
    fn scenario(&self) -> &Scenario;
    /// A rig whose noise comes from `seed`, disturbed as if its targets strayed by `system_noise` metres.
    fn rig(&self, seed: Seed, system_noise: f64) -> Result<Rig>;
    /// The same, with a simulated operator beside it.
    fn staffed_rig(&self, seed: Seed, system_noise: f64, profile: &OperatorProfile)
    -> Result<(Rig, Box<dyn Operator>)>;
    /// The same, with a person beside it.
    fn attended_rig(&self, _seed: Seed, _system_noise: f64) -> Result<(Rig, Box<dyn Operator>)> {
        Err(TeachError::Refused("no person can reach this backend's rigs".into()))
    }
    /// Those of its rigs.
    fn cameras(&self) -> &dyn Cameras;
    /// Whether only one of its rigs may run at a time.
    fn is_exclusive(&self) -> bool {
        self.is_physical()
    }
    /// Whether its time runs on by itself, and what happens on it cannot be repeated.
    fn is_physical(&self) -> bool {
        false
    }
    /// Whether it only stands in for a physical rig, so that nothing from it may count as real.
    fn is_rehearsal(&self) -> bool {
        false
    }
}

/// How many of a backend's rigs run side by side.
pub(crate) fn threads_for(backend: &dyn Backend) -> usize {
    if backend.is_exclusive() { 1 } else { rayon::current_num_threads() }
}
