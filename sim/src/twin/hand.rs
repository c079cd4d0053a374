//! The hand's firmware. It answers each command once the fingers have finished.

use franka::wire::gripper::{
    GraspRequest, GripperCommand, GripperMoveRequest, GripperState, GripperStatus,
};
use showhow_robot::{Gripper, GripperModel};
use zerocopy::FromBytes;

use super::clock::TICK;
use super::link::Header;
use crate::world::World;

/// The rate at which the fingers close a small error, in 1/s.
const POSITION_GAIN: f64 = 50.0;
/// The fingers have arrived within this distance, in m.
const ARRIVED: f64 = 3e-4;
/// The fingers have stalled if they make no headway for this long, in s.
const STALL_TIME: f64 = 0.1;
/// A move that is blocked is given up after this long, in s. A real hand can take minutes.
const BLOCKED_TIME: f64 = 120.0;
/// The greatest force of a grasp, in N.
const MAX_FORCE: f64 = 70.0;

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Move,
    /// A grasp succeeds if the fingers stall between these openings.
    Grasp {
        narrowest: f64,
        widest: f64,
    },
    /// The first half of a homing closes the fingers.
    HomeInward,
    /// The second half of a homing opens the fingers.
    HomeOutward,
}

/// What the motor is told.
#[derive(Clone, Copy)]
struct FingerSetpoint {
    width: f64,
    speed: f64,
    force: f64,
}

/// One command in progress.
struct Job {
    /// The header to answer with, or `None` once the client has gone.
    header: Option<Header>,
    task: Task,
    setpoint: FingerSetpoint,
    /// The time until the fingers start, in s.
    delay: f64,
    /// The opening at which the fingers last made headway, in m.
    last_width: f64,
    /// The time since the fingers last made headway, in s.
    stalled: f64,
}

pub struct HandFirmware {
    model: GripperModel,
    is_homed: bool,
    /// Whether something holds the fingers fast.
    pub is_blocked: bool,
    /// Whether the command in progress, or else the next, is to be aborted.
    pub must_abort: bool,
    job: Option<Job>,
    /// The motor's setpoint, which stands between commands. `None` holds the fingers where they are
    /// next seen.
    setpoint: Option<FingerSetpoint>,
    is_grasping: bool,
    /// The answers that are still to be sent.
    pub answers: Vec<(Header, GripperStatus)>,
}

impl HandFirmware {
    pub fn new(model: GripperModel, is_homed: bool) -> Self {
        Self {
            model,
            is_homed,
            is_blocked: false,
            must_abort: false,
            job: None,
            setpoint: None,
            is_grasping: false,
            answers: Vec::new(),
        }
    }

    /// Gives the last command as showhow's binary gripper.
    pub fn commanded(&self) -> Gripper {
        let setpoint = self.job.as_ref().map(|job| job.setpoint).or(self.setpoint);
        let width = setpoint.map_or(self.model.max_width, |setpoint| setpoint.width);
        if width > self.model.max_width / 2.0 { Gripper::Open } else { Gripper::Closed }
    }

    pub fn state(&self, tick: u64, width: f64) -> GripperState {
        GripperState {
            // The hand's clock has 32 bits, and wraps.
            message_id: (tick as u32).into(),
            width: width.max(0.0).into(),
            max_width: if self.is_homed { self.model.max_width } else { 0.0 }.into(),
            is_grasped: self.is_grasping.into(),
            temperature: GripperModel::TWIN_TEMPERATURE.into(),
        }
    }

    pub fn lose_client(&mut self) {
        if let Some(job) = &mut self.job {
            job.header = None;
        }
        self.answers.clear();
    }

    /// Starts a command, which aborts the one in progress.
    pub fn command(&mut self, header: Header, payload: &[u8]) {
        self.finish(GripperStatus::Aborted);
        let command = u16::try_from(header.command).ok().and_then(GripperCommand::from_u16);
        if command == Some(GripperCommand::Stop) {
            self.setpoint = None;
            self.is_grasping = false;
            return self.answers.push((header, GripperStatus::Success));
        }
        match command.and_then(|command| self.parse(command, payload)) {
            Some((task, setpoint)) => {
                let delay = self.model.latency;
                self.job = Some(Job {
                    header: Some(header),
                    task,
                    setpoint,
                    delay,
                    last_width: f64::MAX,
                    stalled: 0.0,
                });
            }
            None => self.answers.push((header, GripperStatus::Fail)),
        }
    }

