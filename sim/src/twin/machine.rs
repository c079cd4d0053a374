//! The whole twin without its ports: the plant, the arm's and the hand's firmware, and the person
//! beside them.

use std::sync::mpsc::Sender;

use franka::wire::gripper::GripperState;
use franka::wire::robot::v5::{RobotCommand, RobotState};
use nalgebra::Vector3;
use showhow_base::{Random, Seed};
use showhow_robot::{Frames, GRAVITY, Inertia, Joints, Payload, Pose, Wrench, pose};
use showhow_scenarios::{Scenario, SceneState};
use showhow_teach::{InitialState, Observation, Progress, TeachError};

use super::arm::{ArmFirmware, ContactEstimate, arm_state};
use super::clock::TICK;
use super::hand::HandFirmware;
use super::link::Header;
use super::person::Bystander;
use super::request::Request;
use super::settings::TwinSettings;
use super::status::{Mode, Status};
use crate::backend::Simulator;
use crate::handle::Handle;
use crate::plant::Plant;
use crate::world::Owner;

/// The arm may be this deep inside a body when either is put in place, in m.
const ALLOWED_OVERLAP: f64 = 1e-3;

pub type Observer = Box<dyn FnMut(&Status) + Send>;

pub struct Machine {
    pub simulator: Simulator,
    handle: Handle,
    pub arm: ArmFirmware,
    pub hand: HandFirmware,
    person: Bystander,
    /// What the hand really carries.
    payload: Inertia,
    /// The arm's clock, in ms.
    pub ticks: u64,
    /// The motors' torques in the last tick, besides gravity's.
    torques: Joints,
    /// The arm's estimate after the last tick.
    estimate: ContactEstimate,
    seed: Seed,
    random: Random,
    events: Sender<String>,
    /// The mode that the last event announced.
    announced_mode: Mode,
    pub observer: Option<Observer>,
}

impl Machine {
    pub fn new(
        scenario: &Scenario,
        settings: &TwinSettings,
        events: Sender<String>,
    ) -> Result<Self, TeachError> {
        // Take the scenario's arm, with the payload as part of its hand.
        let mut model = scenario.arm.robot_model();
        let bare_hand = model.hand.inertia;
        let payload = inertia_of(settings.payload);
        model.hand.inertia = bare_hand.with(&payload, &Pose::identity());
        model.hand.latency = settings.hand_latency.unwrap_or(model.hand.latency);

        // Simulate it with one step of the physics in each tick.
        let mut scenario = scenario.clone();
        scenario.physics_hz = TICK.recip() as u32;
        let home = scenario.arm.home;
        let simulator = Simulator::new(scenario)?.with_model(model.clone());
        let (_, handle) = simulator.rig_with_handle(settings.seed, 0.0);

        let mut machine = Self {
            hand: HandFirmware::new(model.hand, settings.is_hand_homed),
            arm: ArmFirmware::new(model, bare_hand, &home, inertia_of(settings.declared_payload)),
            person: Bystander::new(handle.clone()),
            ticks: settings.uptime.as_millis() as u64,
            torques: Joints::zeros(),
            estimate: ContactEstimate::default(),
            seed: settings.seed,
            random: settings.seed.named("twin").random(),
            announced_mode: Mode::Idle,
            observer: None,
            simulator,
            handle,
            payload,
            events,
        };
        machine.place_arm(&settings.joints.unwrap_or(home)).map_err(TeachError::Refused)?;
        Ok(machine)
    }

    /// Does what a person beside the arm would do.
    pub fn request(&mut self, request: Request) -> Result<(), String> {
        match request {
            Request::PressStop => self.arm.set_button(true),
            Request::ReleaseStop => self.arm.set_button(false),
            Request::Arrange(set, number) => {
                let state = InitialState { seed: self.seed, set, number };
                let joints = *self.handle.plant().world.joints();
                self.rebuild(&joints, &state.body_poses(self.handle.scenario()))?;
            }
            Request::Place(joints) => self.place_arm(&joints)?,
            Request::Lead(goal) => self.person.lead_to(goal),
            Request::Push(force) => self.person.push = force,
            Request::Demonstrate => {
                let seed = self.seed.named("operator").at(self.random.below(1 << 30));
                self.person.demonstrate(seed);
            }
            Request::LetGo => self.person.let_go(),
            Request::BlockFingers => self.hand.is_blocked = true,
            Request::FreeFingers => self.hand.is_blocked = false,
            Request::AbortFingers => self.hand.must_abort = true,
        }
        Ok(())
    }

    /// Puts the arm into a posture at once, and has it hold that.
    fn place_arm(&mut self, joints: &Joints) -> Result<(), String> {
        if self.arm.is_moving() || self.arm.model.check_home(joints).is_err() {
            let reason =
                "the arm can be placed only within its joint limits, and while no client moves it";
            return Err(reason.into());
        }
        self.rebuild(joints, &self.scene().bodies)?;
        self.arm.hold_at(joints);
        Ok(())
    }

