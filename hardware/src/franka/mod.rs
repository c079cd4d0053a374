//! A Franka Panda or FR3 with its hand, behind [`Robot`].
//!
//! The caller's thread solves the inverse kinematics, once for each action. The control thread only follows the joint
//! targets, with the controller that the simulator uses.

mod control;
mod faults;
mod hand;
pub(crate) mod load;
mod servo;
mod settings;
mod way_home;

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use control::ControlEvent;
pub(crate) use control::model;
pub(crate) use faults::{fault, obstacle};
pub(crate) use hand::is_homed;
use hand::{Hand, Order};
pub use servo::{GRACE, Link, Measured, Report, Servo, Setpoint};
pub use settings::FrankaSettings;
use showhow_robot::{Command, Gripper, Joints, Robot, RobotError, RobotState, Setup, pose};
use way_home::Way;

const POLL: Duration = Duration::from_micros(250);
/// The longest that the arm may take to answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// The time to settle at home, s.
const HOME_SETTLING: f64 = 0.5;
/// The way home waits while the tool is this far behind, m, or any joint this far, rad.
const MOST_TOOL_LAG: f64 = 0.05;
const MOST_JOINT_LAG: f64 = 0.25;
/// It gives up after waiting this long, s.
const LONGEST_WAIT: f64 = 1.0;
/// The arm is held this long before it is tried loose, and tried this long, s.
const STEADYING_TIME: f64 = 0.5;
const FLOATING_TIME: f64 = 0.3;
/// A loose arm drifts if the tool is faster than this, m/s, or any joint faster than this, rad/s.
const TOOL_DRIFT: f64 = 0.01;
const JOINT_DRIFT: f64 = 0.05;

/// An address without its port. The hand has a port of its own.
pub(crate) fn host(address: &str) -> &str {
    address.rsplit_once(':').map_or(address, |(host, _)| host)
}

/// Whether showhow's twin answers at this address, and not a real arm. Nothing else may be connected to the hand.
pub fn is_twin(address: &str) -> Result<bool, RobotError> {
    let state = franka::Gripper::new(host(address)).and_then(|hand| hand.read_once());
    Ok(state.map_err(|error| fault(address, error))?.temperature
        == showhow_robot::GripperModel::TWIN_TEMPERATURE)
}

/// A connected arm. Dropping it, also in a panic, brakes the arm to rest.
pub struct Franka {
    settings: FrankaSettings,
    setup: Setup,
    link: Link,
    hand: Hand,
    is_twin: bool,
    news: Receiver<ControlEvent>,
    /// The control thread, and the way to ask it for a recovery.
    control: Option<(JoinHandle<()>, Sender<()>)>,
    /// It stands until a recovery.
    fault: Option<RobotError>,
    /// The arm has been found to carry its own weight. Until then it gets no torque.
    is_balanced: bool,
    /// When the last action ended, on the arm's clock.
    due: f64,
}

impl Franka {
    /// Its name in provenance.
    pub const BACKEND: &str = "franka";
    /// The same where the twin stands in for it.
    pub const TWIN_BACKEND: &str = "twin";

    /// Nothing moves until the first command. The protocol's version tells a Panda from an FR3.
    pub fn connect(settings: FrankaSettings) -> Result<Self, RobotError> {
        settings.check()?;
        let (sender, news) = mpsc::channel();
        let (recover, recoveries) = mpsc::channel();
        let own_settings = settings.clone();
        let thread = std::thread::spawn(move || {
            if let Err(error) = control::run(&own_settings, &sender, &recoveries) {
                drop(sender.send(ControlEvent::Failed(error)));
            }
        });
        let (setup, link) = match news.recv() {
            Ok(ControlEvent::Connected(setup, link)) => (*setup, link),
            Ok(ControlEvent::Failed(error)) => return Err(error),
            _ => return Err(ended()),
        };
        let host = host(&settings.address);
        let hand = Hand::connect(host, setup.model.hand).map_err(|error| fault(host, error))?;
        let mut arm = Self {
            is_twin: hand.state()?.temperature == showhow_robot::GripperModel::TWIN_TEMPERATURE,
            control: Some((thread, recover)),
            fault: None,
            is_balanced: false,
            due: f64::MIN,
            settings,
            setup,
            link,
            hand,
            news,
        };

        // An arm that is stopped says so before its next state, and so to the first call.
        drop(arm.next_report());
        Ok(arm)
    }

    /// Whether showhow's twin stands in for the arm.
    pub fn is_twin(&self) -> bool {
        self.is_twin
    }

    /// Clears a reflex. Ask the person beside the arm first. Nothing moves until the next command.
    pub fn recover(&mut self) -> Result<(), RobotError> {
        drop(self.report());
        self.control.as_ref().and_then(|(_, recover)| recover.send(()).ok()).ok_or_else(ended)?;
        self.fault = match self.news.recv_timeout(PATIENCE) {
            Ok(ControlEvent::Recovered) => None,
            Ok(ControlEvent::Failed(error)) => Some(error),
            _ => Some(ended()),
        };
        // The next command must start from a report of where the reflex left the arm.
        self.next_report().map(drop)
    }

