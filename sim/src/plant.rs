//! The plant: the physics with its sensors, a hand that may guide the arm, and the judge of the
//! task. The simulated `Robot` and the twin both drive it with torques.

use std::sync::Arc;

use showhow_base::Random;
use showhow_robot::{Joints, Pose, RobotState, Wrench};

use crate::guiding_hand::GuidingHand;
use crate::judge::Judge;
use crate::model::SimulatorModel;
use crate::sensors::WrenchSensors;
use crate::world::{Snapshot, World};

/// The state of one attempt. Each reset makes a new one, so that no episode depends on the one
/// before.
pub(crate) struct Plant {
    sim_model: Arc<SimulatorModel>,
    pub world: World,
    pub sensors: WrenchSensors,
    /// The number of control periods since the reset.
    steps: usize,
    /// The operator's hand, while it holds the arm.
    pub guiding_hand: Option<GuidingHand>,
    pub judge: Judge,
    /// The ground truth as of the last [`Plant::update_progress`].
    pub scene: Snapshot,
}

impl Plant {
    pub fn new(sim_model: Arc<SimulatorModel>, joints: &Joints, body_poses: &[Pose]) -> Self {
        let world = sim_model.world(joints, body_poses);
        let scene = world.snapshot();
        Self {
            sim_model,
            world,
            sensors: WrenchSensors::default(),
            steps: 0,
            guiding_hand: None,
            judge: Judge::default(),
            scene,
        }
    }

    /// Gives the time since the reset, in s.
    pub fn time(&self) -> f64 {
        self.steps as f64 * self.sim_model.setup.control_period
    }

    /// Gives what a real rig could measure now.
    pub fn observe(&self, random: &mut Random) -> RobotState {
        let joints = self.world.joints();
        let frames = self.world.frames();

        // Draw both readings on every rig, so that fitting the wrist sensor changes nothing else.
        let wrench = self.sensors.estimate_wrench(frames, joints, random);
        let wrist_wrench = self.sensors.read_wrist_sensor(random);

        RobotState {
            time: self.time(),
            joints: *joints,
            joint_speeds: *self.world.joint_velocities(),
            pose: frames.tool,
            gripper_width: self.scene.gripper_width,
            wrench,
            wrist_wrench: self.sim_model.has_wrist_sensor.then_some(wrist_wrench),
        }
    }

    /// Advances one control period under the motors' `torques`, and a `push` about the tool centre
    /// point.
    pub fn step(&mut self, mut torques: Joints, push: &Wrench) {
        let period = self.sim_model.setup.control_period;
        let frames = self.world.frames();

        // Turn the push and the guiding hand's wrench into joint torques: τ += Jᵀ F.
        let guiding_wrench = match &mut self.guiding_hand {
            Some(hand) => hand.step(frames, self.world.joint_velocities(), period),
            None => Wrench::zeros(),
        };
        let external = push + guiding_wrench;
        if external != Wrench::zeros() {
            torques += frames.jacobian(&frames.tool).tr_mul(&external);
        }

        self.world.step(&torques);
        self.steps += 1;

        // The external wrench acts above the wrist sensor, so only the joints feel it.
        let exerted = self.world.exerted_wrenches();
        self.sensors.update(&exerted.by_hand, &(exerted.by_whole_arm - external), period);
    }

    /// Takes a snapshot of the scene and judges the task. It is due once in each action period.
    pub fn update_progress(&mut self) {
        let time = self.time();
        self.scene = self.world.snapshot();
        self.judge.update(&self.sim_model.scenario, &self.scene, time);
    }
}
