//! The arm as its caller sees it: commands, the way home, and the checks before it moves.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use showhow_robot::{
    ArmModel, Command, Gripper, GripperModel, Joints, Robot, RobotError, RobotState, Setup, pose,
};

use super::address::host;
use super::control::{self, ControlEvent};
use super::faults::fault;
use super::hand::{FrankaHand, HandCommand, is_homed};
use super::load;
use super::servo::{Link, Measured, ServoReport, Setpoint};
use super::settings::FrankaSettings;
use super::way_home::HomePath;

/// The time between two looks at the arm or the hand, while waiting for either.
const POLL: Duration = Duration::from_micros(250);
/// The longest that the arm may take to answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// The time to settle at home, s.
const HOME_SETTLING: f64 = 0.5;
/// The way home waits while the tool is further behind than this, m.
const MOST_TOOL_LAG: f64 = 0.05;
/// The way home waits while any joint is further behind than this, rad.
const MOST_JOINT_LAG: f64 = 0.25;
/// The way home gives up after waiting this long, s.
const LONGEST_WAIT: f64 = 1.0;
/// The arm is held this long before it is tried loose, s.
const STEADYING_TIME: f64 = 0.5;
/// The arm is tried loose for this long, s.
const FLOATING_TIME: f64 = 0.3;
/// A loose arm drifts if the tool is faster than this, m/s.
const TOOL_DRIFT: f64 = 0.01;
/// A loose arm drifts if any joint is faster than this, rad/s.
const JOINT_DRIFT: f64 = 0.05;

/// The control thread, and the channel that asks it for a recovery. Closing the channel ends the
/// thread.
struct ControlThread {
    thread: JoinHandle<()>,
    recover: Sender<()>,
}

/// A connected arm. Dropping it, also in a panic, brakes the arm to rest.
pub struct Franka {
    settings: FrankaSettings,
    setup: Setup,
    link: Link,
    hand: FrankaHand,
    is_twin: bool,
    events: Receiver<ControlEvent>,
    /// The control thread, which is `None` only while the arm is dropped.
    control: Option<ControlThread>,
    /// The last fault, which stands until a recovery.
    fault: Option<RobotError>,
    /// Whether the arm has been found to carry its own weight. Until then it gets no torque.
    is_balanced: bool,
    /// When the last action ended, on the arm's clock.
    due: f64,
}

impl Franka {
    /// The backend's name in an episode's provenance.
    pub const BACKEND: &str = "franka";
    /// The backend's name in provenance when the twin stands in for the arm.
    pub const TWIN_BACKEND: &str = "twin";

    /// Connects to the arm and the hand. Nothing moves until the first command. The protocol's
    /// version tells a Panda from an FR3.
    pub fn connect(settings: FrankaSettings) -> Result<Self, RobotError> {
        settings.check()?;

        // Start the control thread, and wait until it has connected.
        let (sender, events) = mpsc::channel();
        let (recover, recoveries) = mpsc::channel();
        let own_settings = settings.clone();
        let thread = std::thread::spawn(move || {
            if let Err(error) = control::run(&own_settings, &sender, &recoveries) {
                drop(sender.send(ControlEvent::Failed(error)));
            }
        });
        let (setup, link) = match events.recv() {
            Ok(ControlEvent::Connected(setup, link)) => (*setup, link),
            Ok(ControlEvent::Failed(error)) => return Err(error),
            _ => return Err(ended()),
        };

        // Connect to the hand, whose temperature tells the twin from a real arm.
        let host = host(&settings.address);
        let hand =
            FrankaHand::connect(host, setup.model.hand).map_err(|error| fault(host, error))?;
        let mut arm = Self {
            is_twin: hand.state()?.temperature == GripperModel::TWIN_TEMPERATURE,
            control: Some(ControlThread { thread, recover }),
            fault: None,
            is_balanced: false,
            due: f64::MIN,
            settings,
            setup,
            link,
            hand,
            events,
        };

        // An arm that is stopped says so before its next state, and so to the first call.
        drop(arm.next_report());
        Ok(arm)
    }

    /// Tells whether showhow's twin stands in for the arm.
    pub fn is_twin(&self) -> bool {
        self.is_twin
    }

