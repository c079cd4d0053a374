//! The Franka Hand. Each of its calls blocks, so one thread moves it and another reads it.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use franka::{FrankaError, FrankaResult, GripperState};
use showhow_robot::{Gripper, GripperModel, RobotError};

use super::faults::fault;

/// The longest that the fingers may take to open or close. A blocked hand can take minutes to say
/// so itself.
const LONGEST_MOVE: Duration = Duration::from_secs(5);
/// The longest that homing may take.
const LONGEST_HOMING: Duration = Duration::from_secs(20);
/// Fingers this near to an end of their travel have reached it, m.
const NEAR: f64 = 0.005;

/// What the hand is told to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HandCommand {
    Fingers(Gripper),
    /// Close and open fully, to measure the travel.
    Home,
}

#[derive(Clone, Copy)]
struct SentCommand {
    command: HandCommand,
    at: Instant,
}

impl SentCommand {
    fn is_overdue(&self) -> bool {
        let longest = if self.command == HandCommand::Home { LONGEST_HOMING } else { LONGEST_MOVE };
        self.at.elapsed() > longest
    }
}

/// How a command that was carried out has ended.
struct CommandOutcome {
    sent_at: Instant,
    result: Result<(), String>,
}

type NewestState = Mutex<FrankaResult<GripperState>>;

/// A connected Franka Hand, whose calls never block.
pub struct FrankaHand {
    host: String,
    driver: Arc<franka::Gripper>,
    newest: Arc<NewestState>,
    commands: Sender<SentCommand>,
    outcomes: Receiver<CommandOutcome>,
    /// The last command, unless it has failed.
    last: Option<SentCommand>,
    is_busy: bool,
}

/// Tells whether the hand is homed. One that has not measured its travel since it was switched on
/// reports none, and so cannot be told to open.
pub fn is_homed(state: &GripperState) -> bool {
    state.max_width > NEAR
}

impl FrankaHand {
    /// Connects to the hand. Its threads end soon after this value does.
    pub fn connect(host: &str, model: GripperModel) -> FrankaResult<Self> {
        let driver = Arc::new(franka::Gripper::new(host)?);
        let newest = Arc::new(Mutex::new(Ok(driver.read_once()?)));
        let (commands, received) = mpsc::channel();
        let (finished, outcomes) = mpsc::channel();

        // One thread reads the state, and another makes the calls that move the fingers.
        let reader = driver.clone();
        let shared = Arc::downgrade(&newest);
        std::thread::spawn(move || keep_reading(&reader, &shared));
        let mover = Mover { driver: driver.clone(), newest: Arc::downgrade(&newest), model };
        std::thread::spawn(move || mover.serve(&received, &finished));
        Ok(Self {
            host: host.into(),
            driver,
            newest,
            commands,
            outcomes,
            last: None,
            is_busy: false,
        })
    }

    /// Gives the newest state. It fails only if the connection is lost.
    pub fn state(&self) -> Result<GripperState, RobotError> {
        let state = self.newest.lock().expect("nothing panics here").clone();
        state.map_err(|error| fault(&format!("the hand at {}", self.host), error))
    }

    /// Gives what the fingers were last told, or else what they look like.
    pub fn fingers(&self) -> Result<Gripper, RobotError> {
        let state = self.state()?;
        Ok(match self.last {
            Some(SentCommand { command: HandCommand::Fingers(told), .. }) => told,
            _ if state.width > state.max_width - NEAR => Gripper::Open,
            _ => Gripper::Closed,
        })
    }

    /// Sends a command, and returns at once. One that is the same as the last is not sent again.
    pub fn command(&mut self, command: HandCommand) -> Result<(), RobotError> {
        if self.last.is_some_and(|last| last.command == command) {
            return Ok(());
        }
        self.command_anew(command)
    }

