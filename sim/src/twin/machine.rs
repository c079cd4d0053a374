//! The whole twin without its ports: the plant, the arm's and the hand's firmware, and the person beside them.

use std::sync::mpsc::Sender;

use franka::wire::gripper::GripperState;
use franka::wire::robot::v5::{RobotCommand, RobotState};
use nalgebra::Vector3;
use showhow_base::{Random, Seed};
use showhow_robot::{ArmModel, GRAVITY, Inertia, Joints, Payload, Pose, Wrench, pose};
use showhow_scenarios::{Scenario, SceneState};
use showhow_teach::{InitialState, Observation, Progress, TeachError};

use super::arm::{Arm, Mode};
use super::hand::Hand;
use super::link::Header;
use super::person::Person;
use super::state::{Felt, arm_state};
use super::{Request, TICK, TwinSettings};
use crate::plant::Plant;
use crate::world::Owner;
use crate::{Handle, Simulator};

/// The arm may be this deep inside a body when either is put in place, m.
const ALLOWED_OVERLAP: f64 = 1e-3;

/// The ground truth about the twin at one tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Status {
    /// On the arm's clock, s.
    pub time: f64,
    /// What the arm is doing.
    pub mode: Mode,
    /// rad.
    pub joints: Joints,
    /// rad/s.
    pub joint_speeds: Joints,
    /// The tool centre point.
    pub tool: Pose,
    /// m/s.
    pub tool_speed: f64,
    /// The client's torques, which are zero without one, Nm.
    pub commanded: Joints,
    /// What the arm exerts on the scene and on a person, filtered as its own estimate is, N.
    pub force: Vector3<f64>,
    /// The opening between the fingers, m.
    pub gripper_width: f64,
    /// How far the task has come since the scene was arranged.
    pub progress: Progress,
}

pub type Observer = Box<dyn FnMut(&Status) + Send>;

pub struct Machine {
    pub simulator: Simulator,
    handle: Handle,
    pub arm: Arm,
    pub hand: Hand,
    person: Person,
    /// What the hand really carries.
    payload: Inertia,
    /// The arm's clock, ms.
    pub ticks: u64,
    /// What the motors last gave, and what the arm then felt.
    torques: Joints,
    felt: Felt,
    seed: Seed,
    random: Random,
    events: Sender<String>,
    /// As it was last told in an event.
    told_mode: Mode,
    pub observer: Option<Observer>,
}

fn inertia_of(payload: Option<Payload>) -> Inertia {
    payload.unwrap_or(Payload { mass: 0.0, centre: None }).inertia()
}

impl Machine {
    pub fn new(
        scenario: &Scenario,
        settings: &TwinSettings,
        events: Sender<String>,
    ) -> Result<Self, TeachError> {
        let (payload, mut model) = (inertia_of(settings.payload), ArmModel::panda());
        model.hand.inertia = model.hand.inertia.with(&payload, &Pose::identity());
        model.hand.latency = settings.hand_latency.unwrap_or(model.hand.latency);
        let mut scenario = scenario.clone();
        scenario.physics_hz = TICK.recip() as u32;

        let home = scenario.arm.home;
        let simulator = Simulator::new(scenario)?.with_model(model.clone());
        let handle = simulator.rig_with_handle(settings.seed, 0.0).1;
        let mut machine = Self {
            hand: Hand::new(model.hand, settings.is_hand_homed),
            arm: Arm::new(model, &home, inertia_of(settings.declared_payload)),
            person: Person::new(handle.clone()),
            ticks: settings.uptime.as_millis() as u64,
            torques: Joints::zeros(),
            felt: Felt::default(),
            seed: settings.seed,
            random: settings.seed.named("twin").random(),
            told_mode: Mode::Idle,
            observer: None,
            simulator,
            handle,
            payload,
            events,
        };
        machine
            .request(Request::Place(settings.joints.unwrap_or(home)))
            .map_err(TeachError::Refused)?;
        Ok(machine)
    }

    pub fn request(&mut self, request: Request) -> Result<(), String> {
        match request {
            Request::PressStop => self.arm.set_button(true),
            Request::ReleaseStop => self.arm.set_button(false),
            Request::Arrange(set, number) => {
                let poses = InitialState { seed: self.seed, set, number }
                    .body_poses(&self.handle.blueprint.scenario);
                let joints = *self.handle.plant().world.joints();
                self.rebuild(&joints, &poses)?;
            }
            Request::Place(joints) => {
                if self.arm.is_moving() || self.arm.model.check_home(&joints).is_err() {
                    return Err(
                        "the arm can be placed only within its joint limits, and while no client moves it".into()
                    );
                }
                self.rebuild(&joints, &self.scene().bodies)?;
                self.arm.hold_at(&joints);
            }
            Request::Lead(goal) => self.person.lead_to(goal),
            Request::Push(force) => self.person.push = force,
            Request::Demonstrate => {
                self.person.demonstrate(self.seed.named("operator").at(self.random.below(1 << 30)))
            }
            Request::LetGo => self.person.let_go(),
            Request::BlockFingers => self.hand.is_blocked = true,
            Request::FreeFingers => self.hand.is_blocked = false,
            Request::AbortFingers => self.hand.aborts = true,
        }
        Ok(())
    }

