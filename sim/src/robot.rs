//! The simulated rig: the shared controller driving the physics.

use std::collections::VecDeque;
use std::sync::Arc;

use nalgebra::Vector3;
use showhow_robot::{Command, Controller, Gripper, Joints, Motion, Pose, RobotError, RobotState, Wrench, pose};
use showhow_teach::Random;

use crate::backend::Blueprint;
use crate::hand::GuidingHand;
use crate::judge::Judge;
use crate::sensors::WrenchSensors;
use crate::{Snapshot, World};

/// One attempt's state. Each reset makes a new one, so that no episode depends on the one before.
pub(crate) struct Attempt {
    blueprint: Arc<Blueprint>,
    pub world: World,
    controller: Controller,
    sensors: WrenchSensors,
    steps: usize,
    gripper: Gripper,
    /// Gripper commands, each with the time at which the fingers respond.
    delayed: VecDeque<(f64, Gripper)>,
    pub hand: Option<GuidingHand>,
    pub judge: Judge,
    pub scene: Snapshot,
}

impl Attempt {
    pub fn new(blueprint: Arc<Blueprint>, joints: &Joints, poses: &[Pose]) -> Self {
        let world = blueprint.world(joints, poses);
        let (controller, scene) = (Controller::new(blueprint.setup.clone(), joints), world.snapshot());
        let (sensors, steps, gripper, delayed, hand, judge) = Default::default();
        Self { blueprint, world, controller, sensors, steps, gripper, delayed, hand, judge, scene }
    }

    pub fn joints(&self) -> Joints {
        *self.world.joints()
    }

    fn time(&self) -> f64 {
        self.steps as f64 * self.blueprint.setup.control_period
    }

    pub fn observe(&self, random: &mut Random) -> RobotState {
        let (joints, frames) = (self.world.joints(), self.world.frames());
        // Both are drawn on every rig, so that fitting the sensor changes nothing else.
        let (wrench, wrist) = (self.sensors.estimate(frames, joints, random), self.sensors.wrist(random));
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

    /// Carries out one command, pushed as if the target had strayed by `disturbance`.
    pub fn act(&mut self, command: Command, disturbance: Vector3<f64>) -> Result<Command, RobotError> {
        let Blueprint { scenario, setup, .. } = &*self.blueprint.clone();
        let motion = self.controller.command(command.motion, self.world.joints())?;
        if command.gripper != self.gripper {
            self.gripper = command.gripper;
            self.delayed.push_back((self.time() + setup.model.hand.latency, command.gripper));
        }
        let push = match motion {
            Motion::Target(_) => pose::join(disturbance * setup.gains.cartesian_stiffness[0], Vector3::zeros()),
            Motion::Guide => Wrench::zeros(),
        };
        for _ in 0..scenario.physics_hz / scenario.rate_hz {
            self.tick(&push, setup.control_period);
        }
        if !self.world.joints().norm().is_finite() {
            return Err(RobotError::Fault("the simulation blew up; lower the gains or raise `physics_hz`".into()));
        }
        self.scene = self.world.snapshot();
        let time = self.time();
        self.judge.update(scenario, &self.scene, time);
        Ok(Command { motion, gripper: command.gripper })
    }

    fn tick(&mut self, push: &Wrench, period: f64) {
        let now = self.time();
        while let Some((_, gripper)) = self.delayed.pop_front_if(|(due, _)| *due <= now) {
            self.world.drive_fingers(gripper);
        }
        let (frames, speeds) = (self.world.frames(), self.world.joint_speeds());
        let mut torques = self.controller.torque(frames, self.world.joints(), speeds);
        let outside = push + self.hand.as_mut().map_or(Wrench::zeros(), |hand| hand.step(frames, speeds, period));
        if outside != Wrench::zeros() {
            torques += frames.jacobian(&frames.tool).tr_mul(&outside);
        }
        self.world.step(&torques);
        self.steps += 1;
        let [at_wrist, at_joints] = self.world.exerted_wrenches();
        self.sensors.feel(&at_wrist, &(at_joints - outside), period);
    }
}