    /// Sends a command and returns at once, even if it is the same as the last.
    pub fn command_anew(&mut self, command: HandCommand) -> Result<(), RobotError> {
        if command != HandCommand::Home && !is_homed(&self.state()?) {
            return Err(RobotError::Hindered(
                "the hand is not homed, so its fingers cannot be moved; home it".into(),
            ));
        }
        let sent = SentCommand { command, at: Instant::now() };
        self.is_busy = self.commands.send(sent).is_ok();
        self.last = Some(sent);
        Ok(())
    }

    /// Tells whether the last command is still under way. If it has failed or is overdue, that is
    /// an error, once.
    pub fn is_busy(&mut self) -> Result<bool, RobotError> {
        self.state()?;
        let Some(last) = self.last.filter(|_| self.is_busy) else { return Ok(false) };

        // Look for its outcome, and give it up once it is overdue.
        let result = match self.outcomes.try_iter().find(|outcome| outcome.sent_at == last.at) {
            Some(outcome) => outcome.result,
            None if last.is_overdue() => {
                // A stop frees the blocked call, if the hand heeds it. It blocks too.
                let driver = self.driver.clone();
                std::thread::spawn(move || driver.stop());
                Err("it does not finish".into())
            }
            None => return Ok(true),
        };
        self.is_busy = false;
        let Err(cause) = result else { return Ok(false) };

        // Forget a failed command, so that it can be sent again.
        self.last = None;
        let task = match last.command {
            HandCommand::Fingers(Gripper::Open) => "open",
            HandCommand::Fingers(Gripper::Closed) => "close",
            HandCommand::Home => "home",
        };
        Err(RobotError::Hindered(format!("the hand did not {task} ({cause}); free its fingers")))
    }
}

/// Keeps `newest` up to date, until the connection is lost or the hand is dropped.
fn keep_reading(driver: &franka::Gripper, newest: &Weak<NewestState>) {
    loop {
        let state = driver.read_once();
        let is_lost = state.is_err();
        let Some(newest) = newest.upgrade() else { return };
        *newest.lock().expect("nothing panics here") = state;
        if is_lost {
            return;
        }
    }
}

/// The side that makes the blocking calls.
struct Mover {
    driver: Arc<franka::Gripper>,
    newest: Weak<NewestState>,
    model: GripperModel,
}

impl Mover {
    /// Carries out commands until their channel closes.
    fn serve(&self, commands: &Receiver<SentCommand>, outcomes: &Sender<CommandOutcome>) {
        while let Ok(oldest) = commands.recv() {
            // A command that has waited behind a blocked one must not move the fingers out of the
            // blue.
            let sent = commands.try_iter().last().unwrap_or(oldest);
            if !sent.is_overdue() {
                let result = self.carry_out(sent.command);
                drop(outcomes.send(CommandOutcome { sent_at: sent.at, result }));
            }
        }
    }

    fn state(&self) -> Result<GripperState, String> {
        let newest = self.newest.upgrade().ok_or("it is no longer in use")?;
        let state = newest.lock().expect("nothing panics here").clone();
        state.map_err(|error| error.to_string())
    }

    fn carry_out(&self, command: HandCommand) -> Result<(), String> {
        let GripperModel { max_width, speed, grip_force, .. } = self.model;
        let widest = self.state()?.max_width.min(max_width);
        let answer = match command {
            HandCommand::Home => self.driver.homing(),
            HandCommand::Fingers(Gripper::Open) => self.driver.move_gripper(widest, speed),
            // A move hangs against an object, so closing is a grasp that any width satisfies.
            HandCommand::Fingers(Gripper::Closed) => {
                self.driver.grasp(0.0, speed, grip_force, max_width, max_width)
            }
        };

        // Judge the answer by where the fingers have ended up.
        let width = self.state()?.width;
        match answer {
            Ok(true) => Ok(()),
            // A grasp of nothing may count as unsuccessful.
            Ok(false) if command == HandCommand::Fingers(Gripper::Closed) && width < NEAR => Ok(()),
            Ok(false) => Err(format!("it stopped at an opening of {:.0} mm", 1e3 * width)),
            Err(FrankaError::Command(_)) => Err("its command was aborted".into()),
            Err(other) => Err(other.to_string()),
        }
    }
}