    /// Builds the scene anew, unless the arm would be inside something.
    fn rebuild(&mut self, joints: &Joints, body_poses: &[Pose]) -> Result<(), String> {
        let sim_model = self.handle.sim_model.clone();
        for overlap in sim_model.world(joints, body_poses).overlaps() {
            if let [Owner::Arm(_), Owner::Body(body)] = overlap.owners
                && overlap.depth > ALLOWED_OVERLAP
            {
                let name = &sim_model.scenario.bodies[body].name;
                return Err(format!("the arm would be inside `{name}`"));
            }
        }
        self.person.let_go();
        *self.handle.plant() = Plant::new(sim_model, joints, body_poses);
        Ok(())
    }

    pub fn command_arm(&mut self, header: Header, payload: &[u8]) {
        self.arm.command(header, payload, self.ticks);
    }

    /// Advances one millisecond, under the client's command if there is one.
    pub fn tick(&mut self, command: Option<&RobotCommand>) {
        if let Some(command) = command {
            self.arm.follow(command);
        }
        self.step_plant();
        self.ticks += 1;

        // The task is judged, and the person acts, at the scenario's own rate.
        let rate = u64::from(self.handle.scenario().rate_hz);
        if self.ticks * rate / 1000 > (self.ticks - 1) * rate / 1000 {
            self.end_action_period();
        }

        self.announce_mode();
        if let Some(mut observer) = self.observer.take() {
            observer(&self.status());
            self.observer = Some(observer);
        }
    }

    fn step_plant(&mut self) {
        let mut plant = self.handle.plant();

        // The motors carry the load that they were told of, and gravity pulls on the true one.
        let frames = plant.world.frames();
        let unbalance = weight(&self.payload, frames) - weight(&self.arm.declared_load, frames);

        // Drive the fingers and the joints.
        self.hand.tick(&mut plant.world);
        self.torques =
            self.arm.motor_torques(&plant.world, &unbalance, self.person.holds_the_arm());
        let push = pose::join(self.person.push, Vector3::zeros());
        plant.step(self.torques, &(unbalance + push));

        // Measure, and stop the arm if it has passed a limit.
        let frames = plant.world.frames();
        let joints = plant.world.joints();
        self.estimate = ContactEstimate {
            torques: plant.sensors.estimate_joint_torques(frames, joints),
            wrench: plant.sensors.estimate_wrench(frames, joints, &mut self.random),
        };
        self.arm.check_reflexes(&plant.world, &self.estimate, plant.sensors.exerted());
    }

    /// Judges the task, and lets the person act on what they see.
    fn end_action_period(&mut self) {
        let mut plant = self.handle.plant();
        let before = plant.judge.progress;
        plant.update_progress();
        let progress = plant.judge.progress;
        let robot = plant.observe(&mut self.random);
        // The person locks the plant too.
        drop(plant);

        self.announce_progress(before, progress);
        let observation = Observation {
            step: 0,
            robot,
            gripper: self.hand.commanded(),
            objects: None,
            pictures: Vec::new(),
            progress,
        };
        self.person.act(observation, &self.events);
    }

    fn announce_progress(&self, before: Progress, now: Progress) {
        let stages = &self.handle.scenario().stages;
        let count = stages.len();
        for (number, stage) in (1..).zip(stages).take(now.stages).skip(before.stages) {
            self.announce(format!("Stage {number} of {count} is reached: {}.", stage.name));
        }
        if now.failed && !before.failed {
            self.announce("The task has failed.".into());
        }
    }

    fn announce_mode(&mut self) {
        let mode = self.arm.mode();
        if mode != self.announced_mode {
            self.announced_mode = mode;
            self.announce(format!("The arm is {mode}."));
        }
    }

    /// Sends an event. It is no error if nobody listens.
    fn announce(&self, event: String) {
        drop(self.events.send(event));
    }

    pub fn arm_state(&self) -> RobotState {
        arm_state(self.ticks, &self.arm, &self.handle.plant().world, &self.estimate, &self.torques)
    }

    pub fn hand_state(&self) -> GripperState {
        self.hand.state(self.ticks, self.handle.plant().world.gripper_width())
    }

    pub fn scene(&self) -> SceneState {
        let plant = self.handle.plant();
        let scene = plant.world.snapshot();
        let bodies = scene.body_poses();
        SceneState { joints: *plant.world.joints(), gripper_width: scene.gripper_width, bodies }
    }

    pub fn status(&self) -> Status {
        let plant = self.handle.plant();
        let frames = plant.world.frames();
        let velocities = plant.world.joint_velocities();
        Status {
            time: self.ticks as f64 * TICK,
            mode: self.arm.mode(),
            joints: *plant.world.joints(),
            joint_speeds: *velocities,
            tool: frames.tool,
            tool_speed: pose::linear(&(frames.jacobian(&frames.tool) * velocities)).norm(),
            commanded: self.arm.commanded,
            force: pose::linear(plant.sensors.exerted()),
            gripper_width: plant.world.gripper_width(),
            progress: plant.judge.progress,
        }
    }
}

fn inertia_of(payload: Option<Payload>) -> Inertia {
    payload.unwrap_or(Payload { mass: 0.0, centre: None }).inertia()
}

/// Gives the weight of a `load` on the flange, as a wrench about the tool centre point.
fn weight(load: &Inertia, frames: &Frames) -> Wrench {
    let at_centre = pose::join(-Vector3::z() * load.mass * GRAVITY, Vector3::zeros());
    let centre = frames.flange.transform_point(&load.centre.into()).coords;
    pose::shift_wrench(&at_centre, &centre, &frames.tool.translation.vector)
}
