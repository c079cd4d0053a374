//! What a rig observes, and what an episode records.

use std::sync::Arc;

use nalgebra::Vector3;
use showhow_dataset::{Image, Outcome};
use showhow_robot::{Command, Gripper, Pose, RobotState};

/// What a rig can observe besides the arm's own state. It is known before anything runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sensors {
    /// Whether the poses of the scenario's bodies are known.
    pub object_poses: bool,
    /// Whether there is a force and torque sensor at the wrist.
    pub wrist_wrench: bool,
    /// The real cameras, whose pictures come with each observation.
    pub live_cameras: Vec<String>,
}

/// How far the task has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// How many stages have been reached.
    pub stages: usize,
    /// The attempt is lost, such as when a glass has fallen.
    pub failed: bool,
}

/// Where one body is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObjectState {
    /// Its pose in the base frame.
    pub pose: Pose,
    /// Its joint's position, or zero.
    pub joint: f64,
    /// What the arm and its tool exert on it, N.
    pub force: Vector3<f64>,
}

/// The newest picture of a real camera.
#[derive(Clone, Debug, PartialEq)]
pub struct CameraFrame {
    /// The camera's name.
    pub camera: String,
    /// How long before the observation the picture came, s.
    pub age: f64,
    /// The picture, which observations share while no newer one has come.
    pub image: Arc<Image>,
}

/// All that a source may know at one step.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// How many commands have been carried out.
    pub step: usize,
    /// The arm's measurements.
    pub robot: RobotState,
    /// The last gripper command.
    pub gripper: Gripper,
    /// The scenario's bodies, where the workcell can see them.
    pub objects: Option<Vec<ObjectState>>,
    /// A picture from each real camera. Simulated cameras draw theirs only when asked.
    pub pictures: Vec<CameraFrame>,
    /// How far the workcell judges the task to have come.
    pub progress: Progress,
}

/// An observation, and the command that followed it.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// What was seen.
    pub observation: Observation,
    /// What the source asked for.
    pub requested: Command,
    /// What the robot's limits let through.
    pub applied: Command,
}

/// A finished episode.
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    /// One frame for each command, in order.
    pub frames: Vec<Frame>,
    /// The observation after the last command.
    pub last: Observation,
    /// How it ended.
    pub outcome: Outcome,
    /// What broke it off, if anything did.
    pub fault: Option<String>,
}

impl Trajectory {
    /// Goes through every observation, of which there is one more than there are frames.
    pub fn observations(&self) -> impl Iterator<Item = &Observation> {
        self.frames.iter().map(|frame| &frame.observation).chain([&self.last])
    }

    /// Gives its duration on the robot's clock.
    pub fn seconds(&self) -> f64 {
        let start = self.frames.first().map_or(&self.last, |first| &first.observation);
        self.last.robot.time - start.robot.time
    }
}
