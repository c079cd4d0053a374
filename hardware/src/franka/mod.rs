//! A Franka Panda or FR3 with its hand, behind [`Robot`].
//!
//! The caller's thread solves the inverse kinematics, once for each action. The control thread only follows the joint
//! targets, with the controller that the simulator uses.

mod control;
mod hand;
mod servo;

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use control::News;
pub(crate) use control::{fault, model};
use hand::Hand;
pub use servo::{Aim, GRACE, Link, Measured, Report, Servo};
use showhow_robot::{Command, Gains, Gripper, Joints, Robot, RobotError, RobotState, SafetyLimits, Setup, pose};
use showhow_scenarios::{Payload, RigFile, Scenario};

const POLL: Duration = Duration::from_micros(250);
/// The longest that the arm or the hand may take to answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// The top speed of any joint on the way home, rad/s, and the time to settle there, s.
const HOME_SPEED: f64 = 0.4;
const HOME_SETTLING: f64 = 0.5;
/// A minimum-jerk move's top speed, over its mean speed.
const PEAK: f64 = 1.875;
/// The way home is blocked if the tool falls this far behind, m, or any joint this far, rad.
const BLOCKED: [f64; 2] = [0.05, 0.25];

/// Where the arm is, and how it is to be driven.
#[derive(Clone, Debug, PartialEq)]
pub struct FrankaSettings {
    /// HOST or HOST:PORT.
    pub address: String,
    /// The controller's.
    pub gains: Gains,
    /// The bounds on commands.
    pub limits: SafetyLimits,
    /// How long one command lasts, s.
    pub action_period: f64,
    /// The force at which the arm's own reflex stops it, N. A task that presses needs more than the usual 20.
    pub collision_force: f64,
    /// Refuses a kernel that is not real-time. Only a software peer does without.
    pub needs_realtime: bool,
    /// From the flange to the tool centre point, if the fingers are not Franka's.
    pub tool_offset: Option<f64>,
    /// Without one, the arm keeps the load that it was last given.
    pub payload: Option<Payload>,
}

impl FrankaSettings {
    /// For a task on a rig.
    pub fn new(address: &str, file: &RigFile, scenario: &Scenario) -> Self {
        Self {
            address: address.into(),
            gains: scenario.arm.gains,
            limits: file.limits(&scenario.arm.limits),
            action_period: scenario.setup().action_period,
            collision_force: scenario.arm.collision_force,
            needs_realtime: file.realtime,
            tool_offset: file.tool_offset,
            payload: file.payload,
        }
    }
}

/// An address without its port. The hand has a port of its own.
pub(crate) fn host(address: &str) -> &str {
    address.rsplit_once(':').map_or(address, |(host, _)| host)
}

/// A connected arm. Dropping it, also in a panic, brings the arm smoothly to rest.
pub struct Franka {
    address: String,
    setup: Setup,
    link: Link,
    hand: Hand,
    news: Receiver<News>,
    /// The control thread, and the way to ask it for a recovery.
    control: Option<(JoinHandle<()>, Sender<()>)>,
    /// It stands until a recovery.
    fault: Option<RobotError>,
    /// When the last action ended, on the arm's clock.
    due: f64,
}

impl Franka {
    /// Its name in provenance.
    pub const BACKEND: &str = "franka";

    /// Nothing moves until the first command. The protocol's version tells a Panda from an FR3.
    pub fn connect(settings: FrankaSettings) -> Result<Self, RobotError> {
        if !(1.0..=100.0).contains(&settings.collision_force) || !(0.005..=0.2).contains(&settings.action_period) {
            let cause = "the collision force must be from 1 to 100 N, and the action period from 5 to 200 ms";
            return Err(RobotError::Fault(cause.into()));
        }
        if (settings.limits.workspace_max - settings.limits.workspace_min).min() <= 0.0 {
            return Err(RobotError::Fault("the workspace is empty; the rig's and the scenario's must overlap".into()));
        }
        let (address, (sender, news), (recover, recoveries)) =
            (settings.address.clone(), mpsc::channel(), mpsc::channel());
        let thread = std::thread::spawn(move || {
            if let Err(error) = control::run(&settings, &sender, &recoveries) {
                drop(sender.send(News::Failed(control::fault(&settings.address, error))));
            }
        });
        let (setup, link) = match news.recv() {
            Ok(News::Connected(setup, link)) => (*setup, link),
            Ok(News::Failed(error)) => return Err(error),
            _ => return Err(ended()),
        };
        let host = host(&address);
        let hand = Hand::connect(host, setup.model.hand).map_err(|error| control::fault(host, error))?;
        Ok(Self { address, setup, link, hand, news, control: Some((thread, recover)), fault: None, due: f64::MIN })
    }

