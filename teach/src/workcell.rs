//! The scene around the robot.

use showhow_robot::Robot;

use crate::error::{Result, TeachError};
use crate::initial_state::InitialState;
use crate::observation::{CameraFrame, ObjectState, Progress, Sensors};

/// Sets the scene up and judges the task: from ground truth in simulation, and by a person on
/// hardware.
pub trait Workcell: Send {
    /// Makes sure that the arm may go home.
    fn clear(&mut self) -> Result<()> {
        Ok(())
    }

    /// Tells the person what has gone wrong between two attempts, so that the work can go on.
    /// Without a person to put it right, it gives the error back.
    fn report(&mut self, setback: TeachError) -> Result<()> {
        Err(setback)
    }

    /// Arranges the scene, while the arm is at home.
    fn reset(&mut self, state: &InitialState) -> Result<()>;

    /// Tells how far the task has come since the reset.
    fn progress(&mut self) -> Progress;

    /// Gives the last word on an attempt that has ended.
    fn conclude(&mut self) -> Result<Progress> {
        Ok(self.progress())
    }

    /// Gives each body of the scenario, if this workcell can see them.
    fn objects(&mut self) -> Option<Vec<ObjectState>>;

    /// Names the real cameras.
    fn live_cameras(&self) -> Vec<String> {
        Vec::new()
    }

    /// Gives each real camera's picture at the robot's last observation.
    fn pictures(&mut self) -> Vec<CameraFrame> {
        Vec::new()
    }
}

/// A robot in its workcell.
pub struct Rig {
    /// The arm and its gripper.
    pub robot: Box<dyn Robot>,
    /// What is around it.
    pub workcell: Box<dyn Workcell>,
}

impl Rig {
    /// Tells what the rig can observe. Nothing moves, and the robot is not read.
    pub fn sensors(&mut self) -> Sensors {
        Sensors {
            object_poses: self.workcell.objects().is_some(),
            wrist_wrench: self.robot.has_wrist_sensor(),
            live_cameras: self.workcell.live_cameras(),
        }
    }
}
