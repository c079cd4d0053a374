//! The plant: the physics with its sensors, a hand that may guide the arm, and the judge of the task. The simulated
//! `Robot` and the twin both drive it with torques.

use std::sync::Arc;

use showhow_base::Random;
use showhow_robot::{Joints, Pose, RobotState, Wrench};

use crate::backend::SimulatorModel;
use crate::hand::GuidingHand;
use crate::judge::Judge;
use crate::sensors::WrenchSensors;
use crate::{Snapshot, World};

/// One attempt's state. Each reset makes a new one, so that no episode depends on the one before.
pub(crate) struct Plant {
    blueprint: Arc<SimulatorModel>,
    pub world: World,
    pub sensors: WrenchSensors,
    steps: usize,
    pub hand: Option<GuidingHand>,
    pub judge: Judge,
    /// As of the last [`Plant::take_stock`].
    pub scene: Snapshot,
}

impl Plant {
    pub fn new(blueprint: Arc<SimulatorModel>, joints: &Joints, poses: &[Pose]) -> Self {
        let world = blueprint.world(joints, poses);
        let scene = world.snapshot();
        Self {
            blueprint,
            world,
            sensors: WrenchSensors::default(),
            steps: 0,
            hand: None,
            judge: Judge::default(),
            scene,
        }
    }

    /// Since the reset, s.
    pub fn time(&self) -> f64 {
        self.steps as f64 * self.blueprint.setup.control_period
    }

    pub fn observe(&self, random: &mut Random) -> RobotState {
        let (joints, frames) = (self.world.joints(), self.world.frames());
        // Both are drawn on every rig, so that fitting the sensor changes nothing else.
        let (wrench, wrist) =
            (self.sensors.estimate(frames, joints, random), self.sensors.wrist(random));
        RobotState {
            time: self.time(),
            joints: *joints,
            joint_speeds: *self.world.joint_speeds(),
            pose: frames.tool,
            gripper_width: self.scene.gripper_width,
            wrench,
            wrist_wrench: self.blueprint.wrist_sensor.then_some(wrist),
        }
    }

    /// Advances one control period under the motors' `torques`, and a `push` about the tool centre point.
    pub fn step(&mut self, mut torques: Joints, push: &Wrench) {
        let period = self.blueprint.setup.control_period;
        let (frames, speeds) = (self.world.frames(), self.world.joint_speeds());
        let outside = push
            + self.hand.as_mut().map_or(Wrench::zeros(), |hand| hand.step(frames, speeds, period));
        if outside != Wrench::zeros() {
            torques += frames.jacobian(&frames.tool).tr_mul(&outside);
        }
        self.world.step(&torques);
        self.steps += 1;
        let [at_wrist, at_joints] = self.world.exerted_wrenches();
        self.sensors.feel(&at_wrist, &(at_joints - outside), period);
    }

    /// Looks at the scene and judges the task. It is due once for each action period.
    pub fn take_stock(&mut self) {
        let time = self.time();
        self.scene = self.world.snapshot();
        self.judge.update(&self.blueprint.scenario, &self.scene, time);
    }
}