    /// Clears a reflex. Ask the person beside the arm first. Nothing moves until the next command.
    pub fn recover(&mut self) -> Result<(), RobotError> {
        // Take any fault that is still queued, so that the next event answers this request.
        drop(self.report());
        let control = self.control.as_ref().ok_or_else(ended)?;
        control.recover.send(()).map_err(|_| ended())?;
        self.fault = match self.events.recv_timeout(PATIENCE) {
            Ok(ControlEvent::Recovered) => None,
            Ok(ControlEvent::Failed(error)) => Some(error),
            _ => Some(ended()),
        };

        // The next command must start from a report of where the reflex left the arm.
        self.next_report().map(drop)
    }

    /// Tells whether the hand knows its travel. Until it does, its fingers take no commands.
    pub fn is_hand_homed(&self) -> Result<bool, RobotError> {
        Ok(is_homed(&self.hand.state()?))
    }

    /// Closes and opens the fingers fully, so that the hand measures its travel. Ask the person
    /// beside the arm first.
    pub fn home_hand(&mut self, is_called_off: impl Fn() -> bool) -> Result<(), RobotError> {
        self.hand.command_anew(HandCommand::Home)?;
        self.await_hand(&is_called_off, is_homed)
    }

    /// Opens closed fingers, or closes open ones. It returns at once.
    pub fn toggle_fingers(&mut self) -> Result<(), RobotError> {
        self.hand.command(HandCommand::Fingers(self.hand.fingers()?.toggled()))
    }

    /// Lets a hand guide the arm for one action period, and leaves the fingers as they are.
    pub fn guide(&mut self) -> Result<(), RobotError> {
        self.hand.is_busy()?;
        self.carry_out(Setpoint::Guide).map(drop)
    }

    /// Fails unless the untouched arm stays where it is when it is loose. It is held again at the
    /// first sign of a drift, so this finds a load that is too small for the torque sensors.
    pub fn check_floats(&mut self) -> Result<(), RobotError> {
        // Hold the arm until it is steady, and weigh it.
        let goal = self.report()?.goal;
        self.carry_out(Setpoint::At(goal))?;
        self.stop();
        self.pause(STEADYING_TIME)?;
        self.check_balanced()?;

        // Let it loose, one tick at a time.
        let mut now = self.report()?.measured;
        let end = now.time + FLOATING_TIME;
        while now.time < end && !drifts(&self.setup.model, &now) {
            self.link.send(Setpoint::Guide);
            now = self.next_report()?.measured;
        }

        // Hold it again, and judge the last measurement.
        self.stop();
        if drifts(&self.setup.model, &now) {
            let cause = "the arm drifts when it is loose, so it is held; let go of it and \
                         free it of any contact or load, or else correct the rig file's `payload`";
            return Err(RobotError::Hindered(cause.into()));
        }
        Ok(())
    }

    /// Opens the fingers, and goes home along a straight line in joint space. It refuses a line
    /// through the table, the arm itself or the edge of the workspace, and gives up where it is
    /// held back or called off.
    pub fn move_home_unless(
        &mut self,
        home: &Joints,
        is_called_off: impl Fn() -> bool,
    ) -> Result<(), RobotError> {
        // Check the whole path before anything moves.
        self.setup.model.check_home(home)?;
        self.stop();
        let start = self.report()?.measured.joints;
        let path = HomePath::new(&self.setup, start, *home);
        path.check(&self.setup, &self.settings.tool_points).map_err(|cause| {
            RobotError::Hindered(format!(
                "the straight way home {cause}; guide it nearer to its home by hand"
            ))
        })?;

        // Let go of whatever the fingers hold.
        self.hand.command_anew(HandCommand::Fingers(Gripper::Open))?;
        self.await_hand(&is_called_off, |_| true)?;

        // Move from the controller's own target, and brake however the move ends.
        let start = self.report()?.goal;
        let path = HomePath::new(&self.setup, start, *home);
        let followed = self.follow(&path, &is_called_off);
        self.stop();
        followed?;
        self.check_balanced()
    }