    /// Whether the hand knows its travel. Until it does, its fingers take no commands.
    pub fn is_hand_homed(&self) -> Result<bool, RobotError> {
        Ok(is_homed(&self.hand.state()?))
    }

    /// Closes and opens the fingers fully, so that the hand measures its travel. Ask the person beside the arm first.
    pub fn home_hand(&mut self, is_called_off: impl Fn() -> bool) -> Result<(), RobotError> {
        self.hand.order_anew(Order::Home)?;
        self.await_hand(&is_called_off, is_homed)
    }

    /// Opens closed fingers, or closes open ones. It returns at once.
    pub fn toggle_fingers(&mut self) -> Result<(), RobotError> {
        self.hand.order(Order::Fingers(self.hand.fingers()?.toggled()))
    }

    /// Lets a hand guide the arm for one action period, and leaves the fingers as they are.
    pub fn guide(&mut self) -> Result<(), RobotError> {
        self.hand.is_busy()?;
        self.carry_out(Setpoint::Guide).map(drop)
    }

    /// Fails unless the untouched arm stays where it is when it is loose. It is held again at the first sign of a
    /// drift, so this finds a load that is too small for the torque sensors.
    pub fn check_floats(&mut self) -> Result<(), RobotError> {
        let goal = self.report()?.goal;
        self.carry_out(Setpoint::At(goal))?;
        self.stop();
        self.pause(STEADYING_TIME)?;
        self.check_balanced()?;

        let model = self.setup.model.clone();
        let drifts = |Measured { joints, speeds, .. }: &Measured| {
            let frames = model.frames(joints);
            pose::linear(&(frames.jacobian(&frames.tool) * speeds)).norm() > TOOL_DRIFT
                || speeds.amax() > JOINT_DRIFT
        };
        let mut now = self.report()?.measured;
        let end = now.time + FLOATING_TIME;
        while now.time < end && !drifts(&now) {
            self.link.send(Setpoint::Guide);
            now = self.next_report()?.measured;
        }
        self.stop();
        if drifts(&now) {
            let cause = "the arm drifts when it is loose, so it is held; let go of it and free it of any contact or \
                         load, or else correct the rig file's `payload`";
            return Err(RobotError::Hindered(cause.into()));
        }
        Ok(())
    }

    /// Opens the fingers, and goes home along a straight line in joint space. It refuses a line through the table, the
    /// arm itself or the edge of the workspace, and gives up where it is held back or called off.
    pub fn move_home_unless(
        &mut self,
        home: &Joints,
        is_called_off: impl Fn() -> bool,
    ) -> Result<(), RobotError> {
        self.setup.model.check_home(home)?;
        self.stop();
        let start = self.report()?.measured.joints;
        let way = Way::new(&self.setup, start, *home);
        way.check(&self.setup, &self.settings.tool_points).map_err(|cause| {
            RobotError::Hindered(format!(
                "the straight way home {cause}; guide it nearer to its home by hand"
            ))
        })?;
        self.hand.order_anew(Order::Fingers(Gripper::Open))?;
        self.await_hand(&is_called_off, |_| true)?;

        let start = self.report()?.goal;
        let way = Way::new(&self.setup, start, *home);
        let followed = self.follow(&way, &is_called_off);
        self.stop();
        followed?;
        self.check_balanced()
    }

    /// The target waits for an arm that falls behind, so that it pushes no harder than the limits allow.
    fn follow(&mut self, way: &Way, is_called_off: &impl Fn() -> bool) -> Result<(), RobotError> {
        let period = self.setup.action_period;
        let most_lag = MOST_TOOL_LAG.min(self.setup.limits.max_offset);
        let (mut time, mut waited) = (period, 0.0);
        while time < way.duration + HOME_SETTLING {
            if is_called_off() {
                return Err(RobotError::Stopped);
            }
            let goal = way.at(time);
            let joints = self.carry_out(Setpoint::At(goal))?.measured.joints;
            let [wanted, reached] =
                [goal, joints].map(|it| self.setup.model.frames(&it).tool.translation.vector);
            if (wanted - reached).norm() <= most_lag && (goal - joints).amax() <= MOST_JOINT_LAG {
                (time, waited) = (time + period, 0.0);
            } else if waited < LONGEST_WAIT {
                waited += period;
            } else {
                return Err(RobotError::Hindered(
                    "the arm is held back on its way home; guide it clear by hand".into(),
                ));
            }
        }
        Ok(())
    }

