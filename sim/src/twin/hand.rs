//! The hand's firmware. It answers each command once the fingers have finished.

use franka::wire::gripper::{
    GraspRequest, GripperCommand, GripperMoveRequest, GripperState, GripperStatus,
};
use showhow_robot::Gripper;
use zerocopy::FromBytes;

use super::TICK;
use super::link::Header;
use crate::World;

/// The rate at which the fingers close a small error, 1/s.
const POSITION_GAIN: f64 = 50.0;
/// They have arrived within this distance, m.
const ARRIVED: f64 = 3e-4;
/// They have stalled if they move less than that in this time, s.
const STALL_TIME: f64 = 0.1;
/// A move that is blocked is given up after this long, s. A real hand can take minutes.
const BLOCKED_TIME: f64 = 120.0;
/// The most force of a grasp, N.
const MOST_FORCE: f64 = 70.0;

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Move,
    /// It succeeds if the fingers stall between these openings.
    Grasp {
        narrowest: f64,
        widest: f64,
    },
    /// The first half of a homing, and the second.
    HomeInward,
    HomeOutward,
}

/// What the motor is told.
#[derive(Clone, Copy)]
struct Drive {
    width: f64,
    speed: f64,
    force: f64,
}

/// One command in progress.
struct Job {
    /// `None` once its client has gone.
    header: Option<Header>,
    task: Task,
    drive: Drive,
    /// The time until the fingers start, s.
    delay: f64,
    /// The opening at which they last made headway, and the time since.
    last_width: f64,
    stalled: f64,
}

pub struct Hand {
    model: showhow_robot::GripperModel,
    is_homed: bool,
    /// Something holds the fingers fast.
    pub is_blocked: bool,
    /// The command in progress, or else the next, is aborted.
    pub aborts: bool,
    job: Option<Job>,
    /// It stands between commands. `None` holds the fingers where they are next seen.
    drive: Option<Drive>,
    is_grasping: bool,
    /// Those that are still to be sent.
    pub answers: Vec<(Header, GripperStatus)>,
}

impl Hand {
    pub fn new(model: showhow_robot::GripperModel, is_homed: bool) -> Self {
        Self {
            model,
            is_homed,
            is_blocked: false,
            aborts: false,
            job: None,
            drive: None,
            is_grasping: false,
            answers: Vec::new(),
        }
    }

    /// What it has last been told, as showhow would put it.
    pub fn told(&self) -> Gripper {
        let width = self
            .job
            .as_ref()
            .map(|job| job.drive)
            .or(self.drive)
            .map_or(self.model.max_width, |it| it.width);
        if width > self.model.max_width / 2.0 { Gripper::Open } else { Gripper::Closed }
    }

    pub fn state(&self, tick: u64, width: f64) -> GripperState {
        GripperState {
            // The hand's clock has 32 bits, and wraps.
            message_id: (tick as u32).into(),
            width: width.max(0.0).into(),
            max_width: if self.is_homed { self.model.max_width } else { 0.0 }.into(),
            is_grasped: self.is_grasping.into(),
            temperature: showhow_robot::GripperModel::TWIN_TEMPERATURE.into(),
        }
    }

    pub fn lose_client(&mut self) {
        self.job.iter_mut().for_each(|job| job.header = None);
        self.answers.clear();
    }

    /// A new command aborts the one in progress.
    pub fn command(&mut self, header: Header, payload: &[u8]) {
        self.finish(GripperStatus::Aborted);
        let command = u16::try_from(header.command).ok().and_then(GripperCommand::from_u16);
        if command == Some(GripperCommand::Stop) {
            (self.drive, self.is_grasping) = (None, false);
            return self.answers.push((header, GripperStatus::Success));
        }
        match command.and_then(|command| self.read(command, payload)) {
            Some((task, drive)) => {
                let delay = self.model.latency;
                self.job = Some(Job {
                    header: Some(header),
                    task,
                    drive,
                    delay,
                    last_width: f64::MAX,
                    stalled: 0.0,
                });
            }
            None => self.answers.push((header, GripperStatus::Fail)),
        }
    }