    /// Builds the scene anew, unless the arm would be inside something.
    fn rebuild(&mut self, joints: &Joints, poses: &[Pose]) -> Result<(), String> {
        let blueprint = self.handle.blueprint.clone();
        for (pair, depth) in blueprint.world(joints, poses).overlaps() {
            if let [Owner::Arm(_), Owner::Body(body)] | [Owner::Body(body), Owner::Arm(_)] = pair
                && depth > ALLOWED_OVERLAP
            {
                return Err(format!(
                    "the arm would be inside `{}`",
                    blueprint.scenario.bodies[body].name
                ));
            }
        }
        self.person.let_go();
        *self.handle.plant() = Plant::new(blueprint, joints, poses);
        Ok(())
    }

    pub fn command_arm(&mut self, header: Header, payload: &[u8]) {
        self.arm.command(header, payload, self.ticks);
    }

    /// Advances one millisecond, under the client's command if there is one.
    pub fn tick(&mut self, command: Option<&RobotCommand>) {
        command.into_iter().for_each(|command| self.arm.follow(command));
        self.step_plant();
        self.ticks += 1;

        // The task is judged, and the person acts, at the scenario's own rate.
        let rate = u64::from(self.handle.blueprint.scenario.rate_hz);
        if self.ticks * rate / 1000 > (self.ticks - 1) * rate / 1000 {
            self.take_stock();
        }
        self.tell_mode();
        if let Some(mut observer) = self.observer.take() {
            observer(&self.status());
            self.observer = Some(observer);
        }
    }

    fn step_plant(&mut self) {
        let mut plant = self.handle.plant();
        let frames = *plant.world.frames();

        // The motors carry the load that they were told of, and gravity pulls on the true one.
        let weight = |load: &Inertia| {
            let force = pose::join(-Vector3::z() * load.mass * GRAVITY, Vector3::zeros());
            pose::shift_wrench(
                &force,
                &frames.flange.transform_point(&load.centre.into()).coords,
                &frames.tool.translation.vector,
            )
        };
        let unbalance: Wrench = weight(&self.payload) - weight(&self.arm.load);

        self.hand.tick(&mut plant.world);
        self.torques = self.arm.torques(&plant.world, &unbalance, self.person.holds_the_arm());
        plant.step(self.torques, &(unbalance + pose::join(self.person.push, Vector3::zeros())));

        let (frames, joints) = (plant.world.frames(), plant.world.joints());
        self.felt = Felt {
            torques: plant.sensors.joint_torques(frames, joints),
            wrench: plant.sensors.estimate(frames, joints, &mut self.random),
        };
        self.arm.watch_reflexes(&plant.world, &self.felt, plant.sensors.exerted());
    }

    fn take_stock(&mut self) {
        let mut plant = self.handle.plant();
        let before = plant.judge.progress;
        plant.take_stock();
        let (robot, progress) = (plant.observe(&mut self.random), plant.judge.progress);
        drop(plant);

        let stages = &self.handle.blueprint.scenario.stages;
        for (at, stage) in stages.iter().enumerate().take(progress.stages).skip(before.stages) {
            drop(self.events.send(format!(
                "Stage {} of {} is reached: {}.",
                at + 1,
                stages.len(),
                stage.name
            )));
        }
        if progress.failed && !before.failed {
            drop(self.events.send("The task has failed.".into()));
        }
        let seen = Observation {
            step: 0,
            robot,
            gripper: self.hand.told(),
            objects: None,
            pictures: Vec::new(),
            progress,
        };
        self.person.act(seen, &self.events);
    }

    fn tell_mode(&mut self) {
        let mode = self.arm.mode();
        if std::mem::replace(&mut self.told_mode, mode) != mode {
            drop(self.events.send(format!("The arm is {mode}.")));
        }
    }

    pub fn arm_state(&self) -> RobotState {
        arm_state(self.ticks, &self.arm, &self.handle.plant().world, &self.felt, &self.torques)
    }

    pub fn hand_state(&self) -> GripperState {
        self.hand.state(self.ticks, self.handle.plant().world.gripper_width())
    }

    pub fn scene(&self) -> SceneState {
        let plant = self.handle.plant();
        let scene = plant.world.snapshot();
        let bodies = scene.bodies.iter().map(|body| body.pose).collect();
        SceneState { joints: *plant.world.joints(), gripper_width: scene.gripper_width, bodies }
    }

    pub fn status(&self) -> Status {
        let plant = self.handle.plant();
        let (frames, speeds) = (plant.world.frames(), plant.world.joint_speeds());
        Status {
            time: self.ticks as f64 * TICK,
            mode: self.arm.mode(),
            joints: *plant.world.joints(),
            joint_speeds: *speeds,
            tool: frames.tool,
            tool_speed: pose::linear(&(frames.jacobian(&frames.tool) * speeds)).norm(),
            commanded: self.arm.commanded,
            force: pose::linear(plant.sensors.exerted()),
            gripper_width: plant.world.gripper_width(),
            progress: plant.judge.progress,
        }
    }
}