    /// Waits until the hand has carried out its order, and its state shows that.
    fn await_hand(
        &mut self,
        is_called_off: &impl Fn() -> bool,
        shows_it: impl Fn(&franka::GripperState) -> bool,
    ) -> Result<(), RobotError> {
        let started = Instant::now();
        while self.hand.is_busy()?
            || (!shows_it(&self.hand.state()?) && started.elapsed() < PATIENCE)
        {
            self.report()?;
            if is_called_off() {
                return Err(RobotError::Stopped);
            }
            std::thread::sleep(POLL);
        }
        Ok(())
    }

    /// Fails if the arm, which must be at rest, feels more than its sensors' bias. It sends no torque.
    fn check_balanced(&mut self) -> Result<(), RobotError> {
        let end = self.pause(load::WEIGHING_TIME)?.measured.time + load::WEIGHING_TIME;
        let (mut sum, mut count) = (Joints::zeros(), 0.0);
        loop {
            let Measured { time, external_torques, .. } = self.next_report()?.measured;
            (sum, count) = (sum + external_torques, count + 1.0);
            if time >= end {
                return load::check_balanced(&(sum / count)).map_err(RobotError::Hindered);
            }
        }
    }

    fn report(&mut self) -> Result<Report, RobotError> {
        // A stop is told before any later state, so the state is read first.
        let report = self.link.report();
        match self.news.try_recv() {
            Ok(ControlEvent::Failed(error)) => self.fault = Some(error),
            Err(mpsc::TryRecvError::Disconnected) if self.fault.is_none() => {
                self.fault = Some(ended())
            }
            _ => {}
        }
        self.fault.clone().map_or(Ok(report), Err)
    }

    fn wait(&mut self, is_ready: impl Fn(&Report) -> bool) -> Result<Report, RobotError> {
        let started = Instant::now();
        loop {
            match self.report()? {
                report if is_ready(&report) => return Ok(report),
                _ if started.elapsed() > PATIENCE => {
                    return Err(RobotError::Fault("the arm does not answer".into()));
                }
                _ => std::thread::sleep(POLL),
            }
        }
    }

    /// The first report that is more than `seconds` later on the arm's clock.
    fn pause(&mut self, seconds: f64) -> Result<Report, RobotError> {
        let end = self.report()?.measured.time + seconds;
        self.wait(|report| report.measured.time > end)
    }

    fn next_report(&mut self) -> Result<Report, RobotError> {
        self.pause(0.0)
    }

    /// Checks the payload before the first torque.
    fn ensure_balanced(&mut self) -> Result<(), RobotError> {
        if !self.is_balanced {
            self.check_balanced()?;
            self.is_balanced = true;
        }
        Ok(())
    }

    /// Carries out an order for one action period. One that comes in time keeps the beat of the last.
    fn carry_out(&mut self, aim: Setpoint) -> Result<Report, RobotError> {
        self.ensure_balanced()?;
        let (number, period) = (self.link.send(aim), self.setup.action_period);
        let now = self.wait(|report| report.orders >= number)?.measured.time;
        self.due = period + if now - self.due < period / 2.0 { self.due } else { now };
        let due = self.due - self.setup.control_period / 2.0;
        self.wait(|report| report.measured.time >= due)
    }
}

fn ended() -> RobotError {
    RobotError::Fault("the connection to the arm has ended; connect again".into())
}

impl Robot for Franka {
    fn backend(&self) -> &str {
        if self.is_twin { Self::TWIN_BACKEND } else { Self::BACKEND }
    }

    fn setup(&self) -> &Setup {
        &self.setup
    }

    fn observe(&mut self) -> Result<RobotState, RobotError> {
        let Measured { time, joints, speeds, wrench, .. } = self.report()?.measured;
        let frames = self.setup.model.frames(&joints);
        Ok(RobotState {
            time,
            joints,
            joint_speeds: speeds,
            pose: frames.tool,
            gripper_width: self.hand.state()?.width,
            wrench: pose::shift_wrench(
                &wrench,
                &frames.flange.translation.vector,
                &frames.tool.translation.vector,
            ),
            wrist_wrench: None,
        })
    }

    fn move_home(&mut self, home: &Joints) -> Result<(), RobotError> {
        self.move_home_unless(home, || false)
    }

    fn act(&mut self, command: Command) -> Result<Command, RobotError> {
        self.ensure_balanced()?;
        let Report { goal, measured, .. } = self.report()?;
        self.hand.is_busy()?;
        let (motion, goal) = self.setup.plan(command.motion, &goal, &measured.joints)?;
        self.hand.order(Order::Fingers(command.gripper))?;
        self.carry_out(goal.map_or(Setpoint::Guide, Setpoint::At))?;
        Ok(Command { motion, gripper: command.gripper })
    }

    fn stop(&mut self) {
        self.link.send(Setpoint::Hold);
    }
}

impl Drop for Franka {
    fn drop(&mut self) {
        self.link.send(Setpoint::Stop);
        if let Some((thread, recover)) = self.control.take() {
            drop(recover);
            drop(thread.join());
        }
    }
}