    /// Reads a command, or gives `None` if it is not valid.
    fn parse(&self, command: GripperCommand, payload: &[u8]) -> Option<(Task, FingerSetpoint)> {
        let defaults =
            FingerSetpoint { width: 0.0, speed: self.model.speed, force: self.model.grip_force };
        let (task, setpoint) = match command {
            GripperCommand::Homing => (Task::HomeInward, defaults),
            GripperCommand::Move => {
                let request = GripperMoveRequest::read_from_bytes(payload).ok()?;
                let setpoint = FingerSetpoint {
                    width: request.width.get(),
                    speed: request.speed.get(),
                    ..defaults
                };
                (Task::Move, setpoint)
            }
            GripperCommand::Grasp => {
                let GraspRequest { width, epsilon_inner, epsilon_outer, speed, force } =
                    GraspRequest::read_from_bytes(payload).ok()?;
                let narrowest = width.get() - epsilon_inner.get();
                let widest = width.get() + epsilon_outer.get();
                let setpoint =
                    FingerSetpoint { speed: speed.get(), force: force.get(), ..defaults };
                (Task::Grasp { narrowest, widest }, setpoint)
            }
            GripperCommand::Connect | GripperCommand::Stop => return None,
        };

        // Refuse what makes no sense, and clamp the rest to what the hand can do.
        let is_valid = setpoint.width >= 0.0 && setpoint.speed > 0.0 && setpoint.force >= 0.0;
        let clamped = FingerSetpoint {
            width: setpoint.width.min(self.model.max_width),
            speed: setpoint.speed.min(self.model.speed),
            force: setpoint.force.clamp(self.model.grip_force, MAX_FORCE),
        };
        is_valid.then_some((task, clamped))
    }

    /// Ends the command in progress. After an abort the fingers stay where they are, unless they
    /// had not started.
    fn finish(&mut self, status: GripperStatus) {
        let Some(job) = self.job.take() else { return };
        if let Some(header) = job.header {
            self.answers.push((header, status));
        }
        if status == GripperStatus::Aborted && job.delay <= 0.0 {
            self.setpoint = None;
        }
    }

    /// Follows the command in progress, and drives the fingers for one tick.
    pub fn tick(&mut self, world: &mut World) {
        let width = world.gripper_width();
        if self.job.is_some() && self.must_abort {
            self.must_abort = false;
            self.finish(GripperStatus::Aborted);
        }
        if let Some(status) = self.advance(width) {
            self.finish(status);
        }

        // Servo toward the setpoint, within its speed.
        let holding =
            FingerSetpoint { width, speed: self.model.speed, force: self.model.grip_force };
        let setpoint = *self.setpoint.get_or_insert(holding);
        let speed = if self.is_blocked {
            0.0
        } else {
            ((setpoint.width - width) * POSITION_GAIN).clamp(-setpoint.speed, setpoint.speed)
        };
        world.drive_fingers_at(speed, setpoint.force);
    }

    /// Follows the command in progress for one tick, and gives its status if it ends now.
    fn advance(&mut self, width: f64) -> Option<GripperStatus> {
        let job = self.job.as_mut()?;
        if job.delay > 0.0 {
            job.delay -= TICK;
            return None;
        }
        self.setpoint = Some(job.setpoint);
        self.is_grasping = false;

        // Time how long the fingers have made no headway.
        job.stalled += TICK;
        let min_headway = ARRIVED.min(job.setpoint.speed * STALL_TIME / 2.0);
        if (width - job.last_width).abs() > min_headway {
            job.last_width = width;
            job.stalled = 0.0;
        }

        // Each task has its own end.
        let has_arrived = (width - job.setpoint.width).abs() < ARRIVED;
        let has_stalled = job.stalled > STALL_TIME;
        let verdict = |has_succeeded| {
            Some(if has_succeeded { GripperStatus::Success } else { GripperStatus::Unsuccessful })
        };
        match job.task {
            Task::Move if has_arrived || job.stalled > BLOCKED_TIME => verdict(has_arrived),
            Task::Grasp { narrowest, widest } if has_stalled => {
                self.is_grasping =
                    !self.is_blocked && (narrowest..=widest).contains(&width.max(0.0));
                verdict(self.is_grasping)
            }
            Task::HomeInward if has_arrived => {
                job.task = Task::HomeOutward;
                job.setpoint.width = self.model.max_width;
                None
            }
            Task::HomeInward | Task::HomeOutward if has_arrived || has_stalled => {
                self.is_homed = has_arrived;
                verdict(has_arrived)
            }
            _ => None,
        }
    }
}
