//! The simulated `Robot`: the shared controller driving the plant.

use std::collections::VecDeque;

use nalgebra::Vector3;
use showhow_base::Random;
use showhow_robot::{
    Command, Controller, Gripper, Joints, Motion, Pose, Robot, RobotError, RobotState, Setup,
    Wrench, pose,
};

use crate::Handle;
use crate::plant::Plant;

pub(crate) struct SimulatedRobot {
    handle: Handle,
    random: Random,
    /// The arm is pushed as if its targets strayed by this deviation, m.
    system_noise: f64,
    drive: Drive,
}

/// What the commands of one attempt have left behind.
struct Drive {
    controller: Controller,
    gripper: Gripper,
    /// Gripper commands, each with the time at which the fingers respond.
    delayed: VecDeque<(f64, Gripper)>,
}

impl Drive {
    fn new(setup: &Setup, joints: &Joints) -> Self {
        Self {
            controller: Controller::new(setup.clone(), joints),
            gripper: Gripper::Open,
            delayed: VecDeque::new(),
        }
    }

    fn tick(&mut self, plant: &mut Plant, push: &Wrench) {
        let now = plant.time();
        while let Some((_, gripper)) = self.delayed.pop_front_if(|(due, _)| *due <= now) {
            plant.world.drive_fingers(gripper);
        }
        let world = &plant.world;
        let torques = self.controller.torque(world.frames(), world.joints(), world.joint_speeds());
        plant.step(torques, push);
    }
}

impl SimulatedRobot {
    pub fn new(handle: Handle, random: Random, system_noise: f64) -> Self {
        let drive = Drive::new(&handle.blueprint.setup, &handle.blueprint.scenario.arm.home);
        Self { handle, random, system_noise, drive }
    }
}

impl Robot for SimulatedRobot {
    fn backend(&self) -> &str {
        "sim"
    }

    fn setup(&self) -> &Setup {
        &self.handle.blueprint.setup
    }

    fn has_wrist_sensor(&self) -> bool {
        self.handle.blueprint.wrist_sensor
    }

    fn observe(&mut self) -> Result<RobotState, RobotError> {
        Ok(self.handle.plant().observe(&mut self.random))
    }

    /// The way home lies between episodes, so it is not simulated.
    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        self.setup().model.check_home(home)?;
        let mut plant = self.handle.plant();
        let poses: Vec<Pose> = plant.scene.bodies.iter().map(|body| body.pose).collect();
        *plant = Plant::new(self.handle.blueprint.clone(), home, &poses);
        Ok(())
    }

    fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        let (scenario, setup) = (&self.handle.blueprint.scenario, &self.handle.blueprint.setup);
        let disturbance = self.random.normal3() * self.system_noise;
        let (drive, mut plant) = (&mut self.drive, self.handle.plant());

        // A new plant gets a new controller.
        if plant.time() == 0.0 {
            *drive = Drive::new(setup, plant.world.joints());
        }
        let motion = drive.controller.command(command.motion, plant.world.joints())?;
        if command.gripper != drive.gripper {
            drive.gripper = command.gripper;
            drive.delayed.push_back((plant.time() + setup.model.hand.latency, command.gripper));
        }

        // Run the physics for one action period.
        let push = match motion {
            Motion::Target(_) => {
                pose::join(disturbance * setup.gains.cartesian_stiffness[0], Vector3::zeros())
            }
            Motion::Guide => Wrench::zeros(),
        };
        for _ in 0..scenario.physics_hz / scenario.rate_hz {
            drive.tick(&mut plant, &push);
        }
        if !plant.world.joints().norm().is_finite() {
            return Err(RobotError::Fault(
                "the simulation blew up; lower the gains or raise `physics_hz`".into(),
            ));
        }
        plant.take_stock();
        Ok(Command { motion, gripper: command.gripper })
    }
}
