//! The simulated `Robot`: the shared controller driving the plant.

use std::collections::VecDeque;

use nalgebra::Vector3;
use showhow_base::Random;
use showhow_robot::{
    Command, Controller, Gripper, Joints, Motion, Robot, RobotError, RobotState, Setup, Wrench,
    pose,
};

use crate::handle::Handle;
use crate::plant::Plant;

pub(crate) struct SimulatedRobot {
    handle: Handle,
    random: Random,
    /// The arm is pushed as if its targets strayed with this standard deviation, in m.
    system_noise: f64,
    control: ControlState,
}

/// A gripper command to which the fingers have not yet responded.
struct DelayedGripper {
    /// The time at which they respond, in s.
    due: f64,
    gripper: Gripper,
}

/// What the commands of one attempt have left behind.
struct ControlState {
    controller: Controller,
    /// The latest gripper command.
    gripper: Gripper,
    delayed: VecDeque<DelayedGripper>,
}

impl ControlState {
    fn new(setup: &Setup, joints: &Joints) -> Self {
        Self {
            controller: Controller::new(setup.clone(), joints),
            gripper: Gripper::Open,
            delayed: VecDeque::new(),
        }
    }

    /// Runs the controller and the plant for one control period.
    fn tick(&mut self, plant: &mut Plant, push: &Wrench) {
        let now = plant.time();
        while let Some(command) = self.delayed.pop_front_if(|command| command.due <= now) {
            plant.world.drive_fingers(command.gripper);
        }

        let world = &plant.world;
        let torques =
            self.controller.torque(world.frames(), world.joints(), world.joint_velocities());
        plant.step(torques, push);
    }
}

impl SimulatedRobot {
    pub fn new(handle: Handle, random: Random, system_noise: f64) -> Self {
        let control = ControlState::new(handle.setup(), &handle.scenario().arm.home);
        Self { handle, random, system_noise, control }
    }
}

impl Robot for SimulatedRobot {
    fn backend(&self) -> &str {
        "sim"
    }

    fn setup(&self) -> &Setup {
        self.handle.setup()
    }

    fn has_wrist_sensor(&self) -> bool {
        self.handle.sim_model.has_wrist_sensor
    }

    fn observe(&mut self) -> Result<RobotState, RobotError> {
        Ok(self.handle.plant().observe(&mut self.random))
    }

    /// Puts the arm at `home` at once. The way there lies between episodes, so it is not simulated.
    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        self.setup().model.check_home(home)?;
        let mut plant = self.handle.plant();
        let body_poses = plant.scene.body_poses();
        *plant = Plant::new(self.handle.sim_model.clone(), home, &body_poses);
        Ok(())
    }

    fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        let scenario = self.handle.scenario();
        let setup = self.handle.setup();
        let disturbance = self.random.normal3() * self.system_noise;
        let control = &mut self.control;
        let mut plant = self.handle.plant();

        // A new plant gets a new controller.
        if plant.time() == 0.0 {
            *control = ControlState::new(setup, plant.world.joints());
        }

        // The arm takes its command at once, and the fingers after their latency.
        let motion = control.controller.command(command.motion, plant.world.joints())?;
        if command.gripper != control.gripper {
            control.gripper = command.gripper;
            let due = plant.time() + setup.model.hand.latency;
            control.delayed.push_back(DelayedGripper { due, gripper: command.gripper });
        }

        // System noise is the force that a displaced target would cause.
        let push = match motion {
            Motion::Target(_) => {
                pose::join(disturbance * setup.gains.cartesian_stiffness[0], Vector3::zeros())
            }
            Motion::Guide => Wrench::zeros(),
        };

        // Run the physics for one action period.
        for _ in 0..scenario.physics_hz / scenario.rate_hz {
            control.tick(&mut plant, &push);
        }
        if !plant.world.joints().norm().is_finite() {
            return Err(RobotError::Fault(
                "the simulation blew up; lower the gains or raise `physics_hz`".into(),
            ));
        }
        plant.update_progress();
        Ok(Command { motion, gripper: command.gripper })
    }
}