    /// Clears a reflex. Ask the person beside the arm first. Nothing moves until the next command.
    pub fn recover(&mut self) -> Result<(), RobotError> {
        drop(self.report());
        self.control.as_ref().and_then(|(_, recover)| recover.send(()).ok()).ok_or_else(ended)?;
        self.fault = match self.news.recv_timeout(PATIENCE) {
            Ok(News::Recovered) => None,
            Ok(News::Failed(error)) => Some(error),
            _ => Some(ended()),
        };
        // The next command must start from a report of where the reflex left the arm.
        let before = self.report()?.measured.time;
        self.wait(|report| report.measured.time > before).map(drop)
    }

    /// Goes home along a straight line in joint space, which it does not check for obstacles. It gives up where it is
    /// held back or called off.
    pub fn move_home_unless(&mut self, home: &Joints, is_called_off: impl Fn() -> bool) -> Result<(), RobotError> {
        self.setup.model.check_home(home)?;
        self.report()?;
        self.hand.command(Gripper::Open);
        let started = Instant::now();
        while self.hand.is_busy() {
            if started.elapsed() > PATIENCE {
                return Err(RobotError::Fault("the hand does not open; free its fingers".into()));
            }
            std::thread::sleep(POLL);
        }
        self.width()?;

        let (start, period) = (self.report()?.goal, self.setup.action_period);
        let duration = (PEAK * (home - start).amax() / HOME_SPEED).max(HOME_SETTLING);
        for step in 1..=((duration + HOME_SETTLING) / period).ceil() as usize {
            if is_called_off() {
                return Err(RobotError::Fault("the way home was called off".into()));
            }
            let share = (step as f64 * period / duration).min(1.0);
            let goal = start.lerp(home, share.powi(3) * (10.0 - 15.0 * share + 6.0 * share * share));
            let joints = self.carry_out(Aim::At(goal))?.measured.joints;
            let [wanted, reached] = [goal, joints].map(|it| self.setup.model.frames(&it).tool.translation.vector);
            if (wanted - reached).norm() > BLOCKED[0] || (goal - joints).amax() > BLOCKED[1] {
                return Err(RobotError::Fault("the arm is held back on its way home; guide it clear by hand".into()));
            }
        }
        Ok(())
    }

    fn report(&mut self) -> Result<Report, RobotError> {
        match self.news.try_recv() {
            Ok(News::Failed(error)) => self.fault = Some(error),
            Err(mpsc::TryRecvError::Disconnected) if self.fault.is_none() => self.fault = Some(ended()),
            _ => {}
        }
        self.fault.clone().map_or_else(|| Ok(self.link.report()), Err)
    }

    fn wait(&mut self, is_ready: impl Fn(&Report) -> bool) -> Result<Report, RobotError> {
        let started = Instant::now();
        loop {
            match self.report()? {
                report if is_ready(&report) => return Ok(report),
                _ if started.elapsed() > PATIENCE => return Err(RobotError::Fault("the arm does not answer".into())),
                _ => std::thread::sleep(POLL),
            }
        }
    }

    /// Carries out an order for one action period. One that comes in time keeps the beat of the last.
    fn carry_out(&mut self, aim: Aim) -> Result<Report, RobotError> {
        let (number, period) = (self.link.send(aim), self.setup.action_period);
        let now = self.wait(|report| report.orders >= number)?.measured.time;
        self.due = period + if now - self.due < period / 2.0 { self.due } else { now };
        let due = self.due - self.setup.control_period / 2.0;
        self.wait(|report| report.measured.time >= due)
    }

    fn width(&self) -> Result<f64, RobotError> {
        self.hand.width().map_err(|error| control::fault(&format!("the hand at {}", self.address), error))
    }
}

fn ended() -> RobotError {
    RobotError::Fault("the connection to the arm has ended; connect again".into())
}

impl Robot for Franka {
    fn backend(&self) -> &str {
        Self::BACKEND
    }

    fn setup(&self) -> &Setup {
        &self.setup
    }

    fn observe(&mut self) -> Result<RobotState, RobotError> {
        let Measured { time, joints, speeds, wrench } = self.report()?.measured;
        let frames = self.setup.model.frames(&joints);
        let wrench = pose::shift_wrench(&wrench, &frames.flange.translation.vector, &frames.tool.translation.vector);
        let gripper_width = self.width()?;
        Ok(RobotState {
            time,
            joints,
            joint_speeds: speeds,
            pose: frames.tool,
            gripper_width,
            wrench,
            wrist_wrench: None,
        })
    }

    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        self.move_home_unless(home, || false)
    }

    fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        let Report { goal, measured, .. } = self.report()?;
        self.width()?;
        let (motion, goal) = self.setup.plan(command.motion, &goal, &measured.joints)?;
        self.hand.command(command.gripper);
        self.carry_out(goal.map_or(Aim::Guide, Aim::At))?;
        Ok(Command { motion, gripper: command.gripper })
    }
}

impl Drop for Franka {
    fn drop(&mut self) {
        self.link.send(Aim::Stop);
        if let Some((thread, recover)) = self.control.take() {
            drop(recover);
            drop(thread.join());
        }
    }
}