    /// Follows the path home. The target waits for an arm that falls behind, so that it pushes no
    /// harder than the limits allow.
    fn follow(
        &mut self,
        path: &HomePath,
        is_called_off: &impl Fn() -> bool,
    ) -> Result<(), RobotError> {
        let period = self.setup.action_period;
        let most_lag = MOST_TOOL_LAG.min(self.setup.limits.max_offset);
        let mut time = period;
        let mut waited = 0.0;
        while time < path.duration + HOME_SETTLING {
            if is_called_off() {
                return Err(RobotError::Stopped);
            }
            let goal = path.at(time);
            let joints = self.carry_out(Setpoint::At(goal))?.measured.joints;

            // Go on only while the arm keeps up.
            let tool_at = |joints: &Joints| self.setup.model.frames(joints).tool.translation.vector;
            let tool_lag = (tool_at(&goal) - tool_at(&joints)).norm();
            let joint_lag = (goal - joints).amax();
            if tool_lag <= most_lag && joint_lag <= MOST_JOINT_LAG {
                time += period;
                waited = 0.0;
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

    /// Waits until the hand has carried out its command, and its state shows that.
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

    /// Fails if the arm, which must be at rest, feels more than its sensors' bias. It sends no
    /// torque.
    fn check_balanced(&mut self) -> Result<(), RobotError> {
        // Let the estimate of the external torques settle, and then average it.
        let end = self.pause(load::WEIGHING_TIME)?.measured.time + load::WEIGHING_TIME;
        let mut sum = Joints::zeros();
        let mut count = 0.0;
        loop {
            let Measured { time, external_torques, .. } = self.next_report()?.measured;
            sum += external_torques;
            count += 1.0;
            if time >= end {
                return load::check_balanced(&(sum / count)).map_err(RobotError::Hindered);
            }
        }
    }

    /// Gives the newest report, or the fault that stands.
    fn report(&mut self) -> Result<ServoReport, RobotError> {
        // A stop is told before any later state, so the state is read first.
        let report = self.link.report();
        match self.events.try_recv() {
            Ok(ControlEvent::Failed(error)) => self.fault = Some(error),
            Err(mpsc::TryRecvError::Disconnected) if self.fault.is_none() => {
                self.fault = Some(ended())
            }
            _ => {}
        }
        self.fault.clone().map_or(Ok(report), Err)
    }

    /// Waits for a report that `is_ready` accepts.
    fn wait(&mut self, is_ready: impl Fn(&ServoReport) -> bool) -> Result<ServoReport, RobotError> {
        let started = Instant::now();
        loop {
            let report = self.report()?;
            if is_ready(&report) {
                return Ok(report);
            }
            if started.elapsed() > PATIENCE {
                return Err(RobotError::Fault("the arm does not answer".into()));
            }
            std::thread::sleep(POLL);
        }
    }

    /// Waits for the first report that is more than `seconds` later on the arm's clock.
    fn pause(&mut self, seconds: f64) -> Result<ServoReport, RobotError> {
        let end = self.report()?.measured.time + seconds;
        self.wait(|report| report.measured.time > end)
    }

    fn next_report(&mut self) -> Result<ServoReport, RobotError> {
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

    /// Carries out a setpoint for one action period. One that comes in time keeps the beat of the
    /// last.
    fn carry_out(&mut self, setpoint: Setpoint) -> Result<ServoReport, RobotError> {
        self.ensure_balanced()?;

        // Send the setpoint, and wait until the servo has taken it.
        let number = self.link.send(setpoint);
        let now = self.wait(|report| report.orders >= number)?.measured.time;

        // Wait out the period, to the nearest tick.
        let period = self.setup.action_period;
        let is_on_time = now - self.due < period / 2.0;
        let start = if is_on_time { self.due } else { now };
        self.due = period + start;
        let due = self.due - self.setup.control_period / 2.0;
        self.wait(|report| report.measured.time >= due)
    }
}

/// Tells whether a loose arm moves too fast to count as floating.
fn drifts(model: &ArmModel, measured: &Measured) -> bool {
    let frames = model.frames(&measured.joints);
    let twist = frames.jacobian(&frames.tool) * measured.velocities;
    pose::linear(&twist).norm() > TOOL_DRIFT || measured.velocities.amax() > JOINT_DRIFT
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
        let Measured { time, joints, velocities, wrench, .. } = self.report()?.measured;
        let frames = self.setup.model.frames(&joints);
        Ok(RobotState {
            time,
            joints,
            joint_speeds: velocities,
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
        // Let any fault of the arm or the hand come out before something moves.
        self.ensure_balanced()?;
        let ServoReport { goal, measured, .. } = self.report()?;
        self.hand.is_busy()?;

        // Turn the command into a joint target within the limits, and carry that out.
        let (motion, goal) = self.setup.plan(command.motion, &goal, &measured.joints)?;
        self.hand.command(HandCommand::Fingers(command.gripper))?;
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
        if let Some(ControlThread { thread, recover }) = self.control.take() {
            drop(recover);
            drop(thread.join());
        }
    }
}