    /// `None` if the command is not valid.
    fn read(&self, command: GripperCommand, payload: &[u8]) -> Option<(Task, Drive)> {
        let usual = Drive { width: 0.0, speed: self.model.speed, force: self.model.grip_force };
        let (task, drive) = match command {
            GripperCommand::Homing => (Task::HomeInward, usual),
            GripperCommand::Move => {
                let request = GripperMoveRequest::read_from_bytes(payload).ok()?;
                (
                    Task::Move,
                    Drive { width: request.width.get(), speed: request.speed.get(), ..usual },
                )
            }
            GripperCommand::Grasp => {
                let GraspRequest { width, epsilon_inner, epsilon_outer, speed, force } =
                    GraspRequest::read_from_bytes(payload).ok()?;
                let (narrowest, widest) =
                    (width.get() - epsilon_inner.get(), width.get() + epsilon_outer.get());
                (
                    Task::Grasp { narrowest, widest },
                    Drive { speed: speed.get(), force: force.get(), ..usual },
                )
            }
            GripperCommand::Connect | GripperCommand::Stop => return None,
        };
        let is_valid = drive.width >= 0.0 && drive.speed > 0.0 && drive.force >= 0.0;
        is_valid.then_some((
            task,
            Drive {
                width: drive.width.min(self.model.max_width),
                speed: drive.speed.min(self.model.speed),
                force: drive.force.clamp(self.model.grip_force, MOST_FORCE),
            },
        ))
    }

    /// Ends the command in progress. After an abort the fingers stay where they are, unless they had not started.
    fn finish(&mut self, status: GripperStatus) {
        let Some(job) = self.job.take() else { return };
        self.answers.extend(job.header.map(|header| (header, status)));
        if status == GripperStatus::Aborted && job.delay <= 0.0 {
            self.drive = None;
        }
    }

    /// Follows the command in progress, and drives the fingers for one tick.
    pub fn tick(&mut self, world: &mut World) {
        let width = world.gripper_width();
        if self.job.is_some() && std::mem::take(&mut self.aborts) {
            self.finish(GripperStatus::Aborted);
        }
        if let Some(status) = self.advance(width) {
            self.finish(status);
        }

        let holding = Drive { width, speed: self.model.speed, force: self.model.grip_force };
        let drive = *self.drive.get_or_insert(holding);
        let speed = match self.is_blocked {
            true => 0.0,
            false => ((drive.width - width) * POSITION_GAIN).clamp(-drive.speed, drive.speed),
        };
        world.drive_fingers_at(speed, drive.force);
    }

    /// The status of the command in progress, if it ends now.
    fn advance(&mut self, width: f64) -> Option<GripperStatus> {
        let job = self.job.as_mut()?;
        if job.delay > 0.0 {
            job.delay -= TICK;
            return None;
        }
        (self.drive, self.is_grasping) = (Some(job.drive), false);
        job.stalled += TICK;
        if (width - job.last_width).abs() > ARRIVED.min(job.drive.speed * STALL_TIME / 2.0) {
            (job.last_width, job.stalled) = (width, 0.0);
        }

        let (has_arrived, has_stalled) =
            ((width - job.drive.width).abs() < ARRIVED, job.stalled > STALL_TIME);
        let verdict = |is_good| {
            Some(if is_good { GripperStatus::Success } else { GripperStatus::Unsuccessful })
        };
        match job.task {
            Task::Move if has_arrived || job.stalled > BLOCKED_TIME => verdict(has_arrived),
            Task::Grasp { narrowest, widest } if has_stalled => {
                self.is_grasping =
                    !self.is_blocked && (narrowest..=widest).contains(&width.max(0.0));
                verdict(self.is_grasping)
            }
            Task::HomeInward if has_arrived => {
                (job.task, job.drive.width) = (Task::HomeOutward, self.model.max_width);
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
